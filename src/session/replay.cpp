#include "session/replay.h"

#include <algorithm>
#include <utility>

#include "journal/secret_mask.h"
#include "session/approvals/project_grants.h"
#include "session/environment.h"
#include "session/mask_volatile.h"
#include "session/out_dir.h"
#include "session/task_note.h"
#include "session/undo/plan_turns.h"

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

/// An input error if the pending changes were altered between two turns that ran code.
Result<> check_one_tree(const StoredRun& run) {
  const std::vector<const agent::CodeRun*> runs = finished_code(run.state);
  const agent::StandingTurn* before = nullptr;
  for (const agent::StandingTurn& turn : run.state.turns) {
    const auto next = std::ranges::lower_bound(runs, turn.start.first_step, {}, &agent::CodeRun::step);
    if (next != runs.begin() && next != runs.end()) {
      const std::string& left = before != nullptr ? before->end_patch_file : (*(next - 1))->patch_file;
      const std::string found = SMITH_TRY(read_saved_patch(run.folder, turn.start.patch_file));
      if (found != SMITH_TRY(read_saved_patch(run.folder, left))) {
        return fail(Cause::input,
                    "this run cannot be replayed: before step {}, its changes were applied or merged with your edits, "
                    "so its steps began from different trees",
                    turn.start.first_step);
      }
    }
    before = &turn;
  }
  return {};
}

class Replayer {
 public:
  Replayer(const StoredRun& run, const Task& task, Environment& environment)
      : run_(run), environment_(environment), mask_(task.info.definition), results_(run.folder, mask_) {}

  /// Gives nothing for a step in which nothing ran that still counts.
  Result<std::optional<std::vector<Difference>>> replay_step(const agent::Step& step, const Deadline& deadline) {
    enter_turn_of(step);
    std::optional<std::vector<Difference>> found;
    for (const agent::CodeRun* code : finished_) {
      if (code->step != step.number()) continue;
      if (!found) found.emplace();
      std::ranges::move(SMITH_TRY(replay_code(*code, deadline)), std::back_inserter(*found));
    }
    // In a conversation, a reply in words submits the turn's changes.
    const bool is_words = run_.state.started.is_conversation && !step.words.empty() && !step.is_undone;
    if (!is_words || !is_judged_again(step.finished->verdict)) return found;
    SMITH_TRY(environment_.prepared().run_first_check(deadline));
    SMITH_TRY(environment_.task().patch(deadline));
    const auto verdict = SMITH_TRY(environment_.task().verifier().review("", {.answer = Answer{step.words}}, deadline));
    return std::optional(only_unlike({{"verdict", verdict_text(step.finished->verdict), verdict_text(verdict)}}));
  }

  Result<> finish(const Deadline& deadline) {
    SMITH_TRY(plans_.leave_for(nullptr, deadline));
    return {};
  }

 private:
  void enter_turn_of(const agent::Step& step) {
    const std::vector<agent::StandingTurn>& turns = run_.state.turns;
    for (; next_turn_ < turns.size() && turns[next_turn_].start.first_step <= step.number(); ++next_turn_) {
      turn_ = turns[next_turn_].start;
      environment_.task().forget_answers();
    }
  }

  /// A conversation has only some answers judged, and a replay has only its last check.
  [[nodiscard]] bool is_judged_again(const std::optional<Verdict>& verdict) const {
    if (!run_.state.started.is_conversation) return true;
    if (!verdict || verdict->is_reply || verdict->stop_reason == StopReason::gave_up) return false;
    return turn_.check == run_.state.check_command() &&
           std::ranges::count(verdict->review, ReviewReason::Kind::not_checked, &ReviewReason::kind) == 0;
  }

  [[nodiscard]] std::vector<Difference> only_unlike(std::vector<Difference> differences) const {
    for (Difference& each : differences) {
      each.recorded = mask_.text(std::move(each.recorded));
      each.replayed = mask_.text(std::move(each.replayed));
    }
    std::erase_if(differences, [](const Difference& each) { return alike(each.recorded, each.replayed); });
    return differences;
  }

  Result<std::vector<Difference>> replay_code(const agent::CodeRun& run, const Deadline& deadline) {
    if (std::exchange(start_, run.start) != run.start) {
      environment_.python().reset();
      environment_.task().verifier().reset();
    }
    SMITH_TRY(plans_.leave_for(&run, deadline));
    plans_.enter(deadline);
    environment_.tools().keep_output_order_of(run.tools, results_);
    const Execution execution = SMITH_TRY(environment_.python().run(run.code->code, deadline));
    std::optional<Verdict> verdict = run.finished->verdict;
    const bool is_judged = is_judged_again(verdict);
    if (is_judged && run_.state.started.is_conversation) SMITH_TRY(environment_.prepared().run_first_check(deadline));
    const Result<std::optional<std::string>> patch = environment_.task().patch(deadline);
    if (is_judged) verdict.reset();
    if (is_judged && !execution.gave_up)
      verdict = SMITH_TRY(environment_.task().verifier().review(run.code->code, execution, deadline));

    const Execution before = run.execution();
    std::vector<Difference> differences =
        only_unlike({{"end", std::string(schema::name_of(before.end)), std::string(schema::name_of(execution.end))},
                     {"output", without_task_note(before.output), without_task_note(execution.output)},
                     {"answer", before.answer.value_or(Answer{}).text, execution.answer.value_or(Answer{}).text},
                     {"reason for giving up", before.gave_up.value_or(""), execution.gave_up.value_or("")},
                     {"verdict", verdict_text(run.finished->verdict), verdict_text(verdict)}});
    // A patch that cannot be made was not saved in the run either.
    if (!patch || !*patch) return differences;
    Difference patches{"patch", SMITH_TRY(read_saved_patch(run_.folder, run.patch_file)), **patch};
    // Patches that have parted stay apart, which is no news about a later step.
    const bool is_known = patches.recorded == parted_.recorded && patches.replayed == parted_.replayed;
    if (patches.recorded != patches.replayed && !is_known) differences.push_back(parted_ = std::move(patches));
    return differences;
  }

  const StoredRun& run_;
  Environment& environment_;
  journal::SecretMask mask_;
  ResultStore results_;
  std::vector<const agent::CodeRun*> finished_ = finished_code(run_.state);
  PlanTurns plans_{run_.state, environment_};
  int64_t start_ = 1;
  agent::Turn turn_;
  size_t next_turn_ = 0;
  Difference parted_;  ///< The last two patches that differed.
};

}  // namespace

Result<> replay(const StoredRun& run, const Task& task, const sandbox::Setup& setup,
                const std::vector<mcp::OutsideServer>& servers, const ReplayWatcher& watcher, const Deadline& until) {
  SMITH_TRY(check_one_tree(run));
  NoEvents no_events;
  const ProjectGrants project(string_member(task.info.definition, "repository"));
  const GrantList granted = [&](ApprovalRequest::Kind kind) {
    return project.allowed(kind, run.is_own ? run.state.grants : std::vector<ApprovalRequest>());
  };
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

  Replayer replayer(run, task, *environment);
  for (const agent::Step& step : run.state.steps) {
    if (const auto differences = SMITH_TRY(replayer.replay_step(step, until.within(allowed))))
      watcher.step(step.number(), *differences);
  }
  SMITH_TRY(replayer.finish(until.within(allowed)));
  const SavedFiles saved = SMITH_TRY(save_left_files(environment->python(), setup));
  for (const std::string& warning : saved.warnings) watcher.warn(warning);
  return {};
}

}  // namespace smith::session
