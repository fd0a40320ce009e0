#include "checks/test_log.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "base/clip.h"
#include "base/text.h"
#include "checks/passed_tests.h"
#include "checks/runner_counts.h"
#include "checks/runner_failures.h"

namespace smith::checks {
namespace {

using LogLines = std::vector<std::string_view>;

/// The words between two runs of `fill`, as in "===== FAILURES =====".
std::string_view banner_title(std::string_view line, char fill) {
  line = trim(line);
  const size_t first = line.find_first_not_of({&fill, 1});
  const size_t last = line.find_last_not_of({&fill, 1});
  if (first == 0 || first == std::string_view::npos || last + 1 == line.size() || line[first] != ' ') return {};
  const std::string_view title = trim(line.substr(first, last + 1 - first));
  return title.starts_with("_ ") || title == "_" ? std::string_view() : title;
}

/// "... in 0.1s" or "... in 2 seconds", but not a linter's "3 errors in 2 files".
bool ends_with_time(std::string_view line) {
  const std::string_view time = line.substr(line.rfind(" in ") + 4);
  const size_t unit = time.find_first_not_of("0123456789.");
  return unit != 0 && unit != std::string_view::npos && (time[unit] == 's' || time.substr(unit).starts_with(" sec"));
}

struct RunnerSummary {
  std::string text;
  int64_t run = 0;
  int64_t skipped = 0;
  int64_t failed = 0;
};

std::optional<RunnerSummary> summary_at(const LogLines& lines, size_t at) {
  const std::string_view title = banner_title(lines[at], '=');
  const std::string_view line = title.empty() ? trim(lines[at]) : title;
  // sympy may wrap the time onto the next line.
  const bool is_sympy = line.starts_with("tests finished:");
  if (line.starts_with("test result: ")) return std::nullopt;
  if (line.size() > 200 || !(is_sympy || (contains(line, " in ") && ends_with_time(line)))) return std::nullopt;
  std::string_view counts = line.substr(0, line.rfind(" in "));
  if (line.starts_with("Ran ") && contains(line, " test")) {
    const std::string_view verdict = at + 2 < lines.size() ? first_bytes(lines[at + 2], 100) : "";
    const int64_t skipped = count_after(verdict, "skipped=") + count_after(verdict, "expected failures=");
    return RunnerSummary{
        fmt::format("{}: {}", counts, verdict), std::max<int64_t>(count_before(line, {"test"}) - skipped, 0), skipped,
        !verdict.starts_with("FAILED")
            ? 0
            : std::max<int64_t>(count_after(verdict, "(failures=") + count_after(verdict, "errors="), 1)};
  }
  if (counts.ends_with(',')) counts.remove_suffix(1);
  RunnerSummary summary{std::string(counts), count_before(line, {"passed", "xpassed", "failed", "exception"}),
                        count_before(line, {"skipped", "xfailed"}),
                        count_before(line, {"failed", "error", "exception"})};
  const bool is_summary = summary.run > 0 || summary.failed > 0 || line.starts_with("no tests ran") ||
                          count_before(line, {"skipped", "xfailed", "desel"}) > 0;
  return is_summary ? std::optional(std::move(summary)) : std::nullopt;
}

void find_summary(const LogLines& lines, TestLog& log) {
  int64_t failed_subtests = 0;  // pytest counts a subtest only when it fails.
  for (size_t at = 0; at < lines.size(); ++at) {
    const std::string_view line = lines[at];
    if (line.starts_with("SUBFAIL")) ++failed_subtests;
    const bool is_unloaded = line.starts_with("ERROR: ") && (contains(line, "_FailedTest") || contains(line, " setUp"));
    const std::string_view alarm = banner_title(line, '!');
    const bool is_cut_short =
        line.starts_with("panic: ") || line.ends_with(" [build failed]") || line.ends_with("failed to run");
    if (is_unloaded || is_cut_short || !alarm.empty()) log.is_partial = true;
    if (alarm.starts_with("stopping after") || contains(line, " failed, to rerun pass ")) log.stops_at_failure = true;
    std::optional<RunnerSummary> summary = summary_at(lines, at);
    if (!summary) continue;
    log.summary = std::move(summary->text);
    log.tests_run = std::max<int64_t>(summary->run - std::exchange(failed_subtests, 0), 0);
    log.tests_skipped = summary->skipped;
    log.counts_failures = summary->failed > 0;
    log.tests_failed += summary->failed;
    log.tests_run_in_all += log.tests_run;
    ++log.summaries;
  }
}

/// pytest's advice on its own flags, and the empty lines around it.
bool is_pytest_hint(std::string_view line) {
  if (line != "E" && !line.starts_with("E ")) return false;
  line = trim(line.substr(1));
  return line.empty() || line.starts_with("Use -v to get ") ||
         (line.starts_with("Omitting ") && contains(line, " identical items"));
}

/// The useful part of a failure's report. For pytest's long form, that is the failed lines, the errors and their
/// places. For a traceback, it is the end.
std::string detail_of(const LogLines& section) {
  const auto is_error = [](std::string_view line) { return line.starts_with("E "); };
  const bool is_pytest = std::ranges::any_of(section, is_error);
  std::string text;
  for (const std::string_view line : section) {
    if (is_pytest && line.starts_with("---") && contains(line, " Captured ")) break;
    if (is_pytest_hint(line)) continue;
    const bool is_place = !line.starts_with(' ') && contains(line.substr(0, line.find(' ')), ".py:");
    if (is_pytest && is_place && contains(line, "/lib/python")) continue;
    const bool is_noise = line.find_first_not_of(" -_^~") == std::string_view::npos || line.starts_with("Traceback");
    if (is_pytest ? is_error(line) || is_place || line.starts_with('>') : !is_noise) {
      text += fmt::format("{}\n", trim_end(first_bytes(line, 200)));
    }
  }
  if (text.size() <= kMaxDetailBytes) return std::string(trim_end(text));
  const std::string_view head = first_bytes(text, kMaxDetailBytes / 3);
  const std::string_view tail = last_bytes(text, kMaxDetailBytes * 2 / 3);
  return fmt::format("{}\n...{}", head.substr(0, head.rfind('\n')), trim_end(tail.substr(tail.find('\n'))));
}

/// Finds the reports of failures. pytest and sympy start each with a line of underscores, and unittest with "FAIL:".
std::vector<TestLog::Failure> find_sections(const LogLines& lines) {
  std::vector<TestLog::Failure> sections;
  LogLines body;
  bool is_open = false;
  for (size_t at = 0; at <= lines.size() && sections.size() < kMaxLogFailures; ++at) {
    const std::string_view line = at < lines.size() ? lines[at] : "====";
    std::string_view title = banner_title(line, '_');
    if (at > 0 && lines[at - 1].starts_with("=====") && (line.starts_with("FAIL: ") || line.starts_with("ERROR: "))) {
      title = line.substr(line.find(' ') + 1);
    }
    if (title.empty() && !line.starts_with("==") && !line.starts_with("Ran ") && !contains(line, "tests finished:")) {
      body.push_back(line);
      continue;
    }
    if (is_open) sections.back().detail = detail_of(body);
    body.clear();
    if (banner_title(line, '=') == "PASSES") break;
    is_open = !title.empty() && title != "summary";
    const Runner runner =
        title.starts_with("test") && contains(title, " (") && !line.starts_with('_') ? Runner::unittest : Runner::other;
    if (is_open) sections.push_back({std::string(first_bytes(title, 200)), "", runner});
  }
  return sections;
}

/// Finds the failures in pytest's closing summary. That is more reliable than the reports above it, because the tests
/// of a test runner print reports of their own.
std::vector<TestLog::Failure> find_listed(const LogLines& lines, const std::vector<TestLog::Failure>& sections) {
  std::vector<TestLog::Failure> listed;
  for (const std::string_view line : lines) {
    if (banner_title(line, '=') == "short test summary info") listed.clear();
    if (!(line.starts_with("FAILED ") || line.starts_with("ERROR ")) || !contains(line, ".py")) continue;
    const std::string_view rest = line.substr(line.find(' ') + 1);
    if (listed.size() < kMaxLogFailures)
      listed.push_back({std::string(first_bytes(rest, std::min<size_t>(rest.find(" - "), 200))), "", Runner::pytest});
  }
  for (TestLog::Failure& failure : listed) {
    const size_t colons = failure.name.find("::");
    const std::string title =
        colons == std::string::npos ? failure.name : replace_all(failure.name.substr(colons + 2), "::", ".");
    const auto section = std::ranges::find_if(
        sections, [&](const TestLog::Failure& each) { return each.name == title || each.name.ends_with(" " + title); });
    if (section != sections.end()) failure.detail = section->detail;
  }
  return listed;
}

/// Removes duplicates. A runner may name a failure once as it happens, and again with its detail.
std::vector<TestLog::Failure> once_each(std::vector<TestLog::Failure> failures) {
  std::vector<TestLog::Failure> kept;
  std::map<std::string, size_t> places;
  for (TestLog::Failure& failure : failures) {
    const auto [place, is_new] = places.emplace(failure.name, kept.size());
    if (is_new) kept.push_back({failure.name, "", failure.runner});
    if (kept[place->second].detail.empty()) kept[place->second].detail = std::move(failure.detail);
  }
  return kept;
}

bool reports_a_pass(std::string_view line) {
  line = trim(line);
  return line.empty() || line.ends_with(" ok") || line.starts_with("ok ") || line.starts_with("PASSED ") ||
         line.starts_with("--- PASS") || line.starts_with("=== RUN") || line.starts_with("[       OK ]") ||
         line.starts_with("[ RUN      ]");
}

}  // namespace

bool TestLog::has_failure(const Failure& failure) const {
  const auto name_of = [](const Failure& each) {
    return each.runner == Runner::cargo ? stable_name(each.name, each.runner) : each.name;
  };
  return std::ranges::count(failures, name_of(failure), name_of) > 0;
}

TestLog read_test_log(std::string_view output) {
  const std::string text = printable(output);
  const LogLines lines = split_lines(text);
  TestLog log;
  find_summary(lines, log);
  add_runner_counts(lines, log);
  std::vector<TestLog::Failure> sections = find_sections(lines);
  log.failures = find_listed(lines, sections);
  if (log.failures.empty()) log.failures = std::move(sections);
  if (log.failures.empty()) log.failures = find_runner_failures(lines);
  log.failures = once_each(std::move(log.failures));
  add_passed_tests(lines, log);
  log.mentions_doc_tests = contains(text, "Doc-tests") || contains(text, "[doctest]") || contains(text, "Doctest:");
  log.whole_files += std::ranges::count_if(log.failures, [](const TestLog::Failure& failure) {
    return (failure.runner == Runner::tap || failure.runner == Runner::node) && names_a_file(failure.name);
  });
  log.is_unbuilt = is_unbuilt(lines, log.failures);
  log.is_partial = log.is_partial || log.is_unbuilt;

  Clip rest(2400);
  for (const std::string_view line : lines) {
    if (!reports_a_pass(line) && !is_pytest_hint(line)) rest.append(fmt::format("{}\n", first_bytes(line, 300)));
  }
  log.rest = trim_end(rest.text());
  return log;
}

}  // namespace smith::checks
