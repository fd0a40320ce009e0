#include "session/replay.h"

#include <algorithm>
#include <utility>

#include "journal/secret_mask.h"
#include "session/environment.h"
#include "session/mask_volatile.h"
#include "session/out_dir.h"
#include "session/project_grants.h"
#include "session/task_note.h"
#include "session/undo/plan_turns.h"

namespace smith::session {
namespace {

class NoEvents : public EventSink {
 public:
  Result<> record(const Event& /*event*/) override { return {}; }
};

Result<std::vector<std::string>> granted_to(const StoredRun& run, const Task& task, ApprovalRequest::Kind kind) {
  const ProjectGrants project(string_member(task.info.definition, "repository"));
  std::vector<std::string> subjects = SMITH_TRY(project.allowed(kind));
  for (const ApprovalRequest& grant : run.state.grants)
    if (run.is_own && grant.kind == kind) subjects.push_back(grant.subject);
  return subjects;
}

std::string verdict_text(const std::optional<Verdict>& verdict) {
  if (!verdict) return "";
  return fmt::format("{}\n{}",
                     verdict->verified   ? "verified"
                     : verdict->accepted ? "accepted"
                                         : "rejected",
                     verdict->feedback);
}

Result<std::vector<Difference>> replay_code(const fs::path& folder, const agent::CodeRun& run, Environment& environment,
                                            const journal::SecretMask& mask, const Deadline& deadline) {
  const Execution execution = SMITH_TRY(environment.python().run(run.code->code, deadline));
  const Result<std::optional<std::string>> patch = environment.task().patch(deadline);
  std::optional<Verdict> verdict;
  if (!execution.gave_up)
    verdict = SMITH_TRY(environment.task().verifier().review(run.code->code, execution, deadline));

  const Execution before = run.execution();
  std::vector<Difference> differences{
      {"end", std::string(schema::name_of(before.end)), std::string(schema::name_of(execution.end))},
      {"output", without_task_note(before.output), without_task_note(execution.output)},
      {"answer", before.answer.value_or(Answer{}).text, execution.answer.value_or(Answer{}).text},
      {"reason for giving up", before.gave_up.value_or(""), execution.gave_up.value_or("")},
      {"verdict", verdict_text(run.finished->verdict), verdict_text(verdict)}};
  for (Difference& each : differences) {
    each.recorded = mask.text(std::move(each.recorded));
    each.replayed = mask.text(std::move(each.replayed));
  }
  std::erase_if(differences, [](const Difference& each) { return alike(each.recorded, each.replayed); });
  // A patch that cannot be made was not saved in the run either.
  if (patch && *patch) {
    std::string saved = SMITH_TRY(read_saved_patch(folder, run.patch_file));
    if (saved != **patch) differences.push_back({"patch", std::move(saved), **patch});
  }
  return differences;
}

}  // namespace

Result<> replay(const StoredRun& run, const Task& task, const sandbox::Setup& setup,
                const std::vector<mcp::OutsideServer>& servers, const ReplayWatcher& watcher, const Deadline& until) {
  NoEvents no_events;
  const GrantList granted = [&](ApprovalRequest::Kind kind) { return granted_to(run, task, kind); };
  std::shared_ptr<PreparedTask> prepared = SMITH_TRY(prepare_with_grants(task, granted, setup, until));
  const std::unique_ptr<Environment> environment =
      SMITH_TRY(Environment::open(std::move(prepared), setup, servers, no_events, until));
  environment->task_approver().granted = granted;
  if (run.state.started.is_conversation) environment->enable_checkpoints(until);
  SMITH_TRY(environment->check_tools_of(run.state));
  if (!run.state.posed.base.empty()) {
    const std::string news = SMITH_TRY(environment->task().check_base(run.state.posed.base, "", until));
    if (!news.empty()) watcher.warn(news);
  }
  const Seconds allowed(std::max(run.state.started.limits.seconds, 120.0));
  SMITH_TRY(environment->pose(run.state.posed.actions, run.state.started.is_conversation, until.within(allowed)));

  const journal::SecretMask mask(task.info.definition);
  const ResultStore results(run.folder, mask);
  int64_t attempt = 1;
  std::optional<Difference> patches;
  const std::vector<const agent::CodeRun*> runs = finished_code(run.state);
  std::vector<Difference> of_step;
  PlanTurns plans(run.state, *environment);
  for (size_t at = 0; at < runs.size(); ++at) {
    const agent::CodeRun& code = *runs[at];
    if (std::exchange(attempt, code.attempt) != code.attempt) {
      environment->python().reset();
      environment->task().verifier().reset();
    }
    SMITH_TRY(plans.leave_for(&code, until.within(allowed)));
    plans.enter(until.within(allowed));
    environment->tools().keep_output_order_of(code.tools, results);
    std::vector<Difference> differences =
        SMITH_TRY(replay_code(run.folder, code, *environment, mask, until.within(allowed)));
    // Patches that have parted stay apart, which is no news about a later step.
    if (!differences.empty() && differences.back().part == "patch") {
      const std::optional<Difference> known = std::exchange(patches, differences.back());
      if (known && known->recorded == patches->recorded && known->replayed == patches->replayed) differences.pop_back();
    }
    std::ranges::move(differences, std::back_inserter(of_step));
    if (at + 1 == runs.size() || runs[at + 1]->step != code.step) watcher.step(code.step, std::exchange(of_step, {}));
  }
  SMITH_TRY(plans.leave_for(nullptr, until.within(allowed)));
  const SavedFiles saved = SMITH_TRY(save_left_files(environment->python(), setup));
  for (const std::string& warning : saved.warnings) watcher.warn(warning);
  return {};
}

}  // namespace smith::session
