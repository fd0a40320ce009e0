#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "protocol/attempt_event.h"
#include "protocol/model.h"
#include "protocol/outcome.h"
#include "protocol/problem.h"
#include "protocol/user_event.h"
#include "protocol/verifier.h"
#include "sandbox/interpreter.h"
#include "schema/codec.h"

/// All that happens in a run. These are the journal's lines, so a field that has been released keeps its meaning.
/// An event that announces something is recorded before it is done.
namespace smith::event {

struct RunStarted {
  static constexpr std::string_view kName = "run_started";
  std::string task_id;
  std::string benchmark;
  Json task;  ///< All that it takes to make the task again.
  Limits limits;
  Json sandbox;
  Json settings;                 ///< How to reach its model and its tools again. It holds no secret.
  std::string cwd;               ///< The folder that it was started in.
  bool is_conversation = false;  ///< It has no goal, and each turn begins with a `UserMessage`.
  int64_t attempt_count = 1;     ///< If it is more, `AttemptsStarted` follows.
  int64_t attempt_number = 1;    ///< In the journal of one of a run's attempts: which, from 1.

  static constexpr auto fields() {
    using T = RunStarted;
    return std::tuple{schema::required("task_id", &T::task_id),
                      schema::required("benchmark", &T::benchmark),
                      schema::optional("task", &T::task),
                      schema::required("limits", &T::limits),
                      schema::optional("sandbox", &T::sandbox),
                      schema::optional("settings", &T::settings),
                      schema::optional("cwd", &T::cwd),
                      schema::optional("is_conversation", &T::is_conversation),
                      schema::optional("attempt_count", &T::attempt_count).between(1, kMaxAttempts),
                      schema::optional("attempt_number", &T::attempt_number).between(1, kMaxAttempts)};
  }
};

/// Another process takes the run up. An earlier `RunFinished` no longer counts, and these members replace the earlier
/// ones. A step that had not finished goes on under its number: its code runs again, if its reply had come.
struct RunResumed {
  static constexpr std::string_view kName = "run_resumed";
  Limits limits;
  Json sandbox;
  Json settings;
  Json sampling;  ///< Null, like `walls`, where `ProblemPosed` is yet to come.
  Json walls;
  std::string note;              ///< If not empty, the model finds it at the end of its last observation.
  bool was_foreign = false;      ///< Someone else made or changed the journal, so the approvals in it do not count.
  bool is_conversation = false;  ///< It goes on as one. Its last `RunFinished` then stands until the next message.
  std::string model;
  std::optional<int64_t> context_window;
  bool is_copy = false;  ///< It is the chosen attempt that was resumed, and not the run.

  static constexpr auto fields() {
    using T = RunResumed;
    return std::tuple{schema::required("limits", &T::limits),
                      schema::optional("sandbox", &T::sandbox),
                      schema::optional("settings", &T::settings),
                      schema::optional("sampling", &T::sampling),
                      schema::optional("walls", &T::walls),
                      schema::optional("note", &T::note),
                      schema::optional("was_foreign", &T::was_foreign),
                      schema::optional("is_conversation", &T::is_conversation),
                      schema::optional("is_copy", &T::is_copy),
                      schema::optional("model", &T::model),
                      schema::optional("context_window", &T::context_window)};
  }
};

/// The sandbox and the tools are up, and the loop begins.
struct ProblemPosed {
  static constexpr std::string_view kName = "problem_posed";
  std::string system_prompt;
  std::string statement;
  bool fresh_starts = false;
  Json sampling;  ///< What the user chose.
  Json walls;
  std::string base;  ///< A fingerprint of the tree that patches apply to, if there is one.
  Actions actions = Actions::text;
  std::vector<item::ImageFile> images;  ///< Shown with the statement.
  std::string model;
  std::optional<int64_t> context_window;

  static constexpr auto fields() {
    using T = ProblemPosed;
    return std::tuple{schema::required("system_prompt", &T::system_prompt),
                      schema::required("statement", &T::statement),
                      schema::required("fresh_attempts", &T::fresh_starts),
                      schema::optional("sampling", &T::sampling),
                      schema::optional("walls", &T::walls),
                      schema::optional("base", &T::base),
                      schema::optional("actions", &T::actions),
                      schema::optional("images", &T::images),
                      schema::optional("model", &T::model),
                      schema::optional("context_window", &T::context_window)};
  }
};

/// Something that the user should know.
struct Warning {
  static constexpr std::string_view kName = "warning";
  std::string text;

