#include "tasks/repo_runners.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"

namespace smith::tasks {
namespace {

using RunnerLines = std::span<const std::string_view>;

constexpr size_t kMaxRunnerLineBytes = 400;

/// A line as the globs here see it: trimmed, and with the middle of a long one cut out.
std::string for_globs(std::string_view line) {
  line = trim(line);
  if (line.size() <= kMaxRunnerLineBytes) return std::string(line);
  return fmt::format("{}{}", first_bytes(line, kMaxRunnerLineBytes / 2), last_bytes(line, kMaxRunnerLineBytes / 2));
}

bool line_fits(const std::string& line, const char* glob) { return ::fnmatch(glob, line.c_str(), 0) == 0; }

struct Tally {
  int64_t passed = 0;
  int64_t failed = 0;
  int64_t skipped = 0;
  int64_t unbuilt = 0;  ///< Of those that failed. They may have no test to run once they build.
  int64_t summaries = 0;
  const char* unit = "";
  bool is_comparable = true;  ///< Whether a run that passes prints counts too.
};

/// A line of counts such as "1 failed | 2 passed (3)".
Tally tally_words(RunnerLines lines, const char* glob) {
  Tally tally;
  for (const std::string_view line : lines) {
    if (!line_fits(for_globs(line), glob)) continue;
    tally.passed += count_before(line, {"passed"});
    tally.failed += count_before(line, {"failed"});
    tally.skipped += count_before(line, {"skipped", "ignored", "todo"});
    ++tally.summaries;
  }
  return tally;
}

Tally tally_cargo(RunnerLines lines) { return tally_words(lines, "test result: *"); }
Tally tally_jest(RunnerLines lines) { return tally_words(lines, "Tests: *[0-9] total"); }
Tally tally_vitest(RunnerLines lines) { return tally_words(lines, "Tests  *([0-9]*)"); }

/// Without -v, a run that passes names only its packages.
Tally tally_go(RunnerLines lines) {
  Tally tests;
  Tally packages{.unit = "packages: "};
  bool is_verbose = false;
  for (const std::string_view line : lines) {
    is_verbose = is_verbose || line.starts_with("=== RUN ");
    tests.passed += trim(line).starts_with("--- PASS: ") ? 1 : 0;
    tests.failed += trim(line).starts_with("--- FAIL: ") ? 1 : 0;
    tests.skipped += trim(line).starts_with("--- SKIP: ") ? 1 : 0;
    if (line.starts_with("ok  \t")) ++(line.ends_with("[no tests to run]") ? packages.skipped : packages.passed);
    if (line.starts_with("FAIL\t")) ++packages.failed;
    if (line.starts_with("FAIL\t") && line.ends_with(" failed]")) ++packages.unbuilt;
  }
  tests.summaries = packages.summaries = packages.passed + packages.failed + packages.skipped;
  return is_verbose ? tests : packages;
}

Tally tally_node(RunnerLines lines) {
  Tally tally;
  for (std::string_view line : lines) {
    if (!line.starts_with("# ") && !line.starts_with("ℹ ")) continue;
    line.remove_prefix(line.find(' ') + 1);
    const auto count = [&](std::string_view key) { return line.starts_with(key) ? count_after(line, key) : 0; };
    tally.passed += count("pass ");
    tally.failed += count("fail ") + count("cancelled ");
    tally.skipped += count("skipped ") + count("todo ");
    if (line.starts_with("duration_ms ")) ++tally.summaries;
  }
  return tally;
}

/// Pending tests are not counted: under --bail, a run that passes meets more of them than one that fails.
Tally tally_mocha(RunnerLines lines) {
  Tally tally;
  for (const std::string_view raw : lines) {
    const std::string line = for_globs(raw);
    const std::string words = line.substr(std::min(line.find_first_not_of("0123456789"), line.size()));
    if (line_fits(words, " passing ([0-9]*)")) {
      tally.passed += count_before(line, {"passing"});
      ++tally.summaries;
    }
    if (words == " failing") tally.failed += count_before(line, {"failing"});
  }
  return tally;
}

Tally tally_ctest(RunnerLines lines) {
  Tally tally;
  for (const std::string_view raw : lines) {
    const std::string line = for_globs(raw);
    if (!line_fits(line, "[0-9]*% tests passed*out of [0-9]*")) {
      if (line_fits(line, "[0-9]* - * (Skipped)*")) {
        --tally.passed;
        ++tally.skipped;
      }
      if (line_fits(line, "[0-9]* - * (Disabled)*")) ++tally.skipped;
      continue;
    }
    const int64_t failed = count_after(line, "passed, ");
    tally.failed += failed;
    tally.passed += count_after(line, "out of ") - failed;
    ++tally.summaries;
  }
  return tally;
}

Tally tally_maven(RunnerLines lines) {
  // Under --quiet, Maven counts only where something failed.
  Tally tally{.is_comparable = std::ranges::any_of(lines, [](auto line) { return line.starts_with("[INFO]"); })};
  for (const std::string_view line : lines) {
    if (!contains(line, "Tests run: ") || !contains(line, ", Errors: ") || contains(line, "Time elapsed")) continue;
    const int64_t failed = count_after(line, "Failures: ") + count_after(line, "Errors: ");
    const int64_t skipped = count_after(line, "Skipped: ");
    tally.failed += failed;
    tally.skipped += skipped;
    tally.passed += count_after(line, "Tests run: ") - failed - skipped;
    ++tally.summaries;
  }
  return tally;
}

constexpr std::array kTallies = {tally_cargo,  tally_go,    tally_node,  tally_jest,
                                 tally_vitest, tally_mocha, tally_ctest, tally_maven};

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

int64_t count_before(std::string_view line, std::initializer_list<std::string_view> words) {
  const std::vector<std::string_view> pieces = split(line, ' ');
  int64_t total = 0;
  for (size_t at = 1; at < pieces.size(); ++at) {
    int number = 0;
    std::from_chars(pieces[at - 1].begin(), pieces[at - 1].end(), number);
    if (std::ranges::any_of(words, [&](std::string_view word) { return pieces[at].starts_with(word); }))
      total += number;
  }
  return total;
}

int64_t count_after(std::string_view line, std::string_view key) {
  int number = 0;
  if (const size_t start = line.find(key); start != std::string_view::npos) {
    std::from_chars(line.begin() + start + key.size(), line.end(), number);
  }
  return number;
}

void add_runner_counts(RunnerLines lines, TestLog& log) {
  // What a Python test prints of another runner is no verdict.
  const bool is_judged = log.summaries > 0;
  for (const auto tally_of : kTallies) {
    const Tally tally = tally_of(lines);
    if (tally.summaries == 0) continue;
    std::vector<std::string> counts;
    if (tally.failed > 0) counts.push_back(fmt::format("{} failed", tally.failed));
    counts.push_back(fmt::format("{} passed", tally.passed));
    if (tally.skipped > 0) counts.push_back(fmt::format("{} skipped", tally.skipped));
    log.summary += fmt::format("{}{}{}", log.summary.empty() ? "" : "; ", tally.unit, join(counts, ", "));
    log.summaries += tally.summaries;
    const int64_t run = tally.is_comparable ? std::max<int64_t>(tally.passed + tally.failed - tally.unbuilt, 0) : 0;
    log.tests_run_in_all += run;
    if (is_judged) continue;
    log.tests_run += run;
    log.tests_skipped += tally.skipped;
    log.counts_failures = log.counts_failures || tally.failed > 0;
  }
}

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
