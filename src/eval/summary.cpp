#include "eval/summary.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "eval/pass_at_k.h"

namespace smith::eval {
namespace {

void sort_into_lists(Summary& summary, const TaskResult& result) {
  const std::string label = result.label(summary.samples);
  const auto list_if = [&](bool belongs, std::vector<std::string>& ids) {
    if (belongs) ids.push_back(label);
  };
  const bool passed = result.status == Status::passed;
  const bool failed = result.status == Status::failed;
  const bool claimed = result.stop_reason == StopReason::solved;
  list_if(passed, summary.passed_ids);
  list_if(failed, summary.failed_ids);
  list_if(result.status == Status::error, summary.error_ids);
  list_if(result.status == Status::unfinished, summary.missing_ids);
  list_if(result.status == Status::skipped, summary.skipped_ids);
  list_if(failed && result.refused, summary.refused_ids);
  list_if(failed && claimed, summary.false_claim_ids);
  list_if(passed && result.stop_reason && !claimed, summary.unclaimed_ids);
  list_if(!result.tampering.empty(), summary.tampering_ids);
  list_if(result.needs_network, summary.network_ids);
  if (result.status == Status::unfinished) return;
  if (!passed) summary.reasons[label] = result.reason;
  if (result.verified) ++summary.visible_passed;
  if (result.stop_reason) ++summary.stop_reasons[std::string(schema::name_of(*result.stop_reason))];
}

void add_up_spending(Summary& summary, std::span<const TaskResult> results) {
  std::vector<double> latencies;
  bool cost_unknown = false;
  for (const TaskResult& result : results) {
    const Spending& spent = result.spent;
    summary.total_input_tokens += spent.input_tokens;
    summary.total_output_tokens += spent.output_tokens;
    summary.total_cached_tokens += spent.cached_tokens;
    summary.total_requests += spent.requests;
    summary.total_retries += spent.retries;
    summary.total_time_seconds += spent.seconds;
    summary.total_queue_seconds += result.queue_seconds;
    summary.total_setup_seconds += result.setup_seconds;
    summary.total_grade_seconds += result.grade_seconds;
    if (spent.cost_usd) summary.cost_usd = summary.cost_usd.value_or(0) + *spent.cost_usd;
    cost_unknown = cost_unknown || (!spent.cost_usd && spent.input_tokens + spent.output_tokens > 0);
    latencies.insert(latencies.end(), spent.latency_seconds.begin(), spent.latency_seconds.end());
  }
  if (cost_unknown) summary.cost_usd.reset();
  summary.latency_seconds = Statistics::of(std::move(latencies));
}

}  // namespace

Rate Rate::of(int64_t count, int64_t total, int64_t tasks) {
  if (total <= 0) return {};
  constexpr double kZ = 1.959963984540054;
  const auto n = static_cast<double>(std::clamp<int64_t>(tasks, 1, total));
  const double share = static_cast<double>(count) / static_cast<double>(total);
  const double weight = kZ * kZ / n;
  const double middle = (share + weight / 2) / (1 + weight);
  const double half = std::sqrt(weight * share * (1 - share) + weight * weight / 4) / (1 + weight);
  return {share, std::clamp(middle - half, 0.0, share), std::clamp(middle + half, share, 1.0)};
}

Statistics Statistics::of(std::vector<double> values) {
  if (values.empty()) return {};
  std::ranges::sort(values);
  const size_t count = values.size();
  return {.mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(count),
          .median = (values[(count - 1) / 2] + values[count / 2]) / 2,
          .p95 = values[(count * 95 + 99) / 100 - 1],
          .max = values.back()};
}

void compute_rates(Summary& summary, std::span<const TaskResult> results) {
  std::set<std::string> rated;
  for (const TaskResult& result : results)
    if (result.is_in_rates()) rated.insert(result.id);
  summary.rated_tasks = std::ssize(rated);
  summary.pass_rate = summary.rate_of(summary.passed);
  summary.pass_at_k = mean_pass_at_k(results);
}

std::vector<std::pair<int64_t, double>> shown_pass_at_k(const Summary& summary) {
  std::vector<std::pair<int64_t, double>> shown;
  if (summary.samples == 1) return shown;
  for (const int64_t k : std::set<int64_t>{1, 2, 5, 10, 20, 50, 100, std::ssize(summary.pass_at_k)}) {
    const auto found = summary.pass_at_k.find(std::to_string(k));
    if (found != summary.pass_at_k.end()) shown.emplace_back(k, found->second);
  }
  return shown;
}

Summary summarize(const std::string& benchmark, std::span<const TaskResult> results) {
  Summary summary{.benchmark = benchmark, .total = std::ssize(results)};
  for (const TaskResult& result : results) summary.samples = std::max(summary.samples, result.sample);
  for (const TaskResult& result : results) sort_into_lists(summary, result);
  summary.passed = std::ssize(summary.passed_ids);
  compute_rates(summary, results);
  add_up_spending(summary, results);
  summary.attempts = score_attempts(results);

  const auto spread = [&](const auto& measure) {
    std::vector<double> values;
    for (const TaskResult& result : results)
      if (result.graded()) values.push_back(static_cast<double>(measure(result)));
    return Statistics::of(std::move(values));
  };
  summary.task_seconds = spread([](const TaskResult& result) { return result.spent.seconds; });
  summary.task_steps = spread([](const TaskResult& result) { return result.steps; });
  summary.task_input_tokens = spread([](const TaskResult& result) { return result.spent.input_tokens; });
  summary.task_output_tokens = spread([](const TaskResult& result) { return result.spent.output_tokens; });
  return summary;
}

}  // namespace smith::eval
