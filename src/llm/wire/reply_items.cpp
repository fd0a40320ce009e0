#include "llm/wire/reply_items.h"

#include <algorithm>

#include "base/text.h"
#include "llm/wire/surrogates.h"

namespace smith::llm {
namespace {

/// Arguments stay as the model wrote them, so that the server's cache of the reply still matches. They are written anew
/// only if they are blank, or hold a key, which an escape sequence could hide.
std::string safe_arguments(const std::string& arguments, const Redactor& redact) {
  const std::string joined = trim(arguments).empty() ? "{}" : SurrogateJoiner()(arguments);
  const Result<Json> json = parse_json(joined);
  const std::string plain = json ? to_text(*json) : joined;
  return redact(redact(plain) == plain ? joined : plain);
}

Json without_keys(const Json& opaque, const Redactor& redact) {
  const std::string text = to_text(opaque);
  return redact(text) == text ? opaque : Json();
}

Item item_of_part(const PartialResponse::Part& part, const Redactor& redact) {
  std::string text = redact(part.text);
  // A signature does not hold for text that was changed.
  Json opaque = text == part.text ? without_keys(part.opaque, redact) : Json();
  if (part.is_reasoning) return item::Reasoning{std::move(text), std::move(opaque)};
  return item::Text{std::move(text), std::move(opaque)};
}

}  // namespace

std::vector<Item> reply_items(const PartialResponse& said, const ReplyText& text, const Redactor& redact) {
  std::multimap<int64_t, Item> by_position;
  std::string text_of_parts;
  for (const auto& [index, part] : said.parts) {
    if (!part.is_reasoning && part.text.empty()) continue;
    const Item& added = by_position.emplace(index, item_of_part(part, redact))->second;
    if (const auto* each = std::get_if<item::Text>(&added)) text_of_parts += each->text;
  }
  // Cleaning has changed the text, which then takes the place of its first part.
  if (text_of_parts != text.text()) {
    const auto is_text = [](const auto& each) { return std::holds_alternative<item::Text>(each.second); };
    const auto first = std::ranges::find_if(by_position, is_text);
    const int64_t position = first == by_position.end() ? PartialResponse::kText : first->first;
    std::erase_if(by_position, is_text);
    if (!text.thoughts().empty()) by_position.emplace(position, item::Reasoning{redact(text.thoughts())});
    if (!text.text().empty()) by_position.emplace(position, item::Text{text.text()});
  }
  for (const auto& [index, call] : said.calls) {
    if (text.closed()) break;
    by_position.emplace(index, item::ToolCall{redact(call.name), safe_arguments(call.arguments, redact),
                                              redact(call.id), without_keys(call.opaque, redact)});
  }
  std::vector<Item> items;
  for (auto& [position, each] : by_position) items.push_back(std::move(each));
  return items;
}

}  // namespace smith::llm
