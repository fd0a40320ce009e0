#include "session/rebuild.h"

#include <algorithm>

#include "base/first_few.h"
#include "session/mask_volatile.h"
#include "session/stored_run.h"
#include "session/task_note.h"

namespace smith::session {
namespace {

/// Gives whether the step did as before.
Result<bool> repeat_step(const agent::Step& step, Environment& environment, const Deadline& deadline) {
  environment.tools().begin_replay(step.tools);
  const Result<Execution> again = environment.python().run(step.code->code, deadline);
  const bool same_calls = environment.tools().end_replay();
  if (!again) return fail(again.error());
  const Execution before = step.execution();
  return same_calls && again->end == before.end &&
         alike(without_task_note(again->output), without_task_note(before.output));
}

}  // namespace

Result<std::string> check_tree(const fs::path& folder, const agent::SessionState& state, Environment& environment,
                               const Deadline& deadline) {
  if (state.posed.base.empty()) return std::string();
  const std::vector<const agent::Step*> steps = steps_with_code(state);
  const std::string patch = SMITH_TRY(read_saved_patch(folder, steps.empty() ? "" : steps.back()->patch_file));
  return environment.task().check_base(state.posed.base, patch, deadline);
}

Result<std::string> rebuild(const fs::path& folder, const agent::SessionState& state, Environment& environment,
                            const Deadline& until) {
  const std::vector<const agent::Step*> steps = steps_with_code(state);
  int64_t last_loss = 0;
  for (const agent::Step* step : steps)
    if (step->execution().end == StepEnd::lost) last_loss = step->number();

  std::vector<std::string> unlike;
  for (const agent::Step* step : steps) {
    // The step once fitted into the budget together with all the others.
    const Deadline deadline = until.within(Seconds(std::max(state.started.limits.seconds, 120.0)));
    const Execution execution = step->execution();
    const bool in_attempt = step->attempt == state.attempts;
    if (in_attempt && step->number() > last_loss && execution.end != StepEnd::undone) {
      const bool same = SMITH_TRY(repeat_step(*step, environment, deadline));
      if (!same) unlike.push_back(std::to_string(step->number()));
    }
    // This also takes back what the code has just written a second time.
    const std::string patch = SMITH_TRY(read_saved_patch(folder, step->patch_file));
    Result<> restored = environment.task().restore(patch, deadline);
    // The user may since have edited a file that only an earlier step's patch holds.
    if (!restored && restored.error().cause == Cause::input && step != steps.back()) continue;
    SMITH_TRY(std::move(restored).context(fmt::format("the changes of step {}", step->number())));
    if (in_attempt)
      SMITH_TRY(environment.task().verifier().recall(step->code->code, execution, step->finished->verdict, deadline));
  }
  if (unlike.empty()) return std::string();
  return fmt::format(
      "The run was resumed, and its steps were run again to rebuild the variables. Step{} {} gave another result this "
      "time, so check a variable from there before relying on it.",
      unlike.size() == 1 ? "" : "s", first_few(unlike));
}

}  // namespace smith::session
