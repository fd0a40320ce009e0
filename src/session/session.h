#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "protocol/operation.h"
#include "session/approvals/approvals.h"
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
  bool can_ask = false;        ///< Someone answers `event::ApprovalAsked`.
  int64_t attempt_number = 1;  ///< Which of a run's attempts it is.
  /// The user's folder, by which the run is found again. By default that of this process.
  fs::path working_folder;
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
  Json details;                                ///< See `TaskEnvironment::details`.
  bool has_journal = true;                     ///< False if not even its first line could be written.
  std::optional<event::TurnEnd> turn;          ///< Set in a conversation.
  std::optional<event::AttemptChosen> choice;  ///< Set if the turn was made by several attempts.
};

/// A conversation with a model about one task. It takes operations and gives events, a step at a time.
///
/// Unless `is_conversation`, its first turn is the task itself. Each `SendMessage` between turns begins another.
/// However a turn ends, its report is written. One thread calls `step`, and only that thread touches the environment.
/// Any thread may call `submit`.
class Session {
 public:
  /// Opens the run's folder, and starts nothing yet. `observer` must outlive the session. `until` ends every turn, as
  /// the end of the process does. A `setup` that failed through no fault of the user's ends the first turn.
  static Result<std::unique_ptr<Session>> open(Task task, Result<sandbox::Setup> setup, SessionOptions options,
                                               Observer& observer, Deadline until);

  /// A conversation in which nothing was said leaves no run behind.
  ~Session();

  void submit(Operation operation);

  /// Opens the model and the environment ahead of the first message, or rebuilds those of a resumed conversation.
  /// A turn that a kill cut short ends here, as interrupted. After an error it may be called again.
  Result<> prepare();

  /// Makes one step of the current turn. Between turns it does the next operation that is waiting. Gives false if there
  /// was nothing to do. The first step prepares the task, or rebuilds the environment of a resumed run.
  ///
  /// An error is an operation that cannot be done, after which a conversation goes on. Or it is bad input that was
  /// found before anything was spent, or a run that cannot be taken up again. The folder then stays as it was.
  Result<bool> step();
  /// Makes steps until the current turn has ended, and any that waiting messages begin.
  Result<TurnResult> finish_turn();

  [[nodiscard]] const agent::SessionState& state() const { return recorder_.state(); }
  [[nodiscard]] const fs::path& folder() const { return recorder_.folder(); }
  /// Nothing while a turn is running.
  [[nodiscard]] const std::optional<TurnResult>& last_turn() const { return last_turn_; }

 private:
  Session(Task task, Result<sandbox::Setup> setup, SessionOptions options, Recorder recorder, Deadline until);

  /// Takes the next operation that is waiting, if there is one, and gives it a cancellation of its own.
  std::optional<Operation> next_operation();
  /// Takes it only if it is a message, so that operations keep their order.
  std::optional<operation::SendMessage> next_message();
  bool has_waiting_operation();
  /// That of the current turn or operation, without the time budget.
  Deadline renewed_deadline();
  Result<> advance_turn();

  // These are in undo/operations.cpp, and are for a conversation.
  /// A checkpoint, and the `tree_mark` of its time.
  struct Moment {
    Checkpoints::Id id = 0;
    int64_t tree_mark = 0;
  };
  struct WentBack {
    bool stopped_commands = false;
    std::vector<std::string> differences;  ///< A sentence for each thing that is not exactly as it was.
  };
  Result<> perform(const operation::Undo& undo);
  /// Call it just before the message that begins a turn is recorded.
  void keep_turn_start();
  /// Takes back the code of the unfinished step. Gives what the model should know of that.
  Result<std::string> undo_step();
  /// Puts the files back as they were when this turn began. Its messages and variables stay.
  Result<> drop_turn_changes();
  [[nodiscard]] std::optional<Moment> start_of_last_turn() const;
  [[nodiscard]] bool has_files_of(const std::optional<Moment>& moment) const;
  /// Nothing if the checkpoint `start` has all that the files must go back to.
  Result<std::optional<Reversal>> plan_undo(const std::optional<Moment>& start, TurnPatches& patches);
  /// Brings the environment to where it is once `undoing` is recorded: by the checkpoint, or else by a rebuild.
  /// Without a `reversal`, the base has not moved since the start of `patches`, and their end is now.
  Result<WentBack> go_back(const std::optional<Moment>& to, const TurnPatches& patches,
                           std::optional<Reversal> reversal, const Event& undoing);

