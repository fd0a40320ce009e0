#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "protocol/operation.h"
#include "session/approvals.h"
#include "session/image_folder.h"
#include "session/out_dir.h"
#include "session/patch_saver.h"

namespace smith::session {

struct SessionOptions {
  Limits limits;  ///< For the whole session, with what it has spent.
  Destination destination;
  std::vector<mcp::OutsideServer> servers;
  /// Called once the run's folder exists and before its clock starts, so it may download.
  std::function<Result<ChosenModel>()> open_model;
  /// Goes on with the run that `destination.folder` holds, however it stopped, or begins one if it holds none. The task
  /// must be the same, and a run that another process is writing is refused. If the run had ended with a result, and
  /// gets neither other limits nor other settings, only its report is written again.
  bool resume = false;
  Json settings;  ///< For the journal: what `smith resume` needs to reach the model and the tools again. No secret.
  /// The interpreter's walls, if they are known and have been warned of. It then starts only when code needs it.
  std::optional<jail::Walls> walls;
  /// There is a user. The task has no goal, and every turn begins with a `SendMessage`, the first too.
  bool is_conversation = false;
  bool can_ask = false;  ///< Someone answers `event::ApprovalAsked`.
};

/// How a turn ended, and where its files are.
struct TurnResult {
  Outcome outcome;
  // These four are of the whole session so far.
  double seconds = 0;
  int64_t steps = 0;
  Usage usage;
  Limits limits;
  fs::path folder;
  Result<fs::path> report;  ///< The outcome stands even if this could not be written.
  std::optional<fs::path> patch;
  Json details;             ///< See `TaskEnvironment::details`.
  bool has_journal = true;  ///< False if not even its first line could be written.
};

/// A conversation with a model about one task. It takes operations and gives events, a step at a time.
///
/// Its first turn is the task itself, and each `SendMessage` begins another. However a turn ends, its report is
/// written. One thread calls `step`, and only that thread touches the environment. Any thread may call `submit`.
class Session {
 public:
  /// Opens the run's folder, and starts nothing yet. `observer` must outlive the session. `until` ends every turn, as
  /// the end of the process does. A `setup` that failed through no fault of the user's ends the first turn.
  static Result<std::unique_ptr<Session>> open(Task task, Result<sandbox::Setup> setup, SessionOptions options,
                                               Observer& observer, Deadline until);

  void submit(Operation operation);

  /// Opens the model and the environment ahead of the first message, or rebuilds those of a resumed conversation.
  Result<> prepare();

  /// Makes one step of the current turn. Between turns it does the next operation that is waiting. Gives false if there
  /// was nothing to do. The first step prepares the task, or rebuilds the environment of a resumed run.
  ///
  /// An error is an operation that cannot be done, after which a conversation goes on. Or it is bad input that was
  /// found before anything was spent, or a run that cannot be taken up again. The folder then stays as it was.
  Result<bool> step();
  /// Makes steps until the current turn has ended.
  Result<TurnResult> finish_turn();

  [[nodiscard]] const agent::SessionState& state() const { return recorder_.state(); }
  [[nodiscard]] const fs::path& folder() const { return recorder_.folder(); }
  /// Nothing while a turn is running.
  [[nodiscard]] const std::optional<TurnResult>& last_turn() const { return last_turn_; }

 private:
  Session(Task task, Result<sandbox::Setup> setup, SessionOptions options, Recorder recorder, Deadline until);

  /// Takes the next operation that is waiting, if there is one, and gives it a cancellation of its own.
  std::optional<Operation> next_operation();
  Result<> perform(const operation::Undo& undo);

  Result<> perform(const operation::Apply& apply);
  Result<> perform(const operation::Commit& commit);

  Result<> perform(const operation::Compact& compact);
  Result<> perform(const operation::SetPlanMode& mode);
  Result<> perform(const operation::SetCheck& check);
  Result<> perform(const operation::SetModel& model);

  Result<> record_message(std::string text);
  void end_turn(Outcome outcome);
  void save_files(event::RunFinished& finished);
  void note_result(Result<fs::path> report, event::RunFinished finished);

  // These are in start.cpp. Each gives an outcome if the turn ends before its first step.
  Result<std::optional<Outcome>> start();
  Result<std::optional<Outcome>> resume();
  Result<std::optional<Outcome>> pose();
  Result<> open_environment();
  Result<> warn_of_environment();
  [[nodiscard]] std::optional<Outcome> ended_by(const Error& error) const;
  void start_clock();

  Task task_;
  Result<sandbox::Setup> setup_;
  SessionOptions options_;
  Recorder recorder_;
  TaskClock clock_;  ///< If there is someone to ask, `until_` goes by it.
  Approvals approvals_;
  FullDiskWatch disk_{recorder_};
  ImageFolder images_{recorder_.folder()};
  std::unique_ptr<Model> model_;
  Json sampling_;
  jail::Walls walls_;
  Tactics tactics_;
  std::unique_ptr<Environment> environment_;
  std::optional<PatchSaver> interpreter_;
  bool is_ready_ = false;  ///< The problem has been posed to this environment.
  std::optional<TurnResult> last_turn_;
  std::vector<SavedFile> saved_files_;  ///< What this run has put in its --out-dir so far.

  Deadline until_;
  Deadline deadline_;  ///< Of the current turn. It includes the time budget once the clock runs.
  std::mutex mutex_;   ///< For the next two.
  Cancellation interruption_;
  std::deque<Operation> waiting_;
};

}  // namespace smith::session
