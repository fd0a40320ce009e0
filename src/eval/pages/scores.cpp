#include "eval/pages/scores.h"

#include <charconv>

#include "schema/format_version.h"

namespace smith::eval {
namespace {

std::string name_of_folder(const fs::path& folder) {
  std::error_code ignored;
  const fs::path whole = fs::absolute(folder.empty() ? "." : folder, ignored).lexically_normal();
  return (whole.has_filename() ? whole : whole.parent_path()).filename().string();
}

/// The reverse of `TaskResult::label`.
TaskResult result_of_label(const std::string& label, int64_t samples) {
  const size_t mark = samples > 1 ? label.rfind('#') : std::string::npos;
  TaskResult result{.id = label.substr(0, mark)};
  if (mark != std::string::npos) std::from_chars(label.data() + mark + 1, label.data() + label.size(), result.sample);
  return result;
}

}  // namespace

Scores scores_of(Evaluation evaluation) {
  Summary summary = summarize(evaluation);
  return {name_of_folder(evaluation.folder), evaluation.folder, std::move(summary), std::move(evaluation.results),
          true};
}

Result<Scores> scores_of_summary(const Json& json, const fs::path& file) {
  SMITH_TRY(schema::check_not_newer(json, kFormatVersion));
  Summary summary = SMITH_TRY(schema::read<Summary>(json));
  std::vector<TaskResult> results;
  const auto add = [&](const std::vector<std::string>& ids, Status status) {
    for (const std::string& id : ids) {
      TaskResult& result = results.emplace_back(result_of_label(id, summary.samples));
      result.status = status;
      if (const auto reason = summary.reasons.find(id); reason != summary.reasons.end()) result.reason = reason->second;
    }
  };
  add(summary.passed_ids, Status::passed);
  add(summary.failed_ids, Status::failed);
  add(summary.error_ids, Status::error);
  add(summary.skipped_ids, Status::skipped);
  add(summary.missing_ids, Status::unfinished);
  if (summary.total != std::ssize(results) || summary.passed != std::ssize(summary.passed_ids))
    return fail(Cause::input, "its total and passed do not agree with its lists of ids");
  compute_rates(summary, results);
  const fs::path folder = file.parent_path();
  const std::string name = file.filename() == "summary.json" ? name_of_folder(folder) : file.filename().string();
  return Scores{name, folder, std::move(summary), std::move(results)};
}

}  // namespace smith::eval
