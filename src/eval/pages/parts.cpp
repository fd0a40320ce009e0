#include "eval/pages/parts.h"

#include "base/text.h"

namespace smith::eval {

using report::Tone;

std::string percent_text(double share) { return fmt::format("{:.1f}%", share * 100); }

std::string interval_text(const Rate& rate) { return fmt::format("{:.1f}–{:.1f}%", rate.low * 100, rate.high * 100); }

std::string results_text(const Summary& summary, int64_t count) {
  return counted(count, summary.samples > 1 ? "sample" : "task");
}

report::BarChart::Bar rate_bar(std::string label, const Rate& rate, size_t series) {
  return {std::move(label),
          fmt::format("{} ({:.0f}–{:.0f})", percent_text(rate.value), rate.low * 100, rate.high * 100), rate.value,
          std::pair(rate.low, rate.high), series};
}

std::string some_ids(const std::vector<std::string>& ids) {
  constexpr ptrdiff_t kNamed = 40;
  if (std::ssize(ids) <= kNamed) return join(ids, ", ");
  return fmt::format("{} and {} more", join({ids.begin(), ids.begin() + kNamed}, ", "), std::ssize(ids) - kNamed);
}

report::Cell status_cell(const TaskResult& result) {
  if (result.status == Status::passed) return {"passed", Tone::good};
  if (result.status == Status::error) return {"error", Tone::notice};
  if (result.status == Status::skipped) return {"skipped", Tone::faint};
  if (result.status == Status::unfinished) return {"missing", Tone::faint};
  return {result.stop_reason == StopReason::solved ? "false claim" : "failed", Tone::bad};
}

std::string run_page_file(const Scores& scores, const TaskResult& result, const fs::path& from) {
  const fs::path page = scores.folder / result.run / "report.html";
  std::error_code ignored;
  return result.run.empty() || !fs::exists(page, ignored)
             ? ""
             : fs::relative(fs::absolute(page, ignored), fs::absolute(from, ignored), ignored).string();
}

std::string stop_text(std::string_view reason) {
  const bool budget = reason == "steps" || reason == "time" || reason.ends_with("_tokens");
  return reason == "cost" ? "out of money" : (budget ? "out of " : "") + replace_all(reason, "_", " ");
}

}  // namespace smith::eval
