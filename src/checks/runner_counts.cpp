#include "checks/runner_counts.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace smith::checks {
namespace {

struct Tally {
  int64_t passed = 0;
  int64_t failed = 0;
  int64_t skipped = 0;
  /// How many of the failures are build failures. Those may turn out to have no tests once they build.
  int64_t unbuilt = 0;
  int64_t summaries = 0;
  const char* unit = "";
  bool is_comparable = true;  ///< Whether a passing run prints counts too, so that two runs can be compared.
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

/// Pending tests are not counted, because with --bail a passing run reaches more of them than a failing run does.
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
  // With --quiet, Maven prints counts only when something failed.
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

}  // namespace

void add_runner_counts(RunnerLines lines, TestLog& log) {
  // If a Python runner gave a summary, the output of any other runner was printed by a test and is not the result.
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
    log.counts_packages = log.counts_packages || *tally.unit != '\0';
    log.tests_failed += tally.failed;
    log.tests_run += run;
    log.tests_skipped += tally.skipped;
    log.counts_failures = log.counts_failures || tally.failed > 0;
  }
}

}  // namespace smith::checks
