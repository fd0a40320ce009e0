#include "benchmarks/tasks/benchmark.h"

#include <map>
#include <mutex>

#include "base/private_files.h"
#include "base/text.h"
#include "benchmarks/solutions.h"
#include "benchmarks/tasks/hidden_check.h"
#include "benchmarks/tasks/task.h"
#include "embedded/prompts/repo_system.txt.h"
#include "journal/secret_mask.h"
#include "tasks/question/question.h"

namespace smith::own_tasks {
namespace {

/// The memory that a typical project's tests need.
constexpr uint64_t kOwnTestBytes = uint64_t{2} << 30;
constexpr size_t kMaxScreeningBytes = 1 << 20;

/// What the samples of a task share while any of them is at work.
struct OpenTask {
  std::mutex mutex;
  std::shared_ptr<const Checkout> checkout;
  std::unique_ptr<HiddenCheck> check;  ///< It is opened when it is first needed, since the set-up may be slow.
};

struct OwnEntry {
  OwnRow row;
  std::mutex mutex;  ///< For `open` alone.
  std::weak_ptr<OpenTask> open;
  std::optional<Screening> screening;  ///< Guarded by the mutex of `open`.
};

class OwnSuite : public benchmarks::SolutionSuite {
 public:
  OwnSuite(std::vector<OwnRow> rows, const benchmarks::SuiteRequest& request)
      : info_{.name = "tasks", .limits = tasks::kGoalLimits, .has_workspaces = true, .test_run_bytes = kOwnTestBytes},
        records_(request.out / "screened"),
        setup_(request.setup),
        progress_(request.context.progress),
        clones_(progress_) {
    for (OwnRow& row : rows) entries_[info_.ids.emplace_back(row.goal.id)].row = std::move(row);
    std::string digests;
    for (const auto& [id, entry] : entries_) digests += entry.row.digest;
    info_.settings = {{"data", eval::digest_of_data(entries_.size(), digests)},
                      {"prompt", eval::digest_of_prompt(embedded::repo_system, "")}};
  }

  [[nodiscard]] const eval::SuiteInfo& info() const override { return info_; }

  Result<> check(std::span<const std::string> ids, const Deadline& deadline) override {
    for (const std::string& id : ids) {
      const OwnGoal& goal = entries_.at(id).row.goal;
      if (!goal.has_url() && !goal.commit.empty())
        SMITH_TRY(find_commit(goal.repo, goal.commit, deadline).context("task " + id));
    }
    return {};
  }

  /// A grading's folder may be used again for other data, so it keeps no records.
  Result<> prepare_grading(const Deadline& /*deadline*/) override {
    records_.clear();
    return {};
  }

  [[nodiscard]] Result<std::shared_ptr<void>> fetch(const std::string& id, const Deadline& deadline) const override {
    const std::shared_ptr<OpenTask> task = open_task(id);
    const std::scoped_lock lock(task->mutex);
    if (task->checkout == nullptr) {
      Checkout made = SMITH_TRY(Checkout::make(entries_.at(id).row.goal, clones_, deadline));
      task->checkout = std::make_shared<const Checkout>(std::move(made));
    }
    return task;
  }

  Result<> screen(eval::TaskResult& result, const Deadline& deadline) const override {
    OwnEntry& entry = entries_.at(result.id);
    const std::shared_ptr<OpenTask> task = open_task(result.id);
    const std::scoped_lock lock(task->mutex);
    if (!entry.screening) entry.screening = SMITH_TRY(recorded_or_new_screening(entry.row, *task, deadline));
    if (entry.screening->tree_id != task->checkout->tree_id()) {
      return fail(Cause::input,
                  "the files of {} have changed since this task began. Put them back, or give the task a "
                  "`commit` and choose another --out",
                  entry.row.goal.repo);
    }
    if (entry.screening->is_usable) return {};
    result.status = eval::Status::skipped;
    result.reason = entry.screening->finding;
    return {};
  }

  [[nodiscard]] Result<session::Task> new_task(const std::string& id) const override {
    return new_own_task(entries_.at(id).row.goal, open_task(id)->checkout, progress_);
  }

  Result<> grade(eval::TaskResult& result, const std::string& /*model*/, const Deadline& deadline) const override {
    const OwnEntry& entry = entries_.at(result.id);
    const std::shared_ptr<OpenTask> task = open_task(result.id);
    const std::scoped_lock lock(task->mutex);
    if (trim(result.solution).empty()) {
      result.status = eval::Status::failed;
      result.reason = "With no change, the hidden check " + entry.screening->finding;
      return {};
    }
    SMITH_TRY(open_check(entry.row, *task, deadline));
    SMITH_TRY(task->check->grade(result, *entry.screening, deadline));
    result.reason = mask_of(entry.row).text(result.reason);
    return {};
  }