  static constexpr auto fields() { return std::tuple{schema::required("text", &Warning::text)}; }
};

struct RequestSent {
  static constexpr std::string_view kName = "request_sent";
  int64_t step = 0;
  std::string model;
  std::string api_url;
  std::optional<double> temperature;  ///< The loop's wish, which only the local model gets.
  Usage reserved;                     ///< The most that it can consume, and its charge if no answer is recorded.
  std::string prefill;                ///< The start of the reply, where we wrote it for the model.
  std::vector<std::string> dropped;   ///< Parameters that are left out, because the server does not take them.
  bool for_summary = false;           ///< It asks for a summary of the history, and not for the step's reply.

  static constexpr auto fields() {
    using T = RequestSent;
    return std::tuple{schema::required("step", &T::step),         schema::required("model", &T::model),
                      schema::required("api_url", &T::api_url),   schema::optional("temperature", &T::temperature),
                      schema::required("reserved", &T::reserved), schema::optional("opening", &T::prefill),
                      schema::optional("dropped", &T::dropped),   schema::optional("for_summary", &T::for_summary)};
  }
};

struct ReplyReceived {
  static constexpr std::string_view kName = "reply_received";
  int64_t step = 0;
  std::string text;  ///< With any native calls written out after it.
  std::string reasoning;
  bool truncated = false;  ///< The output cap ended it.
  bool closed = false;     ///< We ended it, because it had run away.
  Usage usage;
  double seconds = 0;
  Json items;  ///< With native actions, the reply as it came: see `write_reply_items`. Otherwise null.

  static constexpr auto fields() {
    using T = ReplyReceived;
    return std::tuple{schema::required("step", &T::step),           schema::required("text", &T::text),
                      schema::required("reasoning", &T::reasoning), schema::required("truncated", &T::truncated),
                      schema::required("closed", &T::closed),       schema::required("usage", &T::usage),
                      schema::required("seconds", &T::seconds),     schema::optional("items", &T::items)};
  }
};

/// The reply that has just come was a sample whose answer fails. It does not run, and the step asks for another.
struct SampleRejected {
  static constexpr std::string_view kName = "sample_rejected";
  int64_t step = 0;
  Verdict verdict;

  static constexpr auto fields() {
    return std::tuple{schema::required("step", &SampleRejected::step),
                      schema::required("verdict", &SampleRejected::verdict)};
  }
};

struct RequestFailed {
  static constexpr std::string_view kName = "request_failed";
  int64_t step = 0;
  std::string error;
  Advice advice = Advice::stop;
  double wait_seconds = 0;
  Usage usage;
  double seconds = 0;
  std::string text;           ///< What had arrived of the reply. It is never run.
  double silent_seconds = 0;  ///< The part of `seconds` after the last output, or reasoning, came.

  static constexpr auto fields() {
    using T = RequestFailed;
    return std::tuple{schema::required("step", &T::step),     schema::required("error", &T::error),
                      schema::required("advice", &T::advice), schema::required("wait_seconds", &T::wait_seconds),
                      schema::required("usage", &T::usage),   schema::required("seconds", &T::seconds),
                      schema::optional("text", &T::text),     schema::optional("silent_seconds", &T::silent_seconds)};
  }
};

struct CodeStarted {
  static constexpr std::string_view kName = "code_started";
  int64_t step = 0;
  std::string thought;  ///< The reply's prose before its code.
  std::string code;
  std::vector<std::string> repairs;  ///< What it took to get the code out of the reply.

  static constexpr auto fields() {
    using T = CodeStarted;
    return std::tuple{schema::required("step", &T::step), schema::required("thought", &T::thought),
                      schema::required("code", &T::code), schema::required("repairs", &T::repairs)};
  }
};

/// A call by the code that is running.
struct ToolCalled {
  static constexpr std::string_view kName = "tool_called";
  std::string name;
  /// As the jail sent them: the text of a JSON object, unless it misbehaved. Long ones are cut, and end in a digest.
  std::string arguments;

