#include "llm/routing/history.h"

#include <algorithm>
#include <map>
#include <utility>

#include "llm/routing/history_images.h"

namespace smith::llm {
namespace {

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
    for (Message message : request_.messages) {
      if (message.role == Role::assistant) adapt_reply(message, message.author == identity);
      if (message.role != Role::assistant) adapt_input(message);
      history_.messages.push_back(std::move(message));
    }
    load_images(history_.messages, request_.images, refused_.images);
    return std::move(history_);
  }

 private:
  void rename(std::string& tool) const {
    if (refused_.tool_name && tool == "python") tool = "python_code";
  }

  void adapt_reply(Message& message, bool is_own) {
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

  void adapt_input(Message& message) const {
    for (Item& each : message.items) {
      auto* result = std::get_if<item::ToolResult>(&each);
      if (result != nullptr && new_ids_.contains(result->call_id)) result->call_id = new_ids_.at(result->call_id);
    }
  }

  const Request& request_;
  const RefusedParts& refused_;
  History history_;
  std::map<std::string, std::string> new_ids_;  ///< For the calls of the last reply.
};

}  // namespace

void RefusedParts::add_reasoning_of(std::span<const Message> messages) {
  for (const Message& message : messages)
    if (const std::optional<size_t> hash = hash_of_reasoning(message)) reasoning.insert(*hash);
}

History history_for(const Request& request, const std::string& model_identity, const RefusedParts& refused) {
  return HistoryWriter(request, refused).write(model_identity);
}

}  // namespace smith::llm
