#include "session/journalled_tools.h"

#include <algorithm>
#include <utility>

namespace smith::session {

ToolReply JournalledTools::call(const std::string& name, const std::string& arguments, const Deadline& deadline) {
  if (replay_) return next_recorded_reply(*replay_, name, arguments);
  if (const Result<> noted = events_.record(event::ToolCalled{name, arguments}); !noted)
    return {"the run is ending: its journal cannot be written", true};
  const Clock::time_point start = deadline.now();
  std::optional<ToolReply> reply = take_reusable(name, arguments);
  if (!reply) reply = tools_.call(name, arguments, deadline);
  // A journal that has failed fails again at the step's end, which stops the run.
  ignore(events_.record(event::ToolReturned{reply->text, reply->is_error, Seconds(deadline.now() - start).count()}));
  return std::move(*reply);
}

void JournalledTools::begin_replay(const std::vector<agent::ToolUse>& calls) { replay_ = Replay{&calls}; }

bool JournalledTools::end_replay() {
  const std::optional<Replay> ended = std::exchange(replay_, std::nullopt);
  return ended && ended->is_same && ended->next == ended->calls->size();
}

ToolReply JournalledTools::next_recorded_reply(Replay& replay, const std::string& name, const std::string& arguments) {
  const agent::ToolUse* past = replay.next < replay.calls->size() ? &(*replay.calls)[replay.next] : nullptr;
  if (past == nullptr || past->call.name != name || !past->result) {
    replay.is_same = false;
    return {"this call was not made when the step first ran", true};
  }
  // Other arguments, such as a time or a random name, still get the reply that the model has seen.
  if (past->call.arguments != arguments) replay.is_same = false;
  ++replay.next;
  return {past->result->text, past->result->is_error};
}

std::optional<ToolReply> JournalledTools::take_reusable(const std::string& name, const std::string& arguments) {
  // An error may be the interruption's own.
  const auto past = std::ranges::find_if(reusable_, [&](const agent::ToolUse& each) {
    return each.call.name == name && each.call.arguments == arguments && each.result && !each.result->is_error;
  });
  if (past == reusable_.end()) return std::nullopt;
  if (const mcp::McpFunction* function = find(name); function == nullptr || !function->outside) return std::nullopt;
  return ToolReply{std::exchange(past->result, std::nullopt)->text};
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
