#include "session/replay.h"

#include <algorithm>
#include <utility>

#include "journal/secret_mask.h"
#include "session/mask_volatile.h"
#include "session/stage.h"
#include "session/task_note.h"

namespace smith::session {
namespace {

class NoEvents : public EventSink {
 public:
  Result<> record(const Event& /*event*/) override { return {}; }
};

std::string verdict_text(const std::optional<Verdict>& verdict) {
  if (!verdict) return "";
  return fmt::format("{}\n{}",
                     verdict->verified   ? "verified"
                     : verdict->accepted ? "accepted"
                                         : "rejected",
                     verdict->feedback);
}

Result<std::vector<Difference>> replay_step(const History& history, const PastStep& step, Stage& stage,
                                            const Deadline& deadline) {
  const Execution execution = SMITH_TRY(stage.python().run(step.code, deadline));
  const Result<std::optional<std::string>> patch = stage.task().patch(deadline);
  std::optional<Verdict> verdict;
  if (!execution.gave_up) verdict = SMITH_TRY(stage.task().verifier().review(step.code, execution, deadline));

  const Execution& before = step.execution;
  std::vector<Difference> differences{
      {"end", std::string(schema::name_of(before.end)), std::string(schema::name_of(execution.end))},
      {"output", without_task_note(before.output), without_task_note(execution.output)},
      {"answer", before.answer.value_or(Answer{}).text, execution.answer.value_or(Answer{}).text},
      {"reason for giving up", before.gave_up.value_or(""), execution.gave_up.value_or("")},
      {"verdict", verdict_text(step.verdict), verdict_text(verdict)}};
  const journal::SecretMask mask(stage.task().info().definition);
  for (Difference& each : differences) {
    each.recorded = mask.text(std::move(each.recorded));
    each.replayed = mask.text(std::move(each.replayed));
  }
  std::erase_if(differences, [](const Difference& each) { return alike(each.recorded, each.replayed); });
  // A patch that cannot be made was not saved in the run either.
  if (patch && *patch) {
    std::string saved = SMITH_TRY(history.patch(step.patch_file));
    if (saved != **patch) differences.push_back({"patch", std::move(saved), **patch});
  }
  return differences;
}

}  // namespace

Result<> replay(const History& history, Task& task, const sandbox::Setup& setup,
                const std::vector<mcp::OutsideServer>& servers, const ReplayWatcher& watcher, const Deadline& until) {
  NoEvents no_events;
  Stage stage(task, no_events);
  SMITH_TRY(stage.open(setup, servers, until));
  SMITH_TRY(stage.tools().check_offered(history));
  if (history.posed && !history.posed->base.empty()) {
    const std::string news = SMITH_TRY(task.check_base(history.posed->base, "", until));
    if (!news.empty()) watcher.warn(news);
  }
  const Seconds allowed(std::max(history.started.limits.seconds, 120.0));
  SMITH_TRY(stage.pose(until.within(allowed)));

  int64_t attempt = 1;
  std::optional<Difference> patches;
  for (const PastStep& step : history.steps) {
    if (std::exchange(attempt, step.attempt) != step.attempt) {
      stage.python().reset();
      task.verifier().reset();
    }
    std::vector<Difference> differences = SMITH_TRY(replay_step(history, step, stage, until.within(allowed)));
    // Patches that have parted stay apart, which is no news about a later step.
    if (!differences.empty() && differences.back().part == "patch") {
      const std::optional<Difference> known = std::exchange(patches, differences.back());
      if (known && known->recorded == patches->recorded && known->replayed == patches->replayed) differences.pop_back();
    }
    watcher.step(step, differences);
  }
  return {};
}

}  // namespace smith::session
