// How a session takes back a turn, a step that was cut short, or the changes of a turn in plan mode.

#include <algorithm>
#include <set>
#include <utility>

#include "base/first_few.h"
#include "base/text.h"
#include "session/rebuild.h"
#include "session/session.h"
#include "session/stored_run.h"
#include "session/task_note.h"
#include "session/turns/turn_end.h"
#include "session/undo/outside_effects.h"

namespace smith::session {
namespace {

/// Going back is never interrupted, because half of it would leave the files and the variables at odds.
constexpr Seconds kGoingBackTime{600};
constexpr const char* kCommandsStopped = "Commands that were still running in the background were stopped.";

bool has_run_code_since(int64_t first_step, const agent::SessionState& state) {
  const std::vector<const agent::CodeRun*> runs = finished_code(state);
  return !runs.empty() && runs.back()->step >= first_step;
}

/// A reversal keeps each pending file that the turn's steps did not change. But a command in the background may have
/// changed one since, so a file that the user has not touched goes back to what it was at the start.
void drop_later_writes(Reversal& reversal, const workspace::diff::Files& at_start, const std::set<std::string>& users) {
  std::erase_if(reversal.files, [&](const auto& file) {
    return !at_start.contains(file.first) && !users.contains(file.first) && !contains(file.first, kConflictSuffix);
  });
  for (auto& [path, version] : reversal.files) {
    if (at_start.contains(path) && !users.contains(path)) version = at_start.at(path);
  }
}

}  // namespace

void Session::keep_turn_start() {
  Checkpoints* checkpoints = environment_->checkpoints();
  if (checkpoints == nullptr) return;
  interpreter_->forget_step_start();
  const size_t turn = state().turns.size();
  std::erase_if(turn_starts_, [&](const auto& kept) {
    const bool is_dropped = kept.first >= turn || kept.first + kKeptTurns <= turn;
    if (is_dropped) checkpoints->drop(kept.second.id);
    return is_dropped;
  });
  turn_starts_[turn] = {checkpoints->keep(until_.within(kGoingBackTime)), tree_mark()};
}

std::optional<Session::Moment> Session::start_of_last_turn() const {
  const auto kept = turn_starts_.find(state().turns.size() - 1);
  return kept == turn_starts_.end() ? std::nullopt : std::optional(kept->second);
}

bool Session::has_files_of(const std::optional<Moment>& moment) const {
  return moment && environment_->checkpoints()->why_no_files(moment->id).empty();
}

Result<Session::WentBack> Session::go_back(const std::optional<Moment>& to, const TurnPatches& patches,
                                           std::optional<Reversal> reversal, const Event& undoing) {
  const Deadline deadline = Deadline::after(kGoingBackTime);
  const Deadline of_operation = std::exchange(deadline_, deadline);
  Checkpoints& checkpoints = *environment_->checkpoints();
  const bool has_files = has_files_of(to);
  Result<WentBack> went = [&]() -> Result<WentBack> {
    WentBack back;
    back.stopped_commands = SMITH_TRY(environment_->task().stop_commands(deadline));
    const bool has_variables =
        to && checkpoints.restore_variables(to->id) && checkpoints.restore_scratch_files(to->id, deadline);
    if (!reversal && !(has_files && has_variables)) {
      SMITH_TRY(interpreter_->save(deadline));
      reversal = SMITH_TRY(plan_reversal({patches.first_step, patches.start_file, state().patch_file}));
    }
    int64_t mark = has_files ? to->tree_mark : 0;
    if (!has_variables) {
      StoredRun run = SMITH_TRY(StoredRun::read(folder()));
      run.state.apply(undoing);
      SMITH_TRY(checkpoints.start_afresh(deadline));
      const std::string unlike = SMITH_TRY(rebuild(run.state, *environment_, until_));
      back.differences.emplace_back("The variables were rebuilt by running the earlier steps again.");
      if (!unlike.empty()) back.differences.emplace_back(trim(unlike));
      if (!has_files && interpreter_->has_workspace())
        back.differences.emplace_back("Ignored files that commands wrote, such as build products, are gone.");
    } else if (!has_files) {
      mark = tree_mark();
      back.differences.push_back(fmt::format("Ignored files and .git stay as they are, for want of a checkpoint: {}.",
                                             checkpoints.why_no_files(to->id)));
    }
    const Deadline of_files = Deadline::after(kGoingBackTime);
    if (has_files) SMITH_TRY(checkpoints.restore_files(to->id, of_files));
    SMITH_TRY(reversal ? finish_reversal(*reversal, mark) : interpreter_->save(of_files));
    return back;
  }();
  deadline_ = of_operation;
  if (to) checkpoints.drop(to->id);
  if (!went) {
    // The environment is no longer what the journal says, so the next operation makes a new one, as a resume does.
    is_ready_ = false;
    options_.resume = true;
  }
  return went;
}

Result<std::string> Session::undo_step() {
  const agent::Step& step = *state().unfinished_step();
  if (environment_->checkpoints() == nullptr || step.code().empty()) return std::string();
  const std::optional<PatchSaver::StepStart> start = interpreter_->take_step_start(step.number());
  // After a restart, only the code that had finished has been run again.
  if (!start && step.unfinished_run() == nullptr) return std::string();
  const event::StepUndone undone{step.number(), start ? 0 : std::ssize(step.runs) - 1};
  std::vector<std::string> sentences{undone.first_call == 0 ? "It was undone, with its changes to files and variables."
                                                            : "Its last call was undone."};
  if (start) {
    const TurnPatches patches{step.number(), start->patch_file};
    const WentBack back = SMITH_TRY(go_back(Moment{start->id, tree_mark()}, patches, std::nullopt, undone));
    if (back.stopped_commands) sentences.emplace_back(kCommandsStopped);
    std::ranges::copy(back.differences, std::back_inserter(sentences));
    // The user hears what the model does.
    for (size_t at = 1; at < sentences.size(); ++at) SMITH_TRY(recorder_.record(event::Warning{sentences[at]}));
  }
  SMITH_TRY(recorder_.record(undone));
  return join(sentences, " ");
}

Result<> Session::drop_turn_changes() {
  const Deadline deadline = Deadline::after(kGoingBackTime);
  const std::optional<Moment> start = start_of_last_turn();
  if (has_run_code_since(state().current_turn.first_step, state())) {
    const bool has_stopped = SMITH_TRY(environment_->task().stop_commands(deadline));
    if (has_stopped) SMITH_TRY(recorder_.record(event::Warning{kCommandsStopped}));
    if (start) environment_->checkpoints()->restore_scratch_files(start->id, deadline);
  }
  SMITH_TRY(has_files_of(start) ? environment_->checkpoints()->restore_files(start->id, deadline)
                                : environment_->task().restore(turn_.start_patch, deadline));
  return interpreter_->save(deadline);
}

Result<std::optional<Reversal>> Session::plan_undo(const std::optional<Moment>& start, TurnPatches& patches) {
  if (environment_->user_tree() == nullptr) return std::nullopt;
  // What a command in the background has written since belongs to the turn too, unless the base has moved meanwhile.
  bool may_extend = state().patch_file == patches.end_file;
  const auto extend_turn = [&]() -> Result<> {
    if (!std::exchange(may_extend, false)) return {};
    SMITH_TRY(interpreter_->save(deadline_));
    patches.end_file = state().patch_file;
    return {};
  };
  SMITH_TRY(take_in_edits(UserTree::OnConflict::keep_both, extend_turn));
  // If nothing has passed between the workspace and the user's tree since, the checkpoint alone is right.
  if (has_files_of(start) && start->tree_mark == tree_mark()) return std::nullopt;
  SMITH_TRY(extend_turn());
  Reversal reversal = SMITH_TRY(plan_reversal(patches));
  if (has_files_of(start)) {
    const workspace::Updates& base = environment_->task().tree_access()->project->updates();
    const std::string patch = SMITH_TRY(read_saved_patch(folder(), patches.start_file));
    const workspace::Edit at_start = SMITH_TRY(environment_->user_tree()->bases().edit_of(patch, deadline_));
    drop_later_writes(reversal, at_start.after, base.paths_since(start->tree_mark));
  }
  return reversal;
}

Result<> Session::perform(const operation::Undo& /*undo*/) {
  SMITH_TRY(prepare());
  if (state().turns.empty() || environment_->checkpoints() == nullptr)
    return fail(Cause::input, "there is no turn to undo");
  SMITH_TRY(close_cut_step("This step was cut short."));
  const agent::StandingTurn& turn = state().turns.back();
  event::TurnUndone undone{.message = turn.message};
  TurnPatches patches{turn.start.first_step, turn.start.patch_file, turn.end_patch_file};
  const bool has_run_code = has_run_code_since(patches.first_step, state());
  undone.outside_effects = outside_effects(state(), *environment_, has_run_code);
  if (!has_run_code) {
    SMITH_TRY(recorder_.record(undone));
    return refresh_result();
  }

  const std::optional<Moment> start = start_of_last_turn();
  const std::optional<Reversal> reversal = SMITH_TRY(plan_undo(start, patches));
  const bool was_applied = reversal && !reversal->applied.empty();
  bool may_write_tree = false;
  if (was_applied) {
    const ApprovalRequest request{.kind = ApprovalRequest::Kind::undo_applied,
                                  .question = "This turn was applied. Take it out of your tree too?",
                                  .detail = fmt::format("That changes {}.", first_few(reversal->applied))};
    may_write_tree = SMITH_TRY(approvals_.ask(request, deadline_));
    SMITH_TRY(deadline_.check());
  }

  const std::string patch = recorder_.saved_patch();
  interpreter_->forget_step_start();
  const WentBack back = SMITH_TRY(go_back(start, patches, reversal, undone).context("the turn was not undone"));
  undone.files = reversal ? reversal->changed : files_that_differ(patch, recorder_.saved_patch());
  undone.differences = back.differences;
  if (back.stopped_commands) undone.differences.emplace_back(kCommandsStopped);
  if (!undone.differences.empty()) undone.note = "The user has undone a later turn. " + join(undone.differences, " ");
  if (reversal && !reversal->kept.empty()) {
    const std::string files = first_few(reversal->kept);
    undone.differences.push_back(
        fmt::format("Left as it is, because you have since edited the turn's lines: {}", files));
    undone.note = agent::stacked(undone.note, fmt::format("An undone turn's changes are still in {}.", files));
  }
  if (was_applied && !may_write_tree)
    undone.differences.emplace_back("Your tree still has the turn's changes. /apply takes them out.");
  SMITH_TRY(recorder_.record(undone));

  environment_->task().forget_notes();
  for (const agent::CodeRun* run : finished_code(state()))
    environment_->task().recall_note(task_note_in(run->execution().output));
  if (!may_write_tree) return refresh_result();
  const Result<> written = apply_reversal(*reversal).context("your tree still has the turn's changes");
  if (!written) SMITH_TRY(refresh_result());
  return written;
}

}  // namespace smith::session
