#include "session/rebuild.h"

#include <algorithm>

#include "base/first_few.h"
#include "session/mask_volatile.h"
#include "session/task_note.h"

namespace smith::session {
namespace {

/// Gives whether the step did as before.
Result<bool> repeat_step(const PastStep& step, Stage& stage, const Deadline& deadline) {
  stage.tools().begin_recital(step.calls);
  const Result<Execution> again = stage.python().run(step.code, deadline);
  const bool same_calls = stage.tools().end_recital();
  if (!again) return fail(again.error());
  return same_calls && again->end == step.execution.end &&
         alike(without_task_note(again->output), without_task_note(step.execution.output));
}

}  // namespace

Result<std::string> rebuild(const History& history, Stage& stage, const Deadline& until) {
  int64_t last_loss = 0;
  for (const PastStep& step : history.steps)
    if (step.execution.end == StepEnd::lost) last_loss = step.number;

  std::vector<std::string> unlike;
  for (const PastStep& step : history.steps) {
    // It once fitted the budget with all the others.
    const Deadline deadline = until.within(Seconds(std::max(history.started.limits.seconds, 120.0)));
    const bool in_attempt = step.attempt == history.attempt;
    if (in_attempt && step.number > last_loss && step.execution.end != StepEnd::undone) {
      const bool same = SMITH_TRY(repeat_step(step, stage, deadline));
      if (!same) unlike.push_back(std::to_string(step.number));
    }
    // This also takes back what the code has just written a second time.
    const std::string patch = SMITH_TRY(history.patch(step.patch_file));
    Result<> restored = stage.task().restore(patch, deadline);
    // The user may since have edited a file that only an earlier step's patch holds.
    if (!restored && restored.error().cause == Cause::input && &step != &history.steps.back()) continue;
    SMITH_TRY(std::move(restored).context(fmt::format("the changes of step {}", step.number)));
    if (in_attempt) SMITH_TRY(stage.task().verifier().recall(step.code, step.execution, step.verdict, deadline));
  }
  if (unlike.empty()) return std::string();
  return fmt::format(
      "The run was resumed, and its steps were run again to rebuild the variables. Step{} {} gave another result this "
      "time, so check a variable from there before relying on it.",
      unlike.size() == 1 ? "" : "s", first_few(unlike));
}

}  // namespace smith::session
