#include "agent/formats/action_format.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "agent/formats/native_call.h"
#include "agent/formats/reply_layout.h"
#include "base/text.h"

namespace smith::agent {
namespace {

/// How much the history keeps of a reply that came to nothing.
constexpr size_t kIdleReplyBytes = 240;

/// All that `results` showed, as the one observation of a step in text.
std::vector<item::ToolResult> as_observation(const std::string& text, const std::vector<item::ToolResult>& results) {
  item::ToolResult observation{.text = "Observation:\n" + text};
  for (const item::ToolResult& each : results) std::ranges::copy(each.images, std::back_inserter(observation.images));
  return {std::move(observation)};
}

class TextFormat : public ActionFormat {
 public:
  [[nodiscard]] std::span<const ToolDefinition> tools() const override { return {}; }

  [[nodiscard]] Action read(const event::ReplyReceived& reply, const ReplyContext& context) const override {
    if (context.may_be_words && context.ending == Ending::whole) {
      if (std::optional<Action> words = parse_words(reply.text)) return std::move(*words);
    }
    Action action = parse_action(reply.text, context.ending);
    if (action.code.empty()) action.thought = std::string(first_bytes(action.thought, kIdleReplyBytes));
    return action;
  }

  [[nodiscard]] Message reply_for(const Action& action) const override {
    return Message::of(Role::assistant, action.canonical());
  }

  [[nodiscard]] std::vector<item::ToolResult> results_for(const Action& action, std::vector<item::ToolResult> of_calls,
                                                          const event::StepFinished& finished) const override {
    if (action.is_answer && finished.observation.empty()) return {};
    return as_observation(finished.observation, of_calls);
  }
};

/// Mistral takes only ids of nine letters and digits, and every other provider takes those too.
std::string new_call_id(int64_t step, size_t index) { return fmt::format("c{:05}{:03}", step, index); }

/// Whether the model wrote a call in its text, which happens where the server does not know the model's template.
/// An answer may show one too. Then it goes on after the call, which is quoted or is not for our tool.
bool has_unparsed_call(const std::string& text) {
  constexpr std::array kMarks = {"<tool_call>", "<function=", "<invoke", "[TOOL_CALLS]"};
  constexpr size_t kBytesToName = 48;
  const auto is_meant = [&](const char* mark) {
    const size_t at = text.find(mark);
    if (at == std::string::npos || (at > 0 && text[at - 1] == '`')) return false;
    return contains(">}]", text.substr(text.size() - 1)) || contains(text.substr(at, kBytesToName), python_tool().name);
  };
  return std::ranges::any_of(kMarks, is_meant) && !lay_out(text).tool_calls.empty();
}

/// Takes the calls of `action.reply`, and mends there what a server would refuse to be sent back.
void take_native_calls(int64_t step, bool was_cut, Action& action) {
  const size_t count = items_of<item::ToolCall>(action.reply.items).size();
  std::set<std::string> ids;
  std::vector<std::string> codes;
  for (Item& each : action.reply.items) {
    auto* call = std::get_if<item::ToolCall>(&each);
    if (call == nullptr) continue;
    if (call->id.empty() || !ids.insert(call->id).second) call->id = new_call_id(step, action.calls.size());
    // Some servers close the JSON of a call that was cut off, so it may look whole.
    action.calls.push_back(read_call(*call, was_cut && action.calls.size() + 1 == count));
    if (!action.calls.back().code.empty()) codes.push_back(action.calls.back().code);
    if (!parse_json(call->arguments).value_or(Json()).is_object()) call->arguments = "{}";
    if (!is_tool_name(call->name)) call->name = python_tool().name;
  }
  action.code = join(codes, "\n\n");
}

class NativeFormat : public ActionFormat {
 public:
  [[nodiscard]] std::span<const ToolDefinition> tools() const override { return {&python_tool(), 1}; }

  [[nodiscard]] Action read(const event::ReplyReceived& reply, const ReplyContext& context) const override {
    Action action;
    action.reply = {Role::assistant, read_reply_items(reply.items), context.author, reply.usage.output_tokens};
    action.thought = trim(action.reply.text());
    const bool was_cut = reply.truncated || reply.closed;
    take_native_calls(reply.step, was_cut, action);
    if (!action.calls.empty()) return action;

    if (context.answer_is_code || has_unparsed_call(action.thought)) {
      if (const Action written = parse_action(action.thought, context.ending); !written.code.empty())
        return as_call(reply.step, written);
    }
    if (was_cut || action.thought.empty()) {
      return {.thought = std::string(first_bytes(action.thought, kIdleReplyBytes)),
              .notes = {was_cut ? "Your reply was cut off before it ended. Be brief."
                                : "Your reply was empty. Call the python tool, or give your answer."}};
    }
    action.is_answer = true;
    return action;
  }

  [[nodiscard]] Message reply_for(const Action& action) const override {
    return action.reply.items.empty() ? Message::of(Role::assistant, action.canonical()) : action.reply;
  }

  [[nodiscard]] std::vector<item::ToolResult> results_for(const Action& action, std::vector<item::ToolResult> of_calls,
                                                          const event::StepFinished& finished) const override {
    if (action.calls.empty()) {
      if (finished.observation.empty()) return {};
      return {item::ToolResult{.text = finished.observation}};
    }
    of_calls.resize(action.calls.size(), {.text = "This call did not run.", .is_error = true});
    const std::vector<item::ToolCall> calls = items_of<item::ToolCall>(action.reply.items);
    for (size_t at = 0; at < calls.size(); ++at) of_calls[at].call_id = calls[at].id;
    // Our notes are no message of their own, since some providers discard earlier reasoning at each of the user's.
    for (const std::string& note : finished.notes) of_calls.back().text += "\n" + note;
    return of_calls;
  }

 private:
  /// Code that was written in a reply's text becomes a call, since a model imitates its history.
  static Action as_call(int64_t step, const Action& written) {
    Action action{.thought = written.thought, .code = written.code, .calls = {{written.code}}};
    action.reply.role = Role::assistant;
    if (!written.thought.empty()) action.reply.items.emplace_back(item::Text{written.thought});
    action.reply.items.emplace_back(
        item::ToolCall{python_tool().name, to_text({{"code", written.code}}), new_call_id(step, 0)});
    return action;
  }
};

}  // namespace

const ActionFormat& format_of(Actions actions) {
  static const TextFormat kText;
  static const NativeFormat kNative;
  if (actions == Actions::native) return kNative;
  return kText;
}

void rewrite_as_text(Message& reply, std::vector<item::ToolResult>& results) {
  std::vector<std::string> codes;
  for (const item::ToolCall& call : items_of<item::ToolCall>(reply.items))
    if (CodeCall read = read_call(call, false); !read.code.empty()) codes.push_back(std::move(read.code));
  reply = Message::of(Role::assistant, Action{reply.text(), join(codes, "\n\n")}.canonical());
  if (results.empty()) return;
  std::vector<std::string> texts;
  for (const item::ToolResult& each : results) texts.push_back(each.text);
  results = as_observation(join(texts, "\n"), results);
}

}  // namespace smith::agent
