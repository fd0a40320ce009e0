#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "agent/context/context_window.h"
#include "agent/state/totals.h"
#include "agent/state/tree_history.h"
#include "agent/tactics/pacing.h"
#include "agent/tactics/strategy.h"
#include "protocol/event.h"

namespace smith::agent {

struct ToolUse {
  event::ToolCalled call;
  std::optional<event::ToolReturned> result;  ///< Nothing if the step ended first.
};

/// Something that happened to the conversation as a whole.
struct ConversationChange {
  std::variant<event::FreshStart, event::HistoryShrunk, event::RunResumed, event::UserMessage, event::SwitchedToText,
               event::HistorySummarised, event::TurnEnd, event::SettingsChanged, event::TurnUndone>
      what;
  std::string time;
};

/// One request to the model.
struct RequestRecord {
  Usage usage;                          ///< Its reservation, until it has a response.
  int64_t resumption = 0;               ///< How often the session had been resumed when it was sent.
  std::optional<double> reply_seconds;  ///< Set if it got a reply.
  std::optional<event::RequestFailed> failure;
};

/// One piece of a reply's code, and what came of it. A reply has one at most in text, and one for each native call.
struct CodeRun {
  int64_t step = 0;
  int64_t start = 1;  ///< See `SessionState::starts`.
  // If a resumed session ran the code again, these are of the last time.
  std::optional<event::CodeStarted> code;  ///< Nothing for a native call that did not run.
  std::vector<ToolUse> tools;
  int64_t tool_calls = 0;  ///< This includes those that `tools` leaves out.
  std::optional<event::CodeFinished> ran;
  std::optional<event::CodeCut> cut;
  /// Where the journal has no such event, as in text, it is made when the step finishes.
  std::optional<event::CallFinished> finished;
  /// Until it finishes: the tool calls of the earlier run of its code that got furthest.
  std::vector<ToolUse> earlier_tools;
  std::string patch_file;  ///< The changes as of its end. Empty if none had been saved.
  bool is_undone = false;  ///< What it did has been taken back, with its step or its turn.

  /// Code that was cut short counts as undone, since the interpreter goes back to its checkpoint.
  [[nodiscard]] Execution execution() const;
  /// What it printed, and a line for each of its images.
  [[nodiscard]] std::string output() const;
  [[nodiscard]] std::vector<item::ImageFile> images() const;
  [[nodiscard]] double seconds() const { return ran ? ran->seconds : cut ? cut->seconds : 0; }
};

/// A reply that a step drew and did not keep.
struct Sample {
  std::string text;
  std::string feedback;  ///< Why it was rejected.

  static constexpr auto fields() {
    return std::tuple{schema::required("text", &Sample::text), schema::required("feedback", &Sample::feedback)};
  }
};

/// A reply of the model's, and all that came of it.
struct Step {
  std::vector<ConversationChange> changes;  ///< Before it, or while it was unfinished.
  std::string time;
  int64_t start = 1;           ///< See `SessionState::starts`.
  event::RequestSent request;  ///< The latest.
  std::vector<RequestRecord> requests;
  Totals totals;
  int64_t summaries = 0;  ///< How many of those requests were for a summary, and were answered.
  std::vector<Sample> samples;
  std::optional<event::ReplyReceived> reply;
  std::vector<CodeRun> runs;  ///< Those that have been reached, in order.
  std::optional<event::StepFinished> finished;
  std::string words;       ///< If it finished with a reply that was only words: those, without any reasoning.
  bool is_undone = false;  ///< Its turn was undone, so it is no longer in the conversation.

  [[nodiscard]] int64_t number() const { return request.step; }
  [[nodiscard]] std::vector<event::RequestFailed> failures() const;
  /// Its requests after the first, without those that got a summary or a rejected sample.
  [[nodiscard]] int64_t retries() const {
    return std::max<int64_t>(0, totals.requests() - summaries - std::ssize(samples) - 1);
  }
  /// Whether it is only a summary that the user asked for. The next turn goes on under its number.
  [[nodiscard]] bool only_summarises() const { return !finished && summaries == totals.requests(); }
  /// The last run, if it has not finished.
  [[nodiscard]] const CodeRun* unfinished_run() const {
    return runs.empty() || runs.back().finished ? nullptr : &runs.back();
  }
  /// All the code that was started.
  [[nodiscard]] std::string code() const;
  /// How the last code ended, with its `CodeRun::output`, and the last verdict on any of the step's code.
  [[nodiscard]] StepResult result() const;
  /// The observation, or what there is of it if the step did not finish.
  [[nodiscard]] std::string output() const;
  /// The part of that which is about one of `runs`.
  [[nodiscard]] std::string output_of(const CodeRun& run) const;
  [[nodiscard]] double code_seconds() const;
  /// Empty unless it has a reply with native actions.
  [[nodiscard]] std::vector<Item> reply_items() const { return read_reply_items(reply ? reply->items : Json()); }
  /// The reply's text without its native calls.
  [[nodiscard]] std::string prose() const;
};

/// How a turn began.
struct Turn {
  int64_t first_step = 1;
  std::string patch_file;  ///< The changes at that time. Empty if none had been saved.
  std::string check;       ///< The command that the model has been told of.
  bool is_plan = false;
};

/// A turn that has not been undone, with what an undo must know of it.
struct StandingTurn {
  struct ToolCount {
    int64_t calls = 0;
    int64_t failures = 0;
  };

  Turn start;
  std::string message;
  std::string end_patch_file;

