#include "session/journalled_tools.h"

#include <algorithm>
#include <utility>

#include "base/clip.h"
#include "base/text.h"
#include "fetch/digest.h"
#include "mcp/structured.h"
#include "session/mask_volatile.h"

namespace smith::session {
namespace {

constexpr size_t kMaxJournalledArgumentBytes = 16'000;
constexpr size_t kShownArgumentBytes = 1'000;
constexpr std::string_view kCommandTool = "run_command";

/// Long arguments, such as a whole file, are only ever shown in part and compared. A digest serves for the comparison.
std::string journalled_arguments(const std::string& arguments) {
  if (arguments.size() <= kMaxJournalledArgumentBytes) return arguments;
  return fmt::format("{} [sha256 {}]", clip(arguments, kMaxJournalledArgumentBytes / 4),
                     fetch::sha256_of_text(arguments));
}

bool are_same_arguments(const event::ToolCalled& recorded, const std::string& arguments) {
  return recorded.arguments == arguments || recorded.arguments == journalled_arguments(arguments);
}

/// Gives `reply` the text of `recorded`, if the two differ only in how their streams interleave.
void take_output_order(const ToolReply& recorded, ToolReply& reply) {
  const Json before = parse_json(recorded.fields).value_or(Json());
  Json now = parse_json(reply.fields).value_or(Json());
  for (const char* stream : {"stdout", "stderr"}) {
    const std::string text = string_member(now, stream);
    if (text.empty() || !alike(string_member(before, stream), text)) return;
  }
  if (member(before, "exit_code") != member(now, "exit_code")) return;
  const std::string whole = string_member(before, mcp::kWholeTextKey);
  if (alike(recorded.text, reply.text) && alike(whole, string_member(now, mcp::kWholeTextKey))) return;
  if (!whole.empty()) now[mcp::kWholeTextKey] = whole;
  reply.text = recorded.text;
  reply.fields = to_text(now);
}

}  // namespace

ToolReply JournalledTools::call(const std::string& name, const std::string& arguments, const Deadline& deadline) {
  if (replay_) return next_recorded_reply(*replay_, name, arguments);
  if (const Result<> noted = events_.record(event::ToolCalled{name, journalled_arguments(arguments)}); !noted)
    return {"the run is ending: its journal cannot be written", true};
  const Clock::time_point start = deadline.now();
  std::optional<ToolReply> reply = take_reusable(name, arguments);
  if (!reply && writes_masked_text(name, arguments)) {
    reply = {
        fmt::format("{} stands for a secret, which this would overwrite. Change the text around it with edit_file, "
                    "or compute the content from a new read_file(...).text",
                    journal::kRedacted),
        true};
  }
  if (!reply) reply = refusal_of(name, arguments, deadline);
  if (!reply) reply = tools_.call(name, arguments, deadline);
  if (name == kCommandTool && !recorded_commands_.empty()) {
    take_output_order(recorded_commands_.front(), *reply);
    recorded_commands_.pop_front();
  }
  event::ToolReturned returned = results_.store(*reply, Seconds(deadline.now() - start).count());
  if (!results_.mask().empty() && !has_masked_reply_) {
    const std::string all = reply->text + reply->fields;
    has_masked_reply_ = results_.mask().text(all) != all;
  }
  // A journal that has failed fails again at the step's end, which stops the run.
  ignore(events_.record(std::move(returned)));
  return std::move(*reply);
}

std::optional<ToolReply> JournalledTools::refusal_of(const std::string& name, const std::string& arguments,
                                                     const Deadline& deadline) {
  const mcp::McpFunction* tool = find(name);
  if (approver_ == nullptr || tool == nullptr || !tool->outside || tool->kind != mcp::Kind::tool) return std::nullopt;
  if (member(member(tool->definition, "annotations"), "readOnlyHint") == true) return std::nullopt;
  const std::string refusal = "the user did not allow this tool. Do not call it again unless they ask";
  // A loop in the model's code must not wear the user down.
  if (refused_.contains(name)) return ToolReply{refusal, true};
  const Result<bool> allowed = approver_->ask(
      {ApprovalRequest::Kind::mcp_tool, fmt::format("{}/{}", tool->server, tool->name),
       fmt::format("Let the model use {} of the MCP server {}? It acts outside the sandbox.", tool->name, tool->server),
       fmt::format("{} {}", tool->name, clip(arguments, kShownArgumentBytes))},
      deadline);
  if (!allowed) return ToolReply{allowed.error().message, true};
  if (*allowed) return std::nullopt;
  refused_.insert(name);
  return ToolReply{refusal, true};
}

void JournalledTools::begin_replay(const std::vector<agent::ToolUse>& calls) { replay_ = Replay{&calls}; }

bool JournalledTools::end_replay() {
  const std::optional<Replay> ended = std::exchange(replay_, std::nullopt);
  return ended && ended->is_same && ended->next == ended->calls->size();
}

void JournalledTools::keep_output_order_of(const std::vector<agent::ToolUse>& calls, const ResultStore& results) {
  recorded_commands_.clear();
  for (const auto& [call, result] : calls) {
    if (call.name == kCommandTool && result) recorded_commands_.push_back(results.load(*result));
  }
}

ToolReply JournalledTools::next_recorded_reply(Replay& replay, const std::string& name, const std::string& arguments) {
  const agent::ToolUse* past = replay.next < replay.calls->size() ? &(*replay.calls)[replay.next] : nullptr;
  if (past == nullptr || past->call.name != name || !past->result) {
    replay.is_same = false;
    return {"this call was not made when the step first ran", true};
  }
  // Other arguments, such as a time or a random name, still get the reply that the model has seen.
  if (!are_same_arguments(past->call, arguments)) replay.is_same = false;
  ++replay.next;
  ToolReply reply = results_.load(*past->result);
  has_masked_reply_ =
      has_masked_reply_ || (!results_.mask().empty() && contains(reply.text + reply.fields, journal::kRedacted));
  return reply;
}

std::optional<ToolReply> JournalledTools::take_reusable(const std::string& name, const std::string& arguments) {
  // An error may be the interruption's own.
  const auto past = std::ranges::find_if(reusable_, [&](const agent::ToolUse& each) {
    return each.call.name == name && are_same_arguments(each.call, arguments) && each.result && !each.result->is_error;
  });
  if (past == reusable_.end()) return std::nullopt;
  if (const mcp::McpFunction* function = find(name); function == nullptr || !function->outside) return std::nullopt;
  return results_.load(*std::exchange(past->result, std::nullopt));
}

bool JournalledTools::writes_masked_text(const std::string& name, const std::string& arguments) const {
  if (!has_masked_reply_ || (name != "write_file" && name != "edit_file")) return false;
  const Json given = parse_json(arguments).value_or(Json());
  // An edit that finds the mark in the file is not about a secret.
  if (contains(string_member(given, "old_str"), journal::kRedacted)) return false;
  return contains(string_member(given, name == "write_file" ? "content" : "new_str"), journal::kRedacted);
}

const mcp::McpFunction* JournalledTools::find(const std::string& name) const {
  const auto found = std::ranges::find(tools_.functions(), name, &mcp::McpFunction::python_name);
  return found == tools_.functions().end() ? nullptr : &*found;
}

Result<> JournalledTools::check_offered(const agent::SessionState& state) const {
  const auto check = [&](const std::vector<agent::ToolUse>& calls) -> Result<> {
    for (const auto& [call, reply] : calls) {
      if (!reply || reply->is_error || find(call.name) != nullptr) continue;
      return fail(Cause::input,
                  "the run used the tool {}, which no server offers now. Name its server with --mcp-stdio, "
                  "--mcp-server or --mcp-config",
                  call.name);
    }
    return {};
  };
  for (const agent::Step& step : state.steps) {
    for (const agent::CodeRun& run : step.runs) {
      SMITH_TRY(check(run.tools));
      SMITH_TRY(check(run.earlier_tools));
    }
  }
  return {};
}

}  // namespace smith::session
