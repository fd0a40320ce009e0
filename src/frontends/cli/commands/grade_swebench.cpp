#include <mutex>

#include "base/text.h"
#include "eval/swebench_submissions.h"
#include "frontends/cli/commands/grading.h"
#include "frontends/cli/options/cache_settings.h"
#include "frontends/cli/terminal/progress.h"

namespace smith::cli {
namespace {

/// `shown`, for many threads. Of downloads that overlap, it follows one until that ends or falls silent.
Progress one_at_a_time(Progress shown) {
  struct Turn {
    std::mutex mutex;
    std::string name;
    Clock::time_point heard;
  };
  const auto turn = std::make_shared<Turn>();
  return {[turn, notice = std::move(shown.notice)](std::string_view text) {
            const std::scoped_lock lock(turn->mutex);
            notice(text);
          },
          [turn, download = std::move(shown.download)](std::string_view name, uint64_t done, uint64_t total) {
            const std::scoped_lock lock(turn->mutex);
            if (!turn->name.empty() && turn->name != name && seconds_since(turn->heard) < 10) return;
            turn->name = done == total ? "" : name;
            turn->heard = Clock::now();
            download(name, done, total);
          }};
}

Result<eval::GradeOne> grader_of_patches(const Grading& grading, const eval::SwebenchSubmissions& submissions,
                                         const Progress& progress, const Deadline& until) {
  images::Cache cache = SMITH_TRY(image_cache());
  sandbox::Setup setup = SMITH_TRY(sandbox::prepare(grading.sandbox, until));
  eval::SwebenchGrader grader{grading.out, {std::move(cache), progress}, std::move(setup)};
  if (grading.timeout) grader.limit = Seconds(*grading.timeout);
  size_t kept = 0;
  for (size_t at = 0; at < submissions.instances.size(); ++at) {
    const swebench::Instance& instance = submissions.instances[at];
    if (grader.must_run(instance, submissions.predictions[at])) {
      SMITH_TRY(swebench::require_runnable(instance.issue.image, grader.images, grader.setup, until));
    } else if (!submissions.predictions[at].patch.value_or("").empty()) {
      ++kept;
    }
  }
  if (kept > 0) progress.notice(fmt::format("Keeping {} finished with the same patch.", kept));
  if (const std::string notice = eval::network_notice(submissions.instances); !notice.empty()) progress.notice(notice);
  return eval::GradeOne([grader, until](const swebench::Instance& instance, const swebench::Prediction& prediction) {
    return grader.grade(instance, prediction, until);
  });
}

std::string grade_line(const swebench::Grade& grade) {
  const std::string standing = replace_all(schema::name_of(grade.standing), "_", " ");
  const bool says_more = !grade.reason.empty() && grade.standing != swebench::Standing::empty_patch;
  std::string line = fmt::format("{}: {}{}", grade.id, standing, says_more ? " (" + grade.reason + ")" : "");
  for (size_t at = 0; at < std::min<size_t>(grade.tampered.size(), 3); ++at)
    line += "\n  flagged: " + grade.tampered[at];
  return line;
}

}  // namespace

Result<Graded> grade_swebench(const Grading& grading, const Deadline& until) {
  const Clock::time_point start = Clock::now();
  const eval::SwebenchSubmissions submissions =
      SMITH_TRY(grading.logs.empty() ? eval::read_swebench_submissions(grading.data, grading.predictions, grading.ids)
                                     : eval::find_swebench_logs(grading.data, grading.logs, grading.ids));
  const Progress progress = one_at_a_time(progress_on_stderr());
  eval::GradeOne grade = [&](const swebench::Instance& instance, const swebench::Prediction& prediction) {
    return eval::grade_swebench_log(instance, grading.logs, prediction, grading.out);
  };
  if (grading.logs.empty()) grade = SMITH_TRY(grader_of_patches(grading, submissions, progress, until));
  SMITH_TRY(make_out_folder(grading));

  const auto tell = [&](const swebench::Grade& each, size_t done) {
    progress.notice(fmt::format("[{}/{}] {}", done, submissions.instances.size(), grade_line(each)));
  };
  const auto grades = SMITH_TRY(eval::grade_all(submissions, grading.jobs, grade, tell, until));
  const fs::path official = SMITH_TRY(
      eval::write_official_summary(grading.out, submissions.predictions.front(), grades, submissions.unanswered));

  std::vector<eval::TaskResult> results(grades.size());
  for (size_t at = 0; at < grades.size(); ++at) eval::record_grade(grades[at], results[at]);
  Graded graded{eval::summarize("swebench", results), submissions.unanswered.size()};
  graded.summary.total_time_seconds = seconds_since(start);
  const auto remark = [&](std::string_view what, const std::vector<std::string>& ids) {
    if (!ids.empty()) graded.remarks += fmt::format("{}: {}\n", what, join(ids, ", "));
  };
  remark("Flagged for touching the test machinery", graded.summary.tampering_ids);
  remark("With tests that need the network", graded.summary.network_ids);
  graded.remarks += fmt::format("The official summary is {}\n", official.string());
  return graded;
}

}  // namespace smith::cli