  // What it has done that may reach beyond the jail.
  std::map<std::string, ToolCount> tools;  ///< By name.
  std::string last_tool;
  std::vector<std::string> installs;  ///< Their commands.
  std::string commit;                 ///< The first that has its changes, in words.

  // These are from just before it.
  Conversation earlier_conversation;
  Turn earlier_turn;
  std::string earlier_summary;
  std::vector<std::string> earlier_undo_notes;
  Json earlier_saved_files;  ///< The report's "files".
};

/// How a conversation's patch, which is the outcome's solution, was last judged.
struct Judgement {
  Outcome outcome;
  Json details;
  CheckState check = CheckState::not_run;
};

/// All that is known of a session, as the fold of its events. The loop, resuming, replaying, reports and evaluations
/// all read this, and nothing but `apply` changes it. So a session that is resumed is in the state that it had when
/// live.
struct SessionState {
  /// Otherwise only the first tool calls of a step are kept, shortened, because a loop of them can make a gigabyte.
  bool keeps_all_tool_calls = false;

  // What was asked.
  event::RunStarted started;        ///< With the latest limits, sandbox and settings.
  std::vector<Json> past_settings;  ///< Those of each process that has worked on it.
  event::ProblemPosed posed;
  bool is_posed = false;
  std::string time;  ///< When it began.
  ModelInfo model;   ///< The name and window of the one in use, and its server once it has had a request.
  bool is_planning = false;

  // What has happened.
  std::vector<Step> steps;
  std::vector<ConversationChange> changes;  ///< After the last step.
  std::vector<std::string> warnings;        ///< Each is here once.
  Totals totals;
  double seconds = 0;              ///< Spent of the time budget.
  std::string patch_file;          ///< The latest, which an unfinished step may have saved.
  std::string settled_patch_file;  ///< The latest that no unfinished step or operation saved.
  int patches = 0;
  TreeHistory tree;
  int64_t starts = 1;  ///< The first, and each `FreshStart`.
  int64_t rejected_samples = 0;
  int64_t resumptions = 0;
  int64_t questions = 0;                       ///< How many the user has been asked.
  std::vector<ApprovalRequest> grants;         ///< What the user has allowed. An undo leaves it allowed.
  std::optional<event::RunFinished> finished;  ///< The end of the last turn, unless the session has gone on since.
  int64_t messages = 0;                        ///< How many the user has sent.
  std::string first_message;
  std::string last_summary;           ///< What the model last said of its changes in a conversation.
  std::vector<Judgement> judgements;  ///< Those that hold for today's check and tree, oldest first.
  CheckState check = CheckState::none;

  // For a run with several attempts. Its steps are the chosen one's, and its totals are those of all.
  int64_t attempts_at_once = 1;
  std::optional<event::AttemptChosen> choice;
  int64_t other_steps = 0;  ///< Those of the other attempts, and of breaking a tie.

  // What the next step starts from.
  int64_t next_step = 1;
  Turn current_turn;                    ///< Between turns, the last.
  std::vector<StandingTurn> turns;      ///< Those that a message began, oldest first.
  std::vector<std::string> undo_notes;  ///< For the model, with the next message.
  Conversation conversation;
  ContextWindow window;
  Pacing pacing;
  Strategy strategy{false};
  std::optional<Action> action;    ///< Of a step that has its reply, and has not finished.
  std::string pending_note;        ///< For the end of that step's observation.
  std::optional<Outcome> outcome;  ///< Set if the last step ended the turn.
  std::optional<Verdict> best;     ///< The turn's best answer so far.
  int summary_tries = 0;           ///< In this step. It is raised to the limit once another try is of no use.
  int replies_without_code = 0;    ///< In a row.

  /// Takes in the next event, with its timestamp and the seconds of the time budget that were spent by then.
  void apply(const Event& event, const std::string& timestamp = {}, double clock = 0);
  /// Turns `keeps_all_tool_calls` off, and shortens the calls that are already here.
  void shorten_tool_calls();

  /// `finished`, or else an interruption.
  [[nodiscard]] const event::RunFinished& ending() const;
  /// The last step, if it has not finished.
  [[nodiscard]] const Step* unfinished_step() const {
    return steps.empty() || steps.back().finished ? nullptr : &steps.back();
  }
  [[nodiscard]] std::string check_command() const { return string_member(started.task, "check"); }
  /// Null if this exact patch has not been judged, or is empty.
  [[nodiscard]] const Judgement* judgement_of(const std::string& patch) const;
  /// About how much of the model's window the conversation fills.
  [[nodiscard]] int64_t context_tokens() const { return window.measure(conversation, model).estimate; }
  /// This includes the next step.
  [[nodiscard]] int64_t steps_left() const { return started.limits.steps - other_steps - next_step + 1; }
  /// Whether going on with the run means going on with its attempts. After a message, only the chosen one goes on.
  [[nodiscard]] bool goes_on_in_attempts() const {
    return started.attempt_count > 1 && messages == 0 && !started.is_conversation;
  }
  [[nodiscard]] Budget budget() const { return {started.limits, totals.usage(), totals.known_cost_usd()}; }
  /// Whether the server is asked to end its reply to `sent` at the closing fence.
  [[nodiscard]] bool stops_at_fence(const Conversation& sent) const;
  /// The outcome of a turn that `stop` ends.
  [[nodiscard]] Outcome unsolved(const Stop& stop) const {
    return {stop.reason, false, best ? best->answer : "", stop.message};
  }
};

}  // namespace smith::agent