  [[nodiscard]] Result<std::string> reference_solution(const std::string& id) const override {
    const std::string& patch = entries_.at(id).row.patch;
    if (patch.empty()) return fail(Cause::input, "task {} has no reference solution in `patch`", id);
    return patch;
  }

 private:
  static journal::SecretMask mask_of(const OwnRow& row) {
    journal::SecretMask mask(schema::write(row.goal));
    mask.add_secrets_of(row.hidden_check);
    return mask;
  }

  [[nodiscard]] std::shared_ptr<OpenTask> open_task(const std::string& id) const {
    OwnEntry& entry = entries_.at(id);
    const std::scoped_lock lock(entry.mutex);
    std::shared_ptr<OpenTask> task = entry.open.lock();
    if (task == nullptr) entry.open = task = std::make_shared<OpenTask>();
    return task;
  }

  Result<> open_check(const OwnRow& row, OpenTask& task, const Deadline& deadline) const {
    if (task.check != nullptr) return {};
    Result<std::unique_ptr<HiddenCheck>> check = HiddenCheck::open(row, *task.checkout, setup_, deadline);
    if (!check) return fail(check.error().cause, "{}", mask_of(row).text(check.error().message));
    task.check = std::move(*check);
    return {};
  }

  /// A usable task is recorded, so that a later process need not screen it, and notices if its tree has changed.
  Result<Screening> recorded_or_new_screening(const OwnRow& row, OpenTask& task, const Deadline& deadline) const {
    const fs::path record = records_ / (eval::file_name_of(row.goal.id) + ".json");
    if (!records_.empty()) {
      Result<Screening> known = schema::read<Screening>(read_json_file(record, kMaxScreeningBytes).value_or(Json()));
      if (known) return known;
    }
    Screening found;
    if (const Result<> opened = open_check(row, task, deadline); opened) {
      found = SMITH_TRY(task.check->screen(deadline));
    } else if (opened.error().cause == Cause::input) {
      found.finding = replace_all(opened.error().message, "--setup", "`setup`");
    } else {
      return fail(opened.error());
    }
    // A signal to the whole process group also kills the check, which says nothing about the task.
    SMITH_TRY(deadline.check());
    found.tree_id = task.checkout->tree_id();
    found.finding = mask_of(row).text(found.finding);
    if (records_.empty() || !found.is_usable) return found;
    SMITH_TRY(make_private_folders(records_));
    SMITH_TRY(write_private_file(record, to_pretty_text(schema::write(found)) + "\n"));
    return found;
  }

  eval::SuiteInfo info_;
  fs::path records_;
  const sandbox::Setup& setup_;
  Progress progress_;
  mutable Clones clones_;
  mutable std::map<std::string, OwnEntry> entries_;
};

Result<std::unique_ptr<OwnSuite>> open_own_suite(const benchmarks::SuiteRequest& request) {
  std::vector<OwnRow> rows = SMITH_TRY(read_own_rows(request.data, request.out, request.context.progress));
  return std::make_unique<OwnSuite>(std::move(rows), request);
}

Result<benchmarks::GradeReport> grade_or_screen(const benchmarks::GradeRequest& request, const Deadline& deadline) {
  benchmarks::GradeReport report = SMITH_TRY(benchmarks::solution_grader(open_own_suite)(request, deadline));
  const eval::Summary& summary = report.summary;
  const auto list = [&](std::string_view word, const std::vector<std::string>& ids) {
    for (const std::string& id : ids)
      report.remarks +=
          fmt::format("{:<9}{}: {}\n", word, id, replace_all(summary.reasons.at(id), "\n", "\n         "));
  };
  if (request.predictions.empty()) list("usable", summary.failed_ids);
  list("unusable", summary.skipped_ids);
  list("error", summary.error_ids);
  if (request.predictions.empty()) {
    report.remarks += fmt::format("{} of {} hidden checks fail on the untouched tree, as they should.\n",
                                  summary.failed_ids.size(), summary.total);
  }
  return report;
}

Result<session::Task> own_task_of_run(const Json& definition, const benchmarks::Context& context) {
  OwnGoal goal = SMITH_TRY(schema::read<OwnGoal>(definition));
  return new_own_task(std::move(goal), nullptr, context.progress);
}

}  // namespace

benchmarks::Benchmark benchmark() {
  return {.name = "tasks",
          .title = "your own tasks",
          .limits = tasks::kGoalLimits,
          .task_file_members = {"hidden_check"},
          .task_from_definition = own_task_of_run,
          .open_suite = open_own_suite,
          .grade = grade_or_screen,
          .screens_tasks = true,
          .has_trees = true,
          .grading_bytes = kOwnTestBytes,
          .grants = grants_of_definition};
}

}  // namespace smith::own_tasks
