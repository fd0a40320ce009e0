#pragma once

#include "benchmarks/tasks/checkout.h"
#include "checks/runner.h"
#include "eval/task_result.h"
#include "sandbox/python/setup.h"

namespace smith::own_tasks {

/// What a hidden check does with no help from a model.
struct Screening {
  std::string tree_id;
  bool is_usable = false;
  std::string finding;        ///< How it fails on the untouched tree, or why the task is not usable.
  bool counts_tests = false;  ///< A test runner that we know wrote its summary.
  int64_t tests_run = 0;      ///< Skipped tests are not included.
  int64_t tests_skipped = 0;

  static constexpr auto fields() {
    using schema::optional;
    using schema::required;
    return std::tuple{
        required("tree_id", &Screening::tree_id),     required("is_usable", &Screening::is_usable),
        required("finding", &Screening::finding),     required("counts_tests", &Screening::counts_tests),
        optional("tests_run", &Screening::tests_run), optional("tests_skipped", &Screening::tests_skipped)};
  }
};

/// Runs a task's hidden check, in a project that no model works in. One thread uses it at a time.
class HiddenCheck {
 public:
  /// Runs the task's set-up, which does not see the hidden files. `row` and `checkout` must outlive the result.
  static Result<std::unique_ptr<HiddenCheck>> open(const OwnRow& row, const Checkout& checkout,
                                                   const sandbox::Setup& setup, const Deadline& deadline);

  /// A task is usable if its check starts and fails on the untouched tree, and passes with the reference patch.
  Result<Screening> screen(const Deadline& deadline);

  /// Runs the check on the code of `result.solution`, with the tests and their settings put back as they were, and then
  /// the hidden files. It sets the result's status, reason and tampering.
  Result<> grade(eval::TaskResult& result, const Screening& screening, const Deadline& deadline);

 private:
  HiddenCheck(const OwnRow& row, checks::Files hidden, std::unique_ptr<workspace::Project> project)
      : row_(row),
        hidden_(std::move(hidden)),
        project_(std::move(project)),
        runner_(*project_, row.hidden_check, [](std::string_view /*line*/) {}) {}

  Result<workspace::Ran> run_on(const checks::Files& code, const checks::Files& hidden, const Deadline& deadline);
  Result<bool> leaves_script_early(const checks::PatchedFiles& files, const checks::Files& code,
                                   const Deadline& deadline);
  [[nodiscard]] Seconds limit() const;
  [[nodiscard]] std::string why_it_cannot_run(const workspace::Ran& ran, const checks::TestLog& log) const;
  [[nodiscard]] std::string interference(const checks::PatchedFiles& files, checks::PatchParts parts) const;

  const OwnRow& row_;
  checks::Files hidden_;
  std::unique_ptr<workspace::Project> project_;
  checks::CheckRunner runner_;
};

}  // namespace smith::own_tasks
