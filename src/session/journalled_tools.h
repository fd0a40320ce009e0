#pragma once

#include <deque>
#include <optional>
#include <set>
#include <vector>

#include "agent/state/session_state.h"
#include "mcp/toolbox/toolbox.h"
#include "protocol/event.h"
#include "session/result_store.h"

namespace smith::session {

/// Puts every call and its reply in the journal, and answers from there when a step is run again.
class JournalledTools : public Toolbox {
 public:
  JournalledTools(mcp::McpToolbox& tools, EventSink& events) : tools_(tools), events_(events) {}

  [[nodiscard]] const std::vector<ToolSignature>& signatures() const override { return tools_.signatures(); }
  ToolReply call(const std::string& name, const std::string& arguments, const Deadline& deadline) override;

  /// Says where the whole values of results are kept. Without this, only small ones are.
  void keep_results_in(ResultStore store) { results_ = std::move(store); }

  /// From now on, an outside tool that is not marked read-only runs only if `approver` allows it.
  void ask_before_outside_tools(Approver& approver) { approver_ = &approver; }
  /// Until then, a tool that the user has refused is refused without a question.
  void forget_refusals() { refused_.clear(); }

  /// Until `end_replay`, the calls get the replies of `calls` in order. No tool runs, and nothing is recorded.
  void begin_replay(const std::vector<agent::ToolUse>& calls);
  /// Whether the calls were exactly those.
  bool end_replay();

  /// For a step that was cut short, and starts again. What an outside server did for it cannot be taken back, so a
  /// call that one had answered is not made again. Our own tools do run: their edits were taken back.
  void reuse(std::vector<agent::ToolUse> calls) { reusable_ = std::move(calls); }

  /// For a step that is run again with real tools. A command's two streams can interleave differently each time, so a
  /// command that writes to each what it did in `calls` gets the text that it had there.
  void keep_output_order_of(const std::vector<agent::ToolUse>& calls, const ResultStore& results);

  /// An input error if the run used a tool that is not there now.
  Result<> check_offered(const agent::SessionState& state) const;

 private:
  struct Replay {
    const std::vector<agent::ToolUse>* calls;
    size_t next = 0;
    bool is_same = true;
  };

  ToolReply next_recorded_reply(Replay& replay, const std::string& name, const std::string& arguments);
  std::optional<ToolReply> take_reusable(const std::string& name, const std::string& arguments);
  /// Nothing if the call may be made.
  std::optional<ToolReply> refusal_of(const std::string& name, const std::string& arguments, const Deadline& deadline);
  [[nodiscard]] bool writes_masked_text(const std::string& name, const std::string& arguments) const;
  [[nodiscard]] const mcp::McpFunction* find(const std::string& name) const;

  mcp::McpToolbox& tools_;
  EventSink& events_;
  Approver* approver_ = nullptr;
  std::set<std::string> refused_;
  ResultStore results_;
  bool has_masked_reply_ = false;  ///< Whether the model has seen a reply with a secret masked.
  std::optional<Replay> replay_;
  std::vector<agent::ToolUse> reusable_;
  std::deque<ToolReply> recorded_commands_;
};

}  // namespace smith::session
