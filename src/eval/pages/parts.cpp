#include "eval/pages/parts.h"

#include <cmath>

#include "base/text.h"
#include "report/figures.h"

namespace smith::eval {

using report::Tone;

std::string percent_text(double share) { return fmt::format("{:.1f}%", share * 100); }

std::string interval_text(const Rate& rate) { return fmt::format("{:.1f}–{:.1f}%", rate.low * 100, rate.high * 100); }

int64_t tasks_done(const Summary& summary) { return summary.total - std::ssize(summary.missing_ids); }

report::BarChart::Bar rate_bar(std::string label, int64_t count, int64_t total, size_t series) {
  const Rate rate = Rate::of(count, total);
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
  if (result.status == Status::unfinished) return {"missing", Tone::faint};
  return {result.stop_reason == StopReason::solved ? "false claim" : "failed", Tone::bad};
}

std::string run_page_file(const Scores& scores, const TaskResult& result, const fs::path& from) {
  const fs::path page = scores.folder / result.run / "report.html";
  std::error_code ignored;
  return result.run.empty() || !fs::exists(page, ignored) ? "" : fs::relative(page, from, ignored).string();
}

report::Facts spending_facts(const Summary& summary) {
  using report::duration_text;
  const auto whole = [](double number) { return with_commas(std::llround(number)); };
  const auto spread = [](const Spread& values, const auto& text) {
    return fmt::format("{} median, {} at 95%", text(values.median), text(values.p95));
  };
  return {{"Input tokens", with_commas(summary.total_input_tokens)},
          {"Input for a task", spread(summary.task_input_tokens, whole)},
          {"Output tokens", with_commas(summary.total_output_tokens)},
          {"Output for a task", spread(summary.task_output_tokens, whole)},
          {"Steps for a task", spread(summary.task_steps, whole)},
          {"Time of all tasks", duration_text(summary.total_time_seconds)},
          {"Time for a task", spread(summary.task_seconds, duration_text)},
          {"Request latency", spread(summary.latency_seconds, duration_text)},
          {"Retries", fmt::format("{} in {}", with_commas(summary.total_retries),
                                  report::counted(summary.total_requests, "request"))},
          {"Cost", summary.cost_usd ? report::dollars(*summary.cost_usd) : "unknown"}};
}

}  // namespace smith::eval