  // These are in tree/operations.cpp. For a task that is not on the user's own tree, the last five do nothing.
  Result<> perform(const operation::Apply& apply);
  Result<> perform(const operation::Commit& commit);
  /// Takes in the user's edits, and refuses if they conflict. `done` is for the error: "nothing was applied".
  Result<UserTree*> tree_to_write(std::string_view done);
  Result<> ask_about_host_effects(const workspace::Edit& edit, event::PatchApplied& applied);
  Result<> write_to_tree(const workspace::Edit& edit, event::PatchApplied& applied);
  Result<> record_applied(const event::PatchApplied& applied);
  /// Merges what the user has done in their tree into the workspace, between turns. Gives the files in conflict.
  Result<std::vector<std::string>> take_in_edits(UserTree::OnConflict on_conflict = UserTree::OnConflict::keep_both,
                                                 const std::function<Result<>()>& before_moving = {});
  /// To keep with a checkpoint of the workspace, for `finish_reversal`.
  [[nodiscard]] int64_t tree_mark() const;
  /// Works out the files without those of `turn`, and changes nothing.
  Result<Reversal> plan_reversal(const TurnPatches& turn);
  /// Writes them, and the user's edits since `mark`, to a workspace that has gone back. It saves the patch.
  Result<> finish_reversal(const Reversal& reversal, int64_t mark);
  /// After that, takes the turn out of the user's tree too.
  Result<> apply_reversal(const Reversal& reversal);

  Result<> perform(const operation::Compact& compact);
  Result<> perform(const operation::SetPlanMode& mode);
  Result<> perform(const operation::SetCheck& check);
  Result<> perform(const operation::SetModel& model);

  // These are in turns/turn.cpp.
  Result<> perform(const operation::SendMessage& message);
  Result<> begin_turn(const operation::SendMessage& message);
  Result<> record_message(const operation::SendMessage& message, bool steers);
  Result<> take_steering();
  /// Gives the outcome if the turn is over.
  std::optional<Outcome> step_of_turn();
  /// Finishes a step that has its reply and was cut short, if there is one, and tells the model `why`.
  Result<> close_cut_step(const std::string& why);
  /// If a ceiling caused `outcome`, asks the user to raise it. Gives whether the work can go on.
  Result<bool> offer_to_raise(const Outcome& outcome);
  void end_turn(Outcome outcome);
  void warn_once(const Json& warning);
  /// If the turn ended with a plan that the user accepts, leaves plan mode and has the next turn begin.
  Result<> offer_plan();
  Result<> end_killed_turn();

  // These are in turns/judging.cpp, and are for a conversation.
  /// Does nothing if the check has run on the tree as it is.
  Result<> run_first_check(const Deadline& deadline);
  [[nodiscard]] bool has_changes_to_judge(const std::string& code) const;
  /// Stands in for the task's verifier, which it asks only if files have changed.
  Result<std::optional<Verdict>> review_in_conversation(const std::string& code, const Execution& execution,
                                                        const Deadline& deadline);
  Result<Verdict> judge_changes(const std::string& code, const Execution& execution, const Deadline& deadline);
  /// For a user who asks. The check's first run has been made.
  Result<event::CheckFinished> check_changes(const Deadline& deadline);
  /// What is known of the saved patch.
  agent::Judgement standing_result();
  /// Between turns, once the patch is saved: makes the reports and the check's state those of that patch.
  Result<> refresh_result();
  Result<> rewrite_reports();

  // These are in approvals/check_walls.cpp, and are for a conversation.
  /// Asks once about each wall that the check has hit. A yes sets `needs_new_environment_`.
  Result<> ask_about_walls();
  /// Makes a new one, as a resume does. A step that had not finished runs again.
  Result<> replace_environment();

  void save_files(event::RunFinished& finished);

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
  bool needs_new_environment_ = false;
  bool is_in_turn_ = false;
  bool is_follow_up_ = false;  ///< A stored run is taken up for a new message.
  struct {
    std::string start_patch;
    std::optional<std::string> failed_patch;  ///< The last that the check rejected.
  } turn_;
  std::map<size_t, Moment> turn_starts_;  ///< By the turn's place in `SessionState::turns`.
  std::set<std::string> told_warnings_;
  std::optional<TurnResult> last_turn_;
  std::vector<SavedFile> saved_files_;  ///< What this run has put in its --out-dir so far.

  Deadline until_;
  Deadline deadline_;             ///< Of the current turn. It includes the time budget once the clock runs.
  std::mutex mutex_;              ///< For the next four.
  bool is_busy_ = true;           ///< A turn or an operation has begun, and has not ended.
  bool interrupts_next_ = false;  ///< An interruption came while a message still waited for its turn.
  Cancellation interruption_;
  std::deque<Operation> waiting_;
};

}  // namespace smith::session
