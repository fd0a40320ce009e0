#include "frontends/cli/commands/report_source.h"

#include "base/text.h"
#include "frontends/cli/options/run_folder.h"
#include "journal/journal.h"
#include "report/saved_run.h"

namespace smith::cli {
namespace {

Result<ReportSource> source_of_journal(const fs::path& journal, bool keep_all_tool_calls) {
  agent::SessionState state = SMITH_TRY(report::state_of_journal(journal, keep_all_tool_calls));
  std::error_code ignored;
  return ReportSource(SavedRun{std::move(state), fs::absolute(journal, ignored).lexically_normal().parent_path()});
}

Result<ReportSource> source_of_json(const fs::path& file) {
  Json json = SMITH_TRY(read_json_file(file, journal::kMaxBytes));
  if (!member(json, "passed_ids").is_null()) {
    eval::Scores scores = SMITH_TRY(eval::scores_of_summary(json, file).context(file.string()));
    return ReportSource(std::move(scores));
  }
  if (member(json, "steps").is_null() || member(json, "task_id").is_null())
    return fail(Cause::input, "{} is neither a run's report nor an evaluation's summary", file.string());
  agent::SessionState state = SMITH_TRY(report::state_of_report(json).context(file.string()));
  return ReportSource(SavedRun{std::move(state), {}, std::move(json)});
}

Result<ReportSource> source_of_folder(const fs::path& folder, bool keep_all_tool_calls) {
  if (eval::is_evaluation(folder)) {
    eval::Evaluation evaluation = SMITH_TRY(eval::read_evaluation(folder));
    return ReportSource(eval::scores_of(std::move(evaluation)));
  }
  std::error_code ignored;
  if (fs::exists(folder / journal::kFileName, ignored)) {
    Result<ReportSource> source = source_of_journal(folder / journal::kFileName, keep_all_tool_calls);
    const auto* run = source ? std::get_if<SavedRun>(&*source) : nullptr;
    if (run == nullptr || string_member(run->state.ending().details, "unfinished") != "killed") return source;
    // If the disk filled up, the journal lacks its last event, though the run may have written a report.
    const fs::path written = folder / "report.json";
    const bool reported =
        fs::exists(written, ignored) && !keep_all_tool_calls &&
        fs::last_write_time(written, ignored) >= fs::last_write_time(folder / journal::kFileName, ignored);
    if (!reported) return source;
    Result<ReportSource> told = source_of_json(written);
    const auto* ended = told ? std::get_if<SavedRun>(&*told) : nullptr;
    return ended != nullptr && ended->state.ending().outcome.stop_reason == StopReason::sandbox_error ? told : source;
  }
  for (const char* name : {"report.json", "summary.json"})
    if (fs::exists(folder / name, ignored)) return source_of_json(folder / name);
  return fail(Cause::input, "{} holds no run, evaluation or grading: it has no {}, evaluation.json or summary.json",
              folder.string(), journal::kFileName);
}

}  // namespace

Result<ReportSource> read_report_source(fs::path path, bool keep_all_tool_calls) {
  std::error_code ignored;
  if (path == "last" && !eval::is_evaluation(path) && !fs::exists(path / "summary.json", ignored))
    path = SMITH_TRY(folder_of_run(path));
  if (!fs::exists(path, ignored)) {
    const Result<fs::path> kept = folder_of_run(path);
    if (!kept) return fail(Cause::input, "there is nothing at {}", path.string());
    path = *kept;
  }
  if (fs::is_directory(path, ignored)) return source_of_folder(path, keep_all_tool_calls);

  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  const std::string name = path.filename().string();
  const bool of_run = name == "report.json" || name == "report.html" || name == journal::kFileName;
  const bool of_evaluation = name == "evaluation.json" || name == "summary.json" || name == "report.html";
  if ((of_run && fs::exists(folder / journal::kFileName, ignored)) || (of_evaluation && eval::is_evaluation(folder)))
    return source_of_folder(folder, keep_all_tool_calls);
  return contains(name, ".jsonl") ? source_of_journal(path, keep_all_tool_calls) : source_of_json(path);
}

}  // namespace smith::cli
