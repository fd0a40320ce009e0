#include "llm/routing/history.h"

#include <algorithm>
#include <map>
#include <utility>

namespace smith::llm {
namespace {

/// Anthropic takes only small images in a request with more than this. Old ones go in large, rare steps, for the cache.
constexpr size_t kMostImagesSent = 20;
constexpr size_t kImagesDroppedAtOnce = 10;

/// Nothing for a message with no reasoning to send back.
std::optional<size_t> hash_of_reasoning(const Message& message) {
  std::string all;
  for (const Item& each : message.items) {
    if (const auto* reasoning = std::get_if<item::Reasoning>(&each)) all += reasoning->text;
    if (!opaque_of(each).is_null()) all += to_text(opaque_of(each));
  }
  return all.empty() ? std::nullopt : std::optional(std::hash<std::string>{}(all));
}

void strip_reasoning(Message& message) {
  std::erase_if(message.items, [](const Item& each) { return std::holds_alternative<item::Reasoning>(each); });
  for (Item& each : message.items) {
    if (auto* text = std::get_if<item::Text>(&each)) text->opaque = nullptr;
    if (auto* call = std::get_if<item::ToolCall>(&each)) call->opaque = nullptr;
  }
}

class HistoryWriter {
 public:
  HistoryWriter(const Request& request, const RefusedParts& refused) : request_(request), refused_(refused) {}

  History write(const std::string& identity) {
    history_.tools.assign(request_.tools.begin(), request_.tools.end());
    for (ToolDefinition& tool : history_.tools) rename(tool.name);
    size_t images = 0;
    for (const Message& message : request_.messages) images += message.images().size();
    if (images > kMostImagesSent)
      old_images_ = ((images - kMostImagesSent - 1) / kImagesDroppedAtOnce + 1) * kImagesDroppedAtOnce;
    for (Message message : request_.messages) {
      if (message.role == Role::assistant) adapt_reply(message, message.author == identity);
      if (message.role != Role::assistant) adapt_input(message);
      history_.messages.push_back(std::move(message));
    }
    return std::move(history_);
  }

 private:
  void rename(std::string& tool) const {
    if (refused_.tool_name && tool == "python") tool = "python_code";
  }

  void adapt_reply(Message& message, bool is_own) {
    is_past_task_ = true;
    const std::optional<size_t> reasoning = hash_of_reasoning(message);
    const bool keeps = reasoning && is_own && !refused_.all_reasoning && !refused_.reasoning.contains(*reasoning);
    if (!keeps) strip_reasoning(message);
    history_.has_reasoning = history_.has_reasoning || keeps;
    new_ids_.clear();
    for (Item& each : message.items) {
      auto* call = std::get_if<item::ToolCall>(&each);
      if (call == nullptr) continue;
      rename(call->name);
      if (is_own) continue;
      const std::string id = fmt::format("h{:05}{:03}", history_.messages.size(), new_ids_.size());
      new_ids_[std::exchange(call->id, id)] = id;
    }
  }

  void adapt_input(Message& message) {
    for (Item& each : message.items) {
      if (auto* image = std::get_if<item::ImageFile>(&each)) {
        if (std::string words = load(*image); !words.empty()) each = item::Text{std::move(words)};
      } else if (auto* result = std::get_if<item::ToolResult>(&each)) {
        if (const auto id = new_ids_.find(result->call_id); id != new_ids_.end()) result->call_id = id->second;
        for (item::ImageFile& shown : std::exchange(result->images, {})) {
          const std::string words = load(shown);
          if (words.empty()) result->images.push_back(std::move(shown));
          if (!words.empty()) result->text += "\n" + words;
        }
      }
    }
  }

  /// Fills in the image's data, or gives the words that stand in its place.
  std::string load(item::ImageFile& image) {
    if (is_past_task_ && old_images_ > 0) {
      --old_images_;
      return "[An old image is no longer shown.]";
    }
    if (refused_.all_images || refused_.images.contains(image.file) || request_.images == nullptr)
      return "[There is an image here, but you cannot see it. If you need its content, examine its data with code.]";
    Result<std::string> data = request_.images->load(image);
    if (!data) return "[There was an image here, but its file is gone.]";
    image.data = std::move(*data);
    history_.has_images = true;
    return {};
  }

  const Request& request_;
  const RefusedParts& refused_;
  History history_;
  std::map<std::string, std::string> new_ids_;  ///< For the calls of the last reply.
  size_t old_images_ = 0;
  bool is_past_task_ = false;
};

}  // namespace

void RefusedParts::add_images_of(std::span<const Message> messages) {
  for (const Message& message : messages)
    for (const item::ImageFile& image : message.images()) images.insert(image.file);
}

void RefusedParts::add_reasoning_of(std::span<const Message> messages) {
  for (const Message& message : messages)
    if (const std::optional<size_t> hash = hash_of_reasoning(message)) reasoning.insert(*hash);
}

History history_for(const Request& request, const std::string& model_identity, const RefusedParts& refused) {
  return HistoryWriter(request, refused).write(model_identity);
}

}  // namespace smith::llm
