#include "tasks/repo_reproduction.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "tasks/repo_test_files.h"

namespace smith::tasks {
namespace {

using Finding = Reproduction::Finding;

constexpr Seconds kTimeToFinish{3};

Finding finding_of(const CheckResult& result, const CheckResult& baseline) {
  if (result.passed) return Finding::tests_pass;
  if (!result.log.is_unbuilt) return Finding::tests_fail;
  return baseline.passed ? Finding::unbuilt : Finding::check_failed;
}

Result<Finding> try_tests_alone(RepoWork& work, const workspace::diff::Changes& changes, Seconds took,
                                Reproduction& found, const Deadline& deadline) {
  const CheckResult& baseline = *work.baseline();
  const Finding without_tests = baseline.passed ? Finding::no_test : Finding::check_failed;
  const auto is_rust = [](const workspace::diff::ChangedFile& file) { return file.path.ends_with(".rs"); };
  if (found.tests.size() == changes.files.size()) return Finding::no_fix;
  if (found.tests.empty() && std::ranges::none_of(changes.files, is_rust)) return without_tests;

  std::vector<std::string> kept;
  for (const std::string& path : found.tests) kept.push_back(workspace::diff::decode_path(path));
  const std::string reverted = SMITH_TRY(work.keep_only_tests(changes.patch, kept, deadline));
  bool has_fix = false;
  for (const std::string_view line : split_lines(reverted)) {
    const std::string_view marks = line.substr(0, line.find(' '));
    if (contains(marks, "T")) found.tests.emplace_back(line.substr(line.find(' ') + 1));
    has_fix = has_fix || contains(marks, "C");
  }
  if (found.tests.empty()) return without_tests;
  if (!has_fix) return Finding::no_fix;

  // The bug may be a hang. One is told from a slow run only if it had far longer than the run that passed.
  const Seconds limit = std::min(Seconds(30) + 5 * took, deadline.remaining() - kTimeToFinish);
  if (limit < took) return Finding::not_run;
  found.result = SMITH_TRY(work.check_clean(limit, deadline));
  if (found.result->timed_out && limit < Seconds(5) + 3 * took) return Finding::not_run;
  return finding_of(*found.result, baseline);
}

}  // namespace

std::optional<bool> Reproduction::reproduced() const {
  if (finding == Finding::not_run) return std::nullopt;
  return finding == Finding::tests_fail || finding == Finding::check_failed;
}

std::string Reproduction::describe() const {
  constexpr std::array kWords = {"reproduced: the patch's tests fail without its fix",
                                 "reproduced: the check failed without the patch",
                                 "not reproduced: the patch's tests pass without its fix",
                                 "not reproduced: the patch's tests do not build without its fix",
                                 "not reproduced: the check passed before too, and the patch adds no test",
                                 "not reproduced: the patch changes only tests",
                                 "the patch's tests could not be tried without its fix"};
  return kWords.at(static_cast<size_t>(finding));
}

Reproduction reproduce(RepoWork& work, const workspace::diff::Changes& changes, Seconds took,
                       const Deadline& deadline) {
  Reproduction found{.tests = tests_of_patch(changes, work.check())};
  const Deadline earlier = deadline.within(deadline.remaining() - kTimeToFinish / 2);
  found.finding = try_tests_alone(work, changes, took, found, earlier).value_or(Finding::not_run);
  return found;
}

}  // namespace smith::tasks
