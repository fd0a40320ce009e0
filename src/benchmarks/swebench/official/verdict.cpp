#include "benchmarks/swebench/official/verdict.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "base/text.h"
#include "benchmarks/swebench/official/eval_script.h"
#include "benchmarks/swebench/official/words.h"

namespace smith::swebench {
namespace {

/// The first exit code that the log records, unless it is 0.
std::optional<std::string_view> failing_exit_code(std::string_view log) {
  for (size_t at = log.find(kExitCodeMarker); at != std::string_view::npos; at = log.find(kExitCodeMarker, at + 1)) {
    std::string_view rest = log.substr(at + kExitCodeMarker.size());
    while (const size_t size = leading_space(rest)) rest.remove_prefix(size);
    if (rest.starts_with('-')) rest.remove_prefix(1);
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    if (digits.empty()) continue;
    return digits.find_first_not_of('0') == std::string_view::npos ? std::nullopt : std::optional(digits.substr(0, 9));
  }
  return std::nullopt;
}

/// Some listed ids were cut at a space inside their brackets. Such an id matches all that begin with it, provided
/// that they all pass or all do not.
std::string_view status_of_listed(const std::string& id, const Statuses& statuses) {
  const std::string_view exact = statuses.of(id);
  if (!exact.empty() || std::ranges::count(id, '[') <= std::ranges::count(id, ']')) return exact;
  const Statuses::Entry* first = nullptr;
  const Statuses::Entries& entries = statuses.entries();
  for (auto at = entries.lower_bound(id); at != entries.end() && at->first.starts_with(id); ++at) {
    if (first != nullptr && is_pass(first->status) != is_pass(at->second.status)) return {};
    if (first == nullptr || at->second.order < first->order) first = &at->second;
  }
  return first == nullptr ? std::string_view() : first->status;
}

Tally tally_list(const std::vector<std::string>& ids, const Statuses& statuses, bool may_be_skipped) {
  Tally tally;
  for (const std::string& id : ids) {
    const std::string_view status = status_of_listed(id, statuses);
    if (is_pass(status) || (may_be_skipped && status == "SKIPPED")) {
      tally.success.push_back(id);
    } else if (status.empty() || status == "SKIPPED" || is_failure(status)) {
      tally.failure.push_back(id);
    }
  }
  return tally;
}

std::string_view leading_identifier(std::string_view text) {
  const auto end =
      std::ranges::find_if(text, [](char c) { return std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '_'; });
  return {text.begin(), end};
}

/// The tests that a patch adds, or changes a line of, as far as its context shows.
std::set<std::string_view> tests_changed_by(std::string_view patch) {
  std::set<std::string_view> names;
  std::string_view current;
  bool decorated = false;
  for_each_line(patch, [&](std::string_view line) {
    if (line.empty() || line.starts_with("+++ ") || line.starts_with("--- ")) return;
    const bool is_change = line.starts_with('+') || line.starts_with('-');
    std::string_view code = trim(line.substr(1));
    if (line.starts_with("@@")) {
      code = trim(line.substr(line.rfind("@@") + 2));
      current = {};
      decorated = false;
    }
    if (code.starts_with("async ")) code.remove_prefix(6);
    if (code.starts_with("def test")) {
      current = leading_identifier(code.substr(4));
      if (std::exchange(decorated, false)) names.insert(current);
    } else if (code.starts_with('@') || code.starts_with("class ")) {
      current = {};
    }
    if (!is_change || code.empty()) return;
    if (!current.empty()) names.insert(current);
    decorated = decorated || code.starts_with('@');
  });
  return names;
}

}  // namespace

std::string_view function_of(std::string_view id) {
  id = before(before(id, "["), " ");
  return id.substr(id.rfind(':') + 1);
}

std::string_view test_output_of(std::string_view log) {
  const size_t start = log.find(kStartMarker);
  if (start == std::string_view::npos) return log;
  return before(before(log.substr(start + kStartMarker.size()), kStartMarker), kEndMarker);
}

Result<Statuses> read_statuses(Parser parser, std::string_view raw) {
  std::string log = replace_all(raw, "\r\n", "\n");
  std::ranges::replace(log, '\r', '\n');
  for (const std::string_view sign :
       {kNotAppliedMarker, std::string_view(">>>>> Reset Failed"), std::string_view(">>>>> Tests Errored"),
        std::string_view(">>>>> Tests Timed Out")}) {
    if (contains(log, sign)) return fail(Cause::input, "the log says \"{}\"", sign);
  }
  if (!contains(log, kStartMarker)) return fail(Cause::input, "the tests never started");
  if (!contains(log, kEndMarker)) return fail(Cause::input, "the tests never ended");

  Statuses statuses = parse_log(parser, test_output_of(log));
  if (statuses.entries().empty()) statuses = parse_log(parser, log);
  if (statuses.entries().empty()) return fail(Cause::input, "the log holds no test's result");
  const auto failed = [](const auto& entry) { return is_failure(entry.second.status); };
  if (const auto code = failing_exit_code(log); code && std::ranges::none_of(statuses.entries(), failed)) {
    return fail(Cause::input, "the tests exited with code {}, though the log shows no failure", *code);
  }
  return statuses;
}

Tallies tally(const Tests& tests, const Statuses& statuses) {
  return {tally_list(tests.fail_to_pass, statuses, false), tally_list(tests.pass_to_pass, statuses, true)};
}

std::vector<std::string> short_of_success(const Tests& tests, const Tallies& tallies) {
  std::vector<std::string> ids;
  const auto add = [&](const std::vector<std::string>& listed, const Tally& tally) {
    const std::set<std::string_view> succeeded(tally.success.begin(), tally.success.end());
    std::ranges::copy_if(listed, std::back_inserter(ids),
                         [&](const std::string& id) { return !succeeded.contains(id); });
  };
  add(tests.fail_to_pass, tallies.fail_to_pass);
  add(tests.pass_to_pass, tallies.pass_to_pass);
  return ids;
}

Comparison compare_runs(const Tests& tests, const Statuses& baseline, const Statuses& now) {
  const std::set<std::string_view> changed = tests_changed_by(test_patch_of(tests.script));
  std::set<std::string_view> passing;
  Comparison comparison;
  for (const auto& [id, entry] : now.entries()) {
    const std::string_view first = baseline.of(id);
    if (is_pass(entry.status)) passing.insert(function_of(id));
    if (is_pass(entry.status) && !is_pass(first)) ++comparison.fixed;
    if (is_failure(entry.status) && !is_pass(first)) {
      const bool is_tolerated = is_failure(first) && !changed.contains(function_of(id));
      (is_tolerated ? comparison.still_failing : comparison.blocking).push_back(id);
    }
  }
  for (const auto& [id, entry] : baseline.entries()) {
    const std::string_view status = now.of(id);
    // A test that is now skipped or missing does not count as fixed, unless its failure was only a traceback's heading.
    const std::string_view function = function_of(id);
    const bool is_gone = status.empty() && changed.contains(function) && !passing.contains(function);
    if (is_pass(entry.status) ? !is_pass(status) : is_failure(entry.status) && (status == "SKIPPED" || is_gone)) {
      comparison.blocking.push_back(id);
    }
  }
  return comparison;
}

}  // namespace smith::swebench
