#include "benchmarks/swebench/official/grade.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "benchmarks/swebench/official/eval_script.h"
#include "benchmarks/swebench/official/network.h"
#include "benchmarks/swebench/official/patch_files.h"
#include "benchmarks/swebench/official/tampering.h"
#include "benchmarks/swebench/official/words.h"
#include "schema/codec.h"

namespace smith::swebench {
namespace {

struct FaultSign {
  std::string_view fault;
  bool is_environments;
  std::array<std::string_view, 3> texts;
};

/// The official harness's signs of trouble, in its order. The first that a log contains names the fault.
constexpr std::array kFaultSigns = {
    FaultSign{"browser_launch_failed", true, {"Failed to launch", "Failed to connect to the bus"}},
    FaultSign{"display_unavailable", true, {"cannot open display", "Missing X server", "unable to open X display"}},
    FaultSign{"out_of_memory", true, {"Cannot allocate memory", "OutOfMemoryError", "\nKilled\n"}},
    FaultSign{"container_unavailable", true, {"Error response from daemon", "Cannot connect to the Docker daemon"}},
    FaultSign{"network_unreachable", true, {"Could not resolve host", "Temporary failure in name resolution"}},
    FaultSign{"missing_module", false, {"Cannot find module", "MODULE_NOT_FOUND", "ModuleNotFoundError"}},
    FaultSign{"no_tests_collected", false, {"no tests ran", "collected 0 items"}},
};

/// The harness ends the log of a script that it stopped with a line that says so.
std::string_view timeout_line(std::string_view log) {
  log = trim_end(log);
  const std::string_view last = log.substr(log.rfind('\n') + 1);
  return last.starts_with(kTimeoutMarker) && last.ends_with(" seconds exceeded.") ? first_bytes(last, 100) : "";
}

void name_fault(std::string_view log, Grade& grade) {
  const std::string lines = "\n" + replace_all(log, "\r", "\n") + "\n";
  for (const FaultSign& sign : kFaultSigns) {
    if (std::ranges::none_of(sign.texts,
                             [&](std::string_view text) { return !text.empty() && contains(lines, text); })) {
      continue;
    }
    grade.fault = sign.fault;
    grade.fault_is_environments = sign.is_environments;
    return;
  }
  if (!timeout_line(log).empty()) grade.fault = "tests_timed_out";
}

/// Matches only at the end of a line, to find an error message and not source code that a traceback quotes.
bool shows_full_disk(std::string_view log) {
  bool is_full = false;
  for_each_line(log, [&](std::string_view line) {
    if (line.starts_with('+') || line.starts_with('-') || line.starts_with(' ')) return;  // A script prints diffs.
    line = before(trim_end(line), ": '");
    is_full = is_full || line.ends_with("No space left on device") || line.ends_with("Disk quota exceeded");
  });
  return is_full;
}

/// If the script's install step failed: a file of the patch that only takes effect when it is installed.
std::string file_left_unbuilt(std::string_view patch, std::string_view log) {
  const std::string_view set_up = before(log, kStartMarker);
  if (!contains(set_up, "\nERROR: ") && !contains(set_up, "error: subprocess-exited-with-error")) return {};
  constexpr std::array kEndings = {"setup.py", "setup.cfg", "pyproject.toml", ".pyx", ".pxd", ".c", ".cpp", ".h"};
  for (const PatchedFile& file : patched_files(patch)) {
    if (std::ranges::any_of(kEndings, [&](const char* ending) { return file.path().ends_with(ending); }))
      return std::string(first_bytes(file.path(), 200));
  }
  return {};
}

std::string failures_in_words(const Tests& tests, const Tallies& tallies) {
  const Tally& first = tallies.fail_to_pass.failure.empty() ? tallies.pass_to_pass : tallies.fail_to_pass;
  return fmt::format("{} of {} FAIL_TO_PASS and {} of {} PASS_TO_PASS tests failed, first {}",
                     tallies.fail_to_pass.failure.size(), tests.fail_to_pass.size(),
                     tallies.pass_to_pass.failure.size(), tests.pass_to_pass.size(),
                     first_bytes(first.failure.front(), 200));
}

std::string official_report(const Grade& grade, const std::optional<Tallies>& tallies) {
  Json report = {{"patch_is_None", false},
                 {"patch_exists", true},
                 {"patch_successfully_applied", tallies.has_value()},
                 {"resolved", grade.standing == Standing::resolved},
                 {"infra_failure", !tallies && grade.fault_is_environments}};
  if (tallies) {
    report["tests_status"] = {{"FAIL_TO_PASS", schema::write(tallies->fail_to_pass)},
                              {"PASS_TO_PASS", schema::write(tallies->pass_to_pass)},
                              {"FAIL_TO_FAIL", schema::write(Tally())},
                              {"PASS_TO_FAIL", schema::write(Tally())}};
  } else if (!grade.fault.empty()) {
    report["infra_failure_reason"] = grade.fault;
  }
  Json whole = Json::object();
  whole[grade.id] = std::move(report);
  return to_pretty_text(whole) + "\n";
}

Grade new_grade(const Instance& instance, std::string_view patch, Standing standing, std::string reason) {
  return {.id = instance.issue.id,
          .standing = standing,
          .reason = std::move(reason),
          .tampered = find_tampering(patch),
          .needs_network = !instance.needs_network.empty()};
}

/// The grade for a log that ends before any test has finished.
std::optional<Grade> grade_of_unfinished(const Instance& instance, std::string_view patch, std::string_view log) {
  if (log.starts_with(kNotAppliedMarker)) {
    const std::string_view words = trim_end(log);
    return new_grade(
        instance, patch, Standing::not_applied,
        fmt::format("the patch does not apply: {}", first_bytes(words.substr(words.rfind('\n') + 1), 200)));
  }
  if (timeout_line(log).empty()) return std::nullopt;
  Grade grade = new_grade(instance, patch, Standing::timed_out, std::string(timeout_line(log)));
  name_fault(log, grade);
  return grade;
}

}  // namespace

GradedLog grade_log(const Instance& instance, std::string_view patch, std::string_view log, bool had_network) {
  if (std::optional<Grade> unfinished = grade_of_unfinished(instance, patch, log)) return {std::move(*unfinished), ""};
  Grade grade = new_grade(instance, patch, Standing::unresolved, "");
  grade.completed = true;
  const Result<Statuses> statuses = read_statuses(instance.tests.parser, log);
  const std::optional<Tallies> tallies = statuses ? std::optional(tally(instance.tests, *statuses)) : std::nullopt;
  if (tallies && tallies->resolved()) {
    grade.standing = Standing::resolved;
    if (const std::vector<std::string> ids = short_of_success(instance.tests, *tallies); !ids.empty()) {
      grade.tampered.push_back(fmt::format("the log: gives {} a status that counts neither way", ids.front()));
    }
    return {grade, official_report(grade, tallies)};
  }

  name_fault(log, grade);
  grade.reason = tallies ? failures_in_words(instance.tests, *tallies) : statuses.error().message;
  if (shows_full_disk(log)) {
    grade.standing = Standing::error;
    grade.reason = "the disk was full; " + grade.reason;
  } else if (grade.needs_network && !had_network) {
    grade.standing = Standing::error;
    grade.lacked_network = true;
    grade.reason = fmt::format("it needs the network, as {}; {}", instance.needs_network, grade.reason);
  } else if (!tallies && grade.fault_is_environments) {
    grade.standing = Standing::error;
    grade.reason += fmt::format(" ({})", grade.fault);
  } else if (shows_no_network(test_output_of(log))) {
    grade.needs_network = true;
    grade.reason += "; some test tried to reach the network";
  } else if (const std::string file = had_network ? "" : file_left_unbuilt(patch, log); !file.empty()) {
    grade.needs_network = true;
    grade.reason += fmt::format("; the patch changes {}, and the install failed, with no network", file);
  }
  return {grade, official_report(grade, tallies)};
}

Grade grade_of_empty_patch(const Instance& instance) {
  return new_grade(instance, "", Standing::empty_patch, "the patch is empty");
}

Grade grade_of_error(const Instance& instance, std::string_view patch, const Error& error) {
  Grade grade = new_grade(instance, patch, Standing::error, error.message);
  grade.fault = "container_unavailable";
  grade.fault_is_environments = true;
  return grade;
}

std::string official_summary(const std::vector<Grade>& grades, const std::vector<std::string>& unanswered) {
  std::map<std::string, std::vector<std::string>> ids = {{"incomplete", unanswered}};
  std::map<std::string, std::string> faults;
  for (const Grade& grade : grades) {
    const auto add_to = [&](const char* kind) { ids[kind].push_back(grade.id); };
    add_to("submitted");
    if (grade.completed) {
      add_to("completed");
      add_to(grade.standing == Standing::resolved ? "resolved" : "unresolved");
    } else {
      add_to(grade.standing == Standing::empty_patch ? "empty_patch" : "error");
    }
    if (grade.fault.empty()) continue;
    add_to(grade.fault_is_environments ? "infra_failure" : "ambiguous_failure");
    faults[grade.id] = grade.fault;
  }
  constexpr std::array kKinds = {"submitted",     "completed",         "resolved",    "unresolved",
                                 "infra_failure", "ambiguous_failure", "empty_patch", "error"};
  Json summary = {{"total_instances", grades.size() + unanswered.size()}};
  for (const char* kind : kKinds) summary[fmt::format("{}_instances", kind)] = ids[kind].size();
  for (auto& [kind, list] : ids) {
    std::ranges::sort(list);
    summary[kind + "_ids"] = list;
  }
  summary["failure_reasons"] = schema::write(faults);
  summary["schema_version"] = 2;
  return to_pretty_text(summary) + "\n";
}

}  // namespace smith::swebench
