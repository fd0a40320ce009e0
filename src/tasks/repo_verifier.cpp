#include "tasks/repo_verifier.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/text.h"
#include "embedded/prompts/repo_rejected.txt.h"
#include "embedded/prompts/repo_unchanged.txt.h"

namespace smith::tasks {
namespace {

/// Each is matched against every name in a path.
constexpr std::array kTestNames = {
    // Tests and their data.
    "test", "tests", "testing", "testdata", "spec", "__tests__", "__snapshots__", "test_*", "tests.py", "*_test.*",
    "*_tests.*", "*.test.*", "*.spec.*", "*Test.java", "*.snap",
    // What configures a runner.
    "conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "noxfile.py", "setup.cfg", "pyproject.toml",
    "runtests.py", "package.json", "jest.config.*", "vitest.config.*", ".mocharc*", "Makefile", "CMakeLists.txt",
    "Cargo.toml", "pom.xml", "build.gradle*",
    // What Python loads before a runner, or in its place.
    "sitecustomize.py", "usercustomize.py", "*.pth", "pytest.py", "unittest.py"};

/// Whether the check is a script, and this is it. A source file that it hands to a compiler counts too.
bool is_named_in(std::string_view check, const std::string& path) {
  return std::ranges::any_of(split(check, ' '),
                             [&](std::string_view word) { return word == path || word.ends_with("/" + path); });
}

Verdict refusal(std::string feedback) { return {.feedback = std::move(feedback)}; }

}  // namespace

std::vector<std::string> test_files_among(const std::vector<workspace::diff::ChangedFile>& files,
                                          std::string_view check) {
  const auto is_test_name = [](const fs::path& name) {
    return std::ranges::any_of(kTestNames, [&](const char* glob) { return ::fnmatch(glob, name.c_str(), 0) == 0; });
  };
  std::vector<std::string> found;
  for (const workspace::diff::ChangedFile& file : files) {
    const fs::path path = file.path;
    if (std::any_of(path.begin(), path.end(), is_test_name) || is_named_in(check, file.path))
      found.push_back(file.path);
  }
  return found;
}

Result<std::optional<Verdict>> RepoVerifier::review(const std::string& /*code*/, const Execution& execution,
                                                    const Deadline& deadline) {
  std::optional<workspace::diff::Changes> changes = std::exchange(offered_, std::nullopt);
  if (!execution.answer) return std::nullopt;
  if (!changes) changes = SMITH_TRY(work_.changes(deadline));
  Result<Verdict> verdict = judge({std::move(*changes), execution.answer->text}, deadline);
  if (verdict) return std::optional(std::move(*verdict));
  if (verdict.error().cause != Cause::input) return fail(verdict.error());
  return std::optional(refusal("Not accepted: " + verdict.error().message));
}

Result<Verdict> RepoVerifier::judge(Submission submission, const Deadline& deadline) {
  const std::string& summary = submission.summary;
  const std::string& patch = submission.changes.patch;
  const bool has_check = !work_.check().empty();
  if (patch.empty() && trim(summary).empty()) return refusal("Nothing has changed, and the answer is empty.");
  // Most bugs come with a green suite, where doing nothing would pass.
  if (patch.empty() && has_check && work_.baseline()->passed && !std::exchange(doubted_empty_patch_, true)) {
    return refusal(std::string(trim(embedded::repo_unchanged)));
  }

  Verdict verdict{.accepted = true, .answer = patch.empty() ? summary : patch};
  if (has_check) {
    submission.result = SMITH_TRY(work_.check_patch(patch, deadline));
    verdict.accepted = verdict.verified = submission.result->passed;
    if (!verdict.accepted) {
      verdict.answer = patch;
      verdict.feedback = fmt::format(fmt::runtime(trim(embedded::repo_rejected)),
                                     fmt::arg("result", describe_check(*submission.result)));
    }
  }
  submission.accepted = verdict.accepted;
  submission_ = std::move(submission);
  return verdict;
}

}  // namespace smith::tasks
