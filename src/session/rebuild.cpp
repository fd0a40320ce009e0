#include "session/rebuild.h"

#include <algorithm>
#include <utility>

#include "base/first_few.h"
#include "base/text.h"
#include "session/mask_volatile.h"
#include "session/stored_run.h"
#include "session/task_note.h"
#include "session/undo/plan_turns.h"

namespace smith::session {
namespace {

/// Gives whether the code did as before.
Result<bool> repeat_code(const agent::CodeRun& run, Environment& environment, const Deadline& deadline) {
  environment.tools().begin_replay(run.tools);
  const Result<Execution> again = environment.python().run(run.code->code, deadline);
  const bool same_calls = environment.tools().end_replay();
  if (!again) return fail(again.error());
  const Execution before = run.execution();
  return same_calls && again->end == before.end &&
         alike(without_task_note(again->output), without_task_note(before.output));
}

/// Gives whether each install that had succeeded does so again.
Result<bool> repeat_installs(const agent::CodeRun& run, Environment& environment, const Deadline& deadline) {
  bool has_run = false;
  bool is_same = true;
  for (const auto& [call, result] : run.tools) {
    if (call.name != "install" || !result || result->is_error) continue;
    // The user said no to this command. A later yes to its host was for another.
    const bool had_succeeded = result->text.ends_with("[exit code 0]");
    const bool was_refused = environment.follows_edits() && contains(result->text, "[the user has not allowed ");
    const bool succeeded = !was_refused && SMITH_TRY(environment.task().repeat_install(call.arguments, deadline));
    is_same = is_same && (succeeded || !had_succeeded);
    has_run = has_run || !was_refused;
  }
  // The patch already holds what they did to the project's files.
  if (has_run) SMITH_TRY(environment.restore_saved(run.patch_file, deadline));
  return is_same;
}

}  // namespace

Result<std::string> check_tree(const fs::path& folder, const agent::SessionState& state, Environment& environment,
                               const Deadline& deadline) {
  if (state.posed.base.empty()) return std::string();
  const std::string patch = SMITH_TRY(read_saved_patch(folder, state.settled_patch_file));
  if (!environment.follows_edits()) return environment.task().check_base(state.posed.base, patch, deadline);

  UserTree& tree = *environment.user_tree();
  const Json& reported = member(member(state.ending().details, "repository"), "files");
  if (const auto files = schema::read<std::vector<workspace::diff::ChangedFile>>(reported)) tree.adopt(patch, *files);
  SMITH_TRY(tree.rewind_to(state.settled_patch_file, deadline));
  std::string news = SMITH_TRY(environment.task().check_base(state.posed.base, patch, deadline));
  // The files are then named one by one, as they are taken in.
  return tree.has_stamps() ? "" : news;
}

Result<std::string> rebuild(const agent::SessionState& state, Environment& environment, const Deadline& until) {
  const std::vector<const agent::CodeRun*> runs = finished_code(state);
  // What ran before the interpreter was last lost has left no variable.
  auto losses_ahead =
      std::ranges::count(runs, StepEnd::lost, [](const agent::CodeRun* run) { return run->execution().end; });

  const auto step_deadline = [&] { return until.within(Seconds(std::max(state.started.limits.seconds, 120.0))); };
  if (environment.follows_edits()) SMITH_TRY(environment.user_tree()->rewind_to("", step_deadline()));
  const TaskApprover::Unattended unattended(environment.task_approver());
  std::optional<int64_t> uninstalled;
  std::vector<std::string> unlike;
  PlanTurns plans(state, environment);
  std::string restored_file;
  for (const agent::CodeRun* run : runs) {
    // The step once fitted into the budget together with all the others.
    const Deadline deadline = step_deadline();
    // Between turns, the user may have applied the changes or edited the files.
    const agent::Turn* begun = SMITH_TRY(plans.leave_for(run, deadline));
    if (begun != nullptr && begun->patch_file != restored_file)
      ignore(environment.restore_saved(begun->patch_file, deadline));
    plans.enter(deadline);
    restored_file = run->patch_file;
    const Execution execution = run->execution();
    const bool is_since_start = run->start == state.starts;
    if (is_since_start) environment.task().recall_note(task_note_in(execution.output));
    if (is_since_start && losses_ahead == 0 && execution.end != StepEnd::undone) {
      const bool same = SMITH_TRY(repeat_code(*run, environment, deadline));
      const std::string number = std::to_string(run->step);
      if (!same && std::ranges::count(unlike, number) == 0) unlike.push_back(number);
    }
    if (execution.end == StepEnd::lost) --losses_ahead;
    // This also takes back what the code has just written a second time.
    Result<> restored = environment.restore_saved(run->patch_file, deadline);
    // The user may since have edited a file that only an earlier step's patch holds.
    if (!restored && restored.error().cause == Cause::input && run->patch_file != state.settled_patch_file) continue;
    SMITH_TRY(std::move(restored).context(fmt::format("the changes of step {}", run->step)));
    const bool is_installed = SMITH_TRY(repeat_installs(*run, environment, deadline));
    if (!is_installed) uninstalled = run->step;
    // A new message begins with a verifier that has forgotten all earlier answers.
    if (is_since_start && !environment.follows_edits())
      SMITH_TRY(environment.task().verifier().recall(run->code->code, execution, run->finished->verdict, deadline));
  }
  SMITH_TRY(plans.leave_for(nullptr, step_deadline()));
  if (state.settled_patch_file != restored_file || !state.turns.empty())
    SMITH_TRY(environment.restore_saved(state.settled_patch_file, step_deadline()).context("the run's changes"));
  const std::string news =
      uninstalled ? fmt::format("The install of step {} failed when it was run again, so its packages may be missing. ",
                                *uninstalled)
                  : "";
  if (unlike.empty()) return news;
  return fmt::format("{}Step{} {} gave another result this time, so check a variable from there before relying on it.",
                     news, unlike.size() == 1 ? "" : "s", first_few(unlike));
}

}  // namespace smith::session
