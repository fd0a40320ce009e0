#include "checks/runner_failures.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"

namespace smith::checks {
namespace {

constexpr std::array kFailureLines = std::to_array<ResultLine>({
    {Runner::go, "--- FAIL: *", ": ", " ("},                             // Go
    {Runner::cargo, "test * ... FAILED", " ", " ... ", false},           // cargo
    {Runner::cargo, "---- * stdout ----", " ", " stdout"},               //
    {Runner::googletest, "\\[  FAILED  ] * ms)", "] ", " (", false},     // GoogleTest
    {Runner::tap, "not ok *", "ok ", " # "},                             // TAP
    {Runner::node, "✖ * ([0-9]*ms)", " ", " ("},                         // node --test
    {Runner::other, "● *", " ", "\n"},                                   // Jest
    {Runner::other, "FAIL  *", "  ", "\n"},                              // Vitest
    {Runner::ctest, "[0-9]*/* Test *#*: *\\*\\*\\*[FTE]*", ": ", " ."},  // CTest
    {Runner::other, "\\[ERROR] *Time elapsed*<<< *", "] ", " "},         // Maven
    {Runner::other, "*(*)  Time elapsed*<<< *", "", "  "},               //
});
constexpr std::array kNotFailures = {"not ok * # TODO*", "not ok * # SKIP*", "● Console", "*Tests run: *"};

/// Lines that end the description of a failure.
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
/// Lines of a failure's description that do not help to fix it.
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

}  // namespace

std::vector<TestLog::Failure> find_runner_failures(RunnerLines lines) {
  std::vector<TestLog::Failure> failures;
  bool is_open = false;
  // With -v, Go prints a test's output before its result.
  std::map<std::string, std::string> said_by;
  std::string* said = nullptr;
  for (const std::string_view raw : lines) {
    const std::string line = for_globs(raw);
    if (line.starts_with("=== ")) {
      said = &said_by[line.substr(line.rfind(' ') + 1)];
    } else if (said != nullptr && raw.starts_with("    ") && !line.starts_with("--- ")) {
      if (said->size() + line.size() < kMaxDetailBytes) *said += (said->empty() ? "" : "\n") + line;
    }
    const auto* row = std::ranges::find_if(kFailureLines, [&](const auto& each) { return line_fits(line, each.glob); });
    if (row != kFailureLines.end() && !fits_any(line, kNotFailures)) {
      if (failures.size() == kMaxLogFailures) break;
      const std::string name = row->name_in(line);
      failures.push_back({name, row->runner == Runner::go ? said_by[name] : "", row->runner});
      is_open = row->has_detail;
    } else if (is_open) {
      std::string& detail = failures.back().detail;
      is_open = !fits_any(line, kDetailEnds) && detail.size() + line.size() < kMaxDetailBytes;
      if (is_open && !fits_any(line, kDetailNoise)) detail += (detail.empty() ? "" : "\n") + line;
    }
  }
  return failures;
}

bool names_a_file(const std::string& name) { return fits_any(name, kUnloadedNames); }

bool is_unbuilt(RunnerLines lines, const std::vector<TestLog::Failure>& failures) {
  const auto is_build_error = [](std::string_view line) {
    return std::ranges::any_of(kBuildErrors, [&](const char* sign) { return contains(line, sign); });
  };
  const auto is_file = [](const TestLog::Failure& failure) { return names_a_file(failure.name); };
  return std::ranges::all_of(failures, is_file) && std::ranges::any_of(lines, is_build_error);
}

}  // namespace smith::checks
