#include "llm/wire/chat_messages.h"

namespace smith::llm {
namespace {

Json chat_text(const std::string& text) { return {{"type", "text"}, {"text", text}}; }

Json chat_image(const item::ImageFile& image) {
  return {{"type", "image_url"}, {"image_url", {{"url", data_url(image)}}}};
}

/// The task, with a breakpoint that keeps it in the cache when the steps after it are shortened or summarised.
Json chat_task_with_breakpoint(const Message& message) {
  Json parts = Json::array();
  for (size_t at = 0; at < message.items.size(); ++at) {
    const auto* text = std::get_if<item::Text>(&message.items[at]);
    if (text != nullptr && !text->text.empty()) parts.push_back(chat_text(text->text));
    if (const auto* image = std::get_if<item::ImageFile>(&message.items[at])) parts.push_back(chat_image(*image));
    if (at + 1 == message.stable_items && !parts.empty()) parts.back()["cache_control"]["type"] = "ephemeral";
  }
  return {{"role", schema::name_of(message.role)}, {"content", std::move(parts)}};
}

/// Reasoning goes back in the place where it came.
void add_chat_reasoning(const item::Reasoning& reasoning, Json& message) {
  const Json& kept = member(reasoning.opaque, kChatKey);
  const Json& members = member(kept, "members");
  if (members.is_object()) message.update(members);
  const std::string field = string_member(kept, "field");
  if (field == "content") {
    const std::string text = string_member(message, "content");
    message[field] = Json::array({{{"type", "thinking"}, {"thinking", Json::array({chat_text(reasoning.text)})}}});
    if (!text.empty()) message[field].push_back(chat_text(text));
  } else if (!field.empty() && !members.contains("reasoning_details")) {
    message[field] = reasoning.text;
  }
}

Json chat_reply(const Provider& provider, const Message& reply, bool has_tools) {
  Json message = plain_message(Role::assistant, reply.text());
  for (const item::ToolCall& call : items_of<item::ToolCall>(reply.items)) {
    const bool is_first = !message.contains("tool_calls");
    Json added = {
        {"id", call.id}, {"type", "function"}, {"function", {{"name", call.name}, {"arguments", call.arguments}}}};
    const Json& kept = member(call.opaque, kChatKey);
    if (kept.is_object()) added.update(kept);
    if (!kept.is_object() && is_first && provider.unsigned_call.is_object()) added.update(provider.unsigned_call);
    message["tool_calls"].push_back(std::move(added));
  }
  if (message.contains("tool_calls") && reply.text().empty()) message["content"] = nullptr;
  for (const item::Reasoning& each : items_of<item::Reasoning>(reply.items)) add_chat_reasoning(each, message);
  if (has_tools && provider.needs_reasoning_content && !message.contains("reasoning_content"))
    message["reasoning_content"] = " ";
  return message;
}

/// A tool's message can hold only text, so the images of the results follow in a message of the user's.
void add_chat_input(const Provider& provider, const Message& message, Json& all) {
  const std::vector<item::ToolResult> results = items_of<item::ToolResult>(message.items);
  for (const item::ToolResult& result : results)
    all.push_back({{"role", "tool"}, {"tool_call_id", result.call_id}, {"content", result.text}});
  const std::vector<item::ImageFile> images = message.images();
  const std::string text = message.text();
  if (!results.empty() && text.empty() && images.empty()) return;
  if (!results.empty() && provider.needs_reply_after_results) all.push_back(plain_message(Role::assistant, "OK."));
  all.push_back(plain_message(message.role, text));
  if (images.empty()) return;
  Json& parts = all.back()["content"] = Json::array({chat_text(text.empty() ? "The images of those results:" : text)});
  for (const item::ImageFile& image : images) parts.push_back(chat_image(image));
}

}  // namespace

Json chat_messages(const Provider& provider, const Call& call) {
  Json all = Json::array();
  for (const Message& message : call.messages) {
    if (message.role == Role::assistant) {
      all.push_back(chat_reply(provider, message, !call.tools.empty()));
    } else if (message.stable_items > 0 && provider.caches_only_if_asked(call.model)) {
      all.push_back(chat_task_with_breakpoint(message));
    } else {
      add_chat_input(provider, message, all);
    }
  }
  return all;
}

}  // namespace smith::llm
