#include "benchmarks/swebench/grader.h"

#include <set>

#include "base/private_files.h"
#include "base/text.h"
#include "base/text_file.h"
#include "benchmarks/swebench/official/eval_script.h"
#include "benchmarks/swebench/official/network.h"
#include "benchmarks/swebench/run.h"
#include "schema/rows.h"

namespace smith::swebench {
namespace {

/// The official harness uses a run id in the names of its folders and its summary.
constexpr std::string_view kOfficialRunId = "smith";
constexpr size_t kMaxKeptFileBytes = 4 * kMaxSwebenchLogBytes;

fs::path official_folder(const fs::path& out, const Prediction& prediction) {
  return out / "logs/run_evaluation" / kOfficialRunId / prediction.model_folder() / prediction.id;
}

/// The first line of run_instance.log. A run depends only on this, the patch and the script.
std::string conditions_of(const Instance& instance, const Grader& grader) {
  return fmt::format("Image {}, for at most {:g} s{}\n", instance.issue.image, grader.limit.count(),
                     grader.has_network(instance) ? ", with the network" : "");
}

/// The log of an identical earlier run, if it can be reused. A log is written last and atomically, so it is complete.
std::optional<std::string> kept_log(const Grader& grader, const Instance& instance, const Prediction& prediction) {
  const fs::path folder = official_folder(grader.out, prediction);
  const auto read = [&](const char* name) { return read_file(folder / name, kMaxKeptFileBytes).value_or(""); };
  if (read("patch.diff") != prediction.patch || read("eval.sh") != instance.tests.script ||
      !read("run_instance.log").starts_with(conditions_of(instance, grader))) {
    return std::nullopt;
  }
  std::string log = read("test_output.txt");
  if (grader.has_network(instance) && shows_no_network(log)) return std::nullopt;
  // A run that was not given the network that it needs is reused, since it would fail in the same way again.
  if (log.empty() || grade_log(instance, "", log, true).grade.standing == Standing::error) {
    return std::nullopt;
  }
  return log;
}

/// Returns the text of test_output.txt, and appends to `account`, the text of run_instance.log.
Result<std::string> run_in_image(const Grader& grader, const Instance& instance, const std::string& patch,
                                 std::string& account, const Deadline& deadline) {
  HeldImage image = SMITH_TRY(hold_image(instance.issue.image, grader.images, grader.setup, deadline));
  image.options.network = grader.has_network(instance);
  // Those variables are what keeps pip offline.
  if (image.options.network) image.options.variables.clear();
  if (image.lease) account += fmt::format("Its id is {}\n", image.lease->id);
  const auto project = SMITH_TRY(workspace::Project::open(image.options, deadline));
  const workspace::Workspace place = SMITH_TRY(workspace::Workspace::make(*project, deadline));
  const PatchAttempts attempts = SMITH_TRY(apply_as_officially(place, patch, deadline));
  if (!attempts.applied) {
    const std::string log = fmt::format("{}:\n{}", kNotAppliedMarker, attempts.log);
    account += log;
    return log;
  }
  account += fmt::format(">>>>> Applied Patch:\n{}", attempts.log);

  const Clock::time_point start = Clock::now();
  workspace::Ran ran = SMITH_TRY(run_test_script(place, instance.tests, grader.limit, deadline));
  account += fmt::format("Test runtime: {:.2f} seconds\n", seconds_since(start));
  if (!ran.exit) {
    return fmt::format("{}\n\n{}{:.0f} seconds exceeded.", ran.output, kTimeoutMarker, grader.limit.count());
  }
  // A script that stops this early points to the machine: the patch could only do that by killing the shell.
  if (!contains(ran.output, kStartMarker)) {
    return fail(Cause::system, "the script {} before its tests began: {}", ran.exit->describe(),
                last_bytes(trim(ran.output), 300));
  }
  return std::move(ran.output);
}

Result<Grade> report_in(const fs::path& folder, GradedLog graded) {
  if (graded.report.empty()) {
    remove_tree(folder / "report.json");
  } else {
    SMITH_TRY(make_private_folders(folder));
    SMITH_TRY(write_private_file(folder / "report.json", graded.report));
  }
  return std::move(graded.grade);
}

}  // namespace

Result<std::vector<Instance>> read_instances(const fs::path& data) {
  std::vector<Instance> instances;
  std::set<std::string> seen;
  SMITH_TRY(for_each_row(data, [&](const Json& row) -> Result<> {
    Instance instance = SMITH_TRY(read_instance(row));
    if (!seen.insert(instance.issue.id).second)
      return fail(Cause::input, "instance_id: {} comes twice", instance.issue.id);
    instances.push_back(std::move(instance));
    return {};
  }));
  return instances;
}

bool Grader::must_run(const Instance& instance, const Prediction& prediction) const {
  return !prediction.patch.value_or("").empty() && !kept_log(*this, instance, prediction);
}

Result<> Grader::check_settings() const {
  if (!grants_network || setup.container.empty()) return {};
  return fail(Cause::input, "--grade-with-network does not work with --container, since the container has no network");
}

Result<Grade> Grader::grade(const Instance& instance, const Prediction& prediction, const Deadline& deadline) const {
  Grade grade = SMITH_TRY(grade_patch(instance, prediction, deadline));
  if (grade.standing == Standing::resolved || has_network(instance)) return grade;
  if (lacks_network(instance)) grade.lacked_network = true;
  if (grade.lacked_network || !grade.needs_network || instance.gold_patch.empty()) return grade;

  std::string account;
  const Result<std::string> log = run_in_image(*this, instance, instance.gold_patch, account, deadline);
  SMITH_TRY(deadline.check());
  if (!log) return grade;
  const Grade gold = grade_log(instance, instance.gold_patch, *log, false).grade;
  grade.lacked_network = gold.standing != Standing::resolved && gold.needs_network;
  if (grade.lacked_network) grade.reason += "; with no network the gold patch fails too";
  return grade;
}

Result<Grade> Grader::grade_patch(const Instance& instance, const Prediction& prediction,
                                  const Deadline& deadline) const {
  const fs::path folder = official_folder(out, prediction);
  const std::string patch = prediction.patch.value_or("");
  if (const std::optional<std::string> log = kept_log(*this, instance, prediction)) {
    return report_in(folder, grade_log(instance, patch, *log, has_network(instance)));
  }
  // The log is removed first, so that a crash cannot leave it beside another patch.
  for (const char* name : {"test_output.txt", "report.json", "patch.diff", "eval.sh", "run_instance.log"}) {
    remove_tree(folder / name);
  }
  if (patch.empty()) return grade_of_empty_patch(instance);
  SMITH_TRY(make_private_folders(folder));
  SMITH_TRY(write_private_file(folder / "patch.diff", patch));
  SMITH_TRY(write_private_file(folder / "eval.sh", instance.tests.script));

  std::string account = conditions_of(instance, *this);
  const Result<std::string> log = run_in_image(*this, instance, patch, account, deadline);
  SMITH_TRY(deadline.check());
  SMITH_TRY(write_private_file(folder / "run_instance.log", log ? account : account + log.error().message + "\n"));
  if (!log) return grade_of_error(instance, patch, log.error());
  SMITH_TRY(write_private_file(folder / "test_output.txt", *log));
  // The machine itself may be offline.
  return report_in(folder, grade_log(instance, patch, *log, has_network(instance) && !shows_no_network(*log)));
}

Result<Grade> grade_saved_log(const Instance& instance, const fs::path& logs, const Prediction& prediction,
                              const fs::path& out) {
  const fs::path folder = logs / instance.issue.id;
  const std::string patch = read_file(folder / "patch.diff", kMaxKeptFileBytes).value_or("");
  const Result<std::string> log = read_text_file(folder / "test_output.txt", kMaxKeptFileBytes);
  if (!log) return report_in(official_folder(out, prediction), {grade_of_error(instance, patch, log.error()), ""});
  const bool had_network = !shows_no_network(*log);
  return report_in(official_folder(out, prediction), grade_log(instance, patch, *log, had_network));
}

void record_grade(const Grade& grade, eval::TaskResult& result) {
  result.id = grade.id;
  result.status = grade.standing == Standing::resolved ? eval::Status::passed
                  : grade.standing == Standing::error  ? eval::Status::error
                                                       : eval::Status::failed;
  if (grade.lacked_network) result.status = eval::Status::skipped;
  result.reason = grade.reason;
  result.tampering = grade.tampered;
  result.needs_network = grade.needs_network;
  result.details = schema::write(grade);
}

Result<fs::path> write_official_summary(const fs::path& out, const Prediction& first, const std::vector<Grade>& grades,
                                        const std::vector<std::string>& unanswered) {
  fs::path file = out / fmt::format("{}.{}.json", first.model_folder(), kOfficialRunId);
  SMITH_TRY(write_private_file(file, official_summary(grades, unanswered)));
  return file;
}

std::string network_notice(std::span<const Instance> instances, const Grader& grader, std::string_view fate) {
  std::string lines;
  for (const Instance& instance : instances) {
    if (!instance.needs_network.empty()) lines += fmt::format("\n  {}: {}", instance.issue.id, instance.needs_network);
  }
  if (lines.empty()) return lines;
  if (grader.grants_network) return "The tests of these get this machine's network, and run with the patch:" + lines;
  return fmt::format("These need the network, which only --grade-with-network gives them. {}:{}", fate, lines);
}

}  // namespace smith::swebench