  static constexpr auto fields() {
    return std::tuple{schema::required("name", &ToolCalled::name),
                      schema::required("arguments", &ToolCalled::arguments)};
  }
};

struct ToolReturned {
  static constexpr std::string_view kName = "tool_returned";
  std::string text;  ///< As it is shown.
  bool is_error = false;
  double seconds = 0;
  std::string values;  ///< The whole text and the fields, as the text of a JSON object, if they are small.
  std::string file;    ///< Where they are otherwise, relative to the run's folder.

  static constexpr auto fields() {
    using T = ToolReturned;
    return std::tuple{schema::required("text", &T::text), schema::required("is_error", &T::is_error),
                      schema::required("seconds", &T::seconds), schema::optional("values", &T::values),
                      schema::optional("file", &T::file)};
  }
};

/// The step that is running has changed the workspace. The patch so far is in a file, since it may be any bytes.
struct PatchSaved {
  static constexpr std::string_view kName = "patch_saved";
  std::string file;  ///< Relative to the run's folder.

  static constexpr auto fields() { return std::tuple{schema::required("file", &PatchSaved::file)}; }
};

struct CodeFinished {
  static constexpr std::string_view kName = "code_finished";
  int64_t step = 0;
  StepEnd end = StepEnd::completed;
  std::string output;
  std::optional<Answer> answer;
  double seconds = 0;
  std::optional<std::string> gave_up;
  std::vector<item::ImageFile> images;
  std::vector<std::string> images_left_out;  ///< Why, for each image that no model could be shown.

  [[nodiscard]] Execution execution() const { return {end, output, answer, gave_up}; }

  static constexpr auto fields() {
    using T = CodeFinished;
    return std::tuple{
        schema::required("step", &T::step),       schema::required("end", &T::end),
        schema::required("output", &T::output),   schema::optional("answer", &T::answer),
        schema::required("seconds", &T::seconds), schema::optional("gave_up", &T::gave_up),
        schema::optional("images", &T::images),   schema::optional("images_left_out", &T::images_left_out)};
  }
};

/// In place of `CodeFinished`: the run's deadline or an interruption came while the code ran.
struct CodeCut {
  static constexpr std::string_view kName = "code_cut";
  int64_t step = 0;
  std::string output;  ///< What it had printed.
  double seconds = 0;

  static constexpr auto fields() {
    return std::tuple{schema::required("step", &CodeCut::step), schema::required("output", &CodeCut::output),
                      schema::required("seconds", &CodeCut::seconds)};
  }
};

/// The next of a reply's native calls has its result. If it had code to run, that code's events came just before.
struct CallFinished {
  static constexpr std::string_view kName = "call_finished";
  int64_t step = 0;
  std::string result;  ///< For the model: the code's output and the verdict's feedback, or why nothing ran.
  std::optional<Verdict> verdict;

  static constexpr auto fields() {
    using T = CallFinished;
    return std::tuple{schema::required("step", &T::step), schema::required("result", &T::result),
                      schema::optional("verdict", &T::verdict)};
  }
};

struct StepFinished {
  static constexpr std::string_view kName = "step_finished";
  int64_t step = 0;
  std::optional<Verdict> verdict;
  std::vector<std::string> notes;  ///< What the loop itself tells the model.
  std::string observation;         ///< For the model: the code's output, the verdict's feedback and the notes.

  static constexpr auto fields() {
    using T = StepFinished;
    return std::tuple{schema::required("step", &T::step), schema::optional("verdict", &T::verdict),
                      schema::required("notes", &T::notes), schema::required("observation", &T::observation)};
  }
};

/// Old steps were shortened or dropped, to fit the window or the budget.
struct HistoryShrunk {
  static constexpr std::string_view kName = "history_shrunk";
  int64_t bytes_before = 0;
  int64_t bytes_after = 0;
  int64_t blanked_steps = 0;  ///< If not 0, all that happened is that so many of the oldest steps lost their outputs.

