#include "tasks/repo_runner_failures.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace smith::tasks {
namespace {

/// A line that names a failed test. The name lies after `opening`, and before `closing` or the line's end.
struct FailureLine {
  const char* glob;
  std::string_view opening;
  std::string_view closing;
  bool has_detail = true;  ///< Whether the lines after it say why.
};
constexpr std::array kFailureLines = std::to_array<FailureLine>({
    {"--- FAIL: *", ": ", " ("},                          // Go
    {"test * ... FAILED", " ", " ... ", false},           // cargo
    {"---- * stdout ----", " ", " stdout"},               //
    {"\\[  FAILED  ] * ms)", "] ", " (", false},          // GoogleTest
    {"not ok *", "ok ", " # "},                           // TAP
    {"✖ * ([0-9]*ms)", " ", " ("},                        // node --test
    {"● *", " ", "\n"},                                   // Jest
    {"FAIL  *", "  ", "\n"},                              // Vitest
    {"[0-9]*/* Test *#*: *\\*\\*\\*[FTE]*", ": ", " ."},  // CTest
    {"\\[ERROR] *Time elapsed*<<< *", "] ", " "},         // Maven
    {"*(*)  Time elapsed*<<< *", "", "  "},               //
});
constexpr std::array kNotFailures = {"not ok * # TODO*", "not ok * # SKIP*", "● Console", "*Tests run: *"};

/// Where a failure's lines have ended.
constexpr std::array kDetailEnds = {"FAIL*",
                                    "PASS*",
                                    "ok *",
                                    "--- *",
                                    "=== *",
                                    "failures:",
                                    "test result: *",
                                    "...",
                                    "stack: *",
                                    "✔ *",
                                    "ℹ *",
                                    "⎯*",
                                    "Start *",
                                    "Test Suites: *",
                                    "# Subtest:*",
                                    "\\[INFO]*",
                                    "Results :*",
                                    "*% tests passed*",
                                    "stack backtrace:"};
/// What does not help to mend one.
constexpr std::array kDetailNoise = {"",
                                     "---",
                                     "duration_ms: *",
                                     "failureType: *",
                                     "type: *",
                                     "code: *",
                                     "note: run with*",
                                     "at *node:*",
                                     "at *node_modules*",
                                     "at org.*",
                                     "at java.*",
                                     "at jdk.*",
                                     "at sun.*"};

constexpr std::array kBuildErrors = {"could not compile",
                                     "[build failed]",
                                     "[setup failed]",
                                     "COMPILATION ERROR",
                                     "Compilation failure",
                                     "build stopped",
                                     "CMake Error",
                                     ": error: ",
                                     ": fatal error: ",
                                     "undefined reference to",
                                     ": error TS",
                                     "failed to run",
                                     "Failed Suites",
                                     "Cannot find module",
                                     "ERR_MODULE_NOT_FOUND",
                                     "SyntaxError",
                                     "ImportError",
                                     "ModuleNotFoundError",
                                     "during collection",
                                     "_FailedTest",
                                     "Unable to find executable"};
/// The names that runners give to a file which they could not load.
constexpr std::array kUnloadedNames = {"*.py",      "*.[jt]s",       "*.[cm][jt]s",       "*.[jt]sx",
                                       "* \\[ * ]", "*_FailedTest*", "ERROR collecting*", "Test suite failed to run"};

template <size_t N>
bool fits_any(const std::string& line, const std::array<const char*, N>& globs) {
  return std::ranges::any_of(globs, [&](const char* glob) { return line_fits(line, glob); });
}

std::string failure_name(std::string_view line, const FailureLine& row) {
  line.remove_prefix(line.find(row.opening) + row.opening.size());
  // TAP numbers its tests, and the numbers shift when one is added.
  if (row.opening == "ok ") {
    line = trim(line.substr(std::min(line.find_first_not_of("0123456789"), line.size())));
    if (line.starts_with("- ")) line.remove_prefix(2);
  }
  return std::string(first_bytes(line.substr(0, line.find(row.closing)), 200));
}

}  // namespace

std::vector<TestLog::Failure> find_runner_failures(RunnerLines lines) {
  std::vector<TestLog::Failure> failures;
  bool is_open = false;
  for (const std::string_view raw : lines) {
    const std::string line = for_globs(raw);
    const auto* row = std::ranges::find_if(kFailureLines, [&](const auto& each) { return line_fits(line, each.glob); });
    if (row != kFailureLines.end() && !fits_any(line, kNotFailures)) {
      if (failures.size() == kMaxLogFailures) break;
      failures.push_back({failure_name(line, *row)});
      is_open = row->has_detail;
    } else if (is_open) {
      std::string& detail = failures.back().detail;
      is_open = !fits_any(line, kDetailEnds) && detail.size() + line.size() < kMaxDetailBytes;
      if (is_open && !fits_any(line, kDetailNoise)) detail += (detail.empty() ? "" : "\n") + line;
    }
  }
  return failures;
}

bool is_unbuilt(RunnerLines lines, const std::vector<TestLog::Failure>& failures) {
  const auto is_build_error = [](std::string_view line) {
    return std::ranges::any_of(kBuildErrors, [&](const char* sign) { return contains(line, sign); });
  };
  const auto is_file = [](const TestLog::Failure& failure) { return fits_any(failure.name, kUnloadedNames); };
  return std::ranges::all_of(failures, is_file) && std::ranges::any_of(lines, is_build_error);
}

}  // namespace smith::tasks
