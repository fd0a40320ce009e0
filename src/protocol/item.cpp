#include "protocol/item.h"

#include "base/text.h"

namespace smith {

const Json& opaque_of(const Item& item) {
  static const Json kNone;
  if (const auto* text = std::get_if<item::Text>(&item)) return text->opaque;
  if (const auto* reasoning = std::get_if<item::Reasoning>(&item)) return reasoning->opaque;
  if (const auto* call = std::get_if<item::ToolCall>(&item)) return call->opaque;
  return kNone;
}

Json write_reply_items(std::span<const Item> items) {
  Json stored = Json::array();
  for (const Item& each : items) {
    if (const auto* text = std::get_if<item::Text>(&each)) {
      stored.push_back({{"kind", "text"}, {"text", text->text}});
    } else if (const auto* reasoning = std::get_if<item::Reasoning>(&each)) {
      stored.push_back({{"kind", "reasoning"}, {"text", reasoning->text}});
    } else if (const auto* call = std::get_if<item::ToolCall>(&each)) {
      stored.push_back({{"kind", "call"}, {"id", call->id}, {"name", call->name}, {"arguments", call->arguments}});
    }
    if (!opaque_of(each).is_null()) stored.back()["opaque"] = opaque_of(each);
  }
  return stored;
}

std::vector<Item> read_reply_items(const Json& stored) {
  std::vector<Item> items;
  for (const Json& each : stored) {
    const std::string kind = string_member(each, "kind");
    const Json& opaque = member(each, "opaque");
    if (kind == "text") items.emplace_back(item::Text{string_member(each, "text"), opaque});
    if (kind == "reasoning") items.emplace_back(item::Reasoning{string_member(each, "text"), opaque});
    if (kind == "call")
      items.emplace_back(item::ToolCall{string_member(each, "name"), string_member(each, "arguments"),
                                        string_member(each, "id"), opaque});
  }
  return items;
}

std::string Message::content() const {
  std::vector<std::string> parts;
  for (const Item& each : items) {
    if (const auto* text = std::get_if<item::Text>(&each)) parts.push_back(text->text);
    if (const auto* call = std::get_if<item::ToolCall>(&each)) parts.push_back(call->id + call->name + call->arguments);
    if (const auto* result = std::get_if<item::ToolResult>(&each)) parts.push_back(result->call_id + result->text);
  }
  for (const item::ImageFile& image : images()) parts.push_back(image.file);
  return join(parts, "\n\n");
}

std::vector<item::ImageFile> Message::images() const {
  std::vector<item::ImageFile> found;
  for (const Item& each : items) {
    if (const auto* image = std::get_if<item::ImageFile>(&each)) found.push_back(*image);
    if (const auto* result = std::get_if<item::ToolResult>(&each))
      found.insert(found.end(), result->images.begin(), result->images.end());
  }
  return found;
}

}  // namespace smith
