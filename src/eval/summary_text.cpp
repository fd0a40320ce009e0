#include "eval/summary_text.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace smith::eval {
namespace {

constexpr size_t kMostIdsShown = 8;

std::string some_of(const std::vector<std::string>& ids) {
  const size_t shown = std::min(ids.size(), kMostIdsShown);
  const std::string text = join({ids.begin(), ids.begin() + static_cast<ptrdiff_t>(shown)}, ", ");
  return shown == ids.size() ? text : fmt::format("{} and {} more", text, ids.size() - shown);
}

std::string stop_reasons_text(const Summary& summary) {
  std::vector<std::pair<std::string, int64_t>> reasons(summary.stop_reasons.begin(), summary.stop_reasons.end());
  std::ranges::stable_sort(reasons, {}, [](const auto& each) { return -each.second; });
  std::vector<std::string> parts;
  parts.reserve(reasons.size());
  for (const auto& [reason, count] : reasons) parts.push_back(fmt::format("{} {}", reason, count));
  return join(parts, ", ");
}

}  // namespace

std::string duration_text(double seconds) {
  if (seconds < 10) return fmt::format("{:.{}f} s", seconds, seconds < 1 ? 2 : 1);
  const int64_t whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string dollars_text(double usd) { return fmt::format("${:.{}f}", usd, usd > 0 && usd < 1 ? 4 : 2); }

std::string describe(const Summary& summary) {
  const int64_t done = summary.total - std::ssize(summary.missing_ids);
  const Rate& rate = summary.pass_rate;
  std::string text = fmt::format("{} with {}: {} of {} passed", summary.benchmark, summary.model, summary.passed, done);
  if (done > 0)
    text += fmt::format(", {:.1f}% (95% interval {:.1f} to {:.1f})", rate.value * 100, rate.low * 100, rate.high * 100);
  text += "\n";
  const auto row = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) text += fmt::format("  {:<15}{}\n", name, value);
  };
  const auto list = [&](std::string_view name, const std::vector<std::string>& ids, std::string_view what) {
    if (!ids.empty()) row(name, fmt::format("{} {}: {}", ids.size(), what, some_of(ids)));
  };
  if (summary.visible_passed > 0) row("Visible tests", fmt::format("{} passed", summary.visible_passed));
  list("False claims", summary.false_claim_ids, "called solved, but failed");
  list("Unclaimed", summary.unclaimed_ids, "passed, though not called solved");
  list("Tampering", summary.tampering_ids, "changed the test machinery");
  list("Network", summary.network_ids, "with tests that need it");
  list("Refused", summary.refused_ids, "failed on what the sandbox does not allow");
  list("Errors", summary.error_ids, "not graded");
  list("Missing", summary.missing_ids, "still to do");
  std::vector<std::string> shards;
  shards.reserve(summary.missing_shards.size());
  for (const int64_t shard : summary.missing_shards) shards.push_back(std::to_string(shard));
  list("Shards", shards, "not finished");
  row("Stop reasons", stop_reasons_text(summary));
  if (summary.total_requests == 0) return text;
  row("Tokens", fmt::format("{} in, {} out; the median task {:.0f} and {:.0f}", with_commas(summary.total_input_tokens),
                            with_commas(summary.total_output_tokens), summary.task_input_tokens.median,
                            summary.task_output_tokens.median));
  row("Requests",
      fmt::format("{}, {} without a reply; latency {} (median), {} (95%)", with_commas(summary.total_requests),
                  summary.total_retries, duration_text(summary.latency_seconds.median),
                  duration_text(summary.latency_seconds.p95)));
  row("Time", fmt::format("{} in tasks; {} queued, {} set-up, {} grading", duration_text(summary.total_time_seconds),
                          duration_text(summary.total_queue_seconds), duration_text(summary.total_setup_seconds),
                          duration_text(summary.total_grade_seconds)));
  row("Cost", summary.cost_usd ? dollars_text(*summary.cost_usd) : "unknown: the model has no price");
  return text;
}

}  // namespace smith::eval