  static constexpr auto fields() {
    return std::tuple{schema::required("bytes_before", &HistoryShrunk::bytes_before),
                      schema::required("bytes_after", &HistoryShrunk::bytes_after),
                      schema::optional("blanked_steps", &HistoryShrunk::blanked_steps).between(0, 1e9)};
  }
};

/// In place of `ReplyReceived`, for a request for a summary. The step's own request is still to come.
struct HistorySummarised {
  static constexpr std::string_view kName = "history_summarised";
  int64_t step = 0;
  std::string summary;                 ///< Empty if the model gave none. The conversation then stays as it is.
  std::vector<std::string> variables;  ///< Their names, which the model is told with the summary.
  int64_t replaced_steps = 0;          ///< It replaces so many of the oldest steps, and any earlier summary.
  Usage usage;
  double seconds = 0;

  static constexpr auto fields() {
    using T = HistorySummarised;
    return std::tuple{schema::required("step", &T::step),
                      schema::required("summary", &T::summary),
                      schema::required("variables", &T::variables),
                      schema::required("replaced_steps", &T::replaced_steps).between(0, 1e9),
                      schema::required("usage", &T::usage),
                      schema::required("seconds", &T::seconds)};
  }
};

/// A run that began with native actions goes on in text, for a model that takes no tools. It never changes back.
struct SwitchedToText {
  static constexpr std::string_view kName = "switched_to_text";
  std::string instructions;  ///< Added to the system prompt.

  static constexpr auto fields() { return std::tuple{schema::required("instructions", &SwitchedToText::instructions)}; }
};

/// The conversation and the interpreter start again. Budgets and step numbers go on.
struct FreshStart {
  static constexpr std::string_view kName = "fresh_attempt";
  int64_t start = 0;  ///< From 2. Stored files call it "attempt", though it has nothing to do with --attempts.
  std::string reason;

  static constexpr auto fields() {
    return std::tuple{schema::required("attempt", &FreshStart::start), schema::required("reason", &FreshStart::reason)};
  }
};

/// A turn has ended, and its report is about to be written.
struct RunFinished {
  static constexpr std::string_view kName = "run_finished";
  Outcome outcome;
  double seconds = 0;           ///< On the budget's clock.
  Json details;                 ///< The task's own members of the report.
  std::optional<TurnEnd> turn;  ///< Set in a conversation.
  /// Set if the turn left earlier changes as they were. It is their outcome, and the report has it in place of the
  /// turn's.
  std::optional<Outcome> standing;

  static constexpr auto fields() {
    using T = RunFinished;
    return std::tuple{schema::required("outcome", &T::outcome), schema::required("seconds", &T::seconds),
                      schema::optional("details", &T::details), schema::optional("turn", &T::turn),
                      schema::optional("standing", &T::standing)};
  }
};

}  // namespace smith::event

namespace smith {

using Event =
    std::variant<event::RunStarted, event::ProblemPosed, event::Warning, event::RequestSent, event::ReplyReceived,
                 event::RequestFailed, event::CodeStarted, event::ToolCalled, event::ToolReturned, event::PatchSaved,
                 event::CodeFinished, event::StepFinished, event::HistoryShrunk, event::FreshStart, event::RunFinished,
                 event::RunResumed, event::CodeCut, event::UserMessage, event::CallFinished, event::SwitchedToText,
                 event::HistorySummarised, event::ApprovalAsked, event::ApprovalAnswered, event::TurnUndone,
                 event::StepUndone, event::PatchApplied, event::TreeChanged, event::SettingsChanged,
                 event::CheckStarted, event::CheckFinished, event::ResultChanged, event::AttemptsStarted,
                 event::AttemptChosen, event::SampleRejected>;

/// Gets a run's events, in order. One thread uses it.
class EventSink {
 public:
  virtual ~EventSink() = default;

  /// After an error, what the event announces must not be done.
  virtual Result<> record(const Event& event) = 0;
  /// A piece of the reply that is arriving. It is only for show: `ReplyReceived` has the whole.
  virtual void stream(std::string_view /*text*/) {}
  /// The same for its reasoning.
  virtual void stream_reasoning(std::string_view /*text*/) {}
};

}  // namespace smith
