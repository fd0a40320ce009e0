#include "eval/pass_at_k.h"

#include <algorithm>

namespace smith::eval {

double pass_at_k(int64_t samples, int64_t passed, int64_t k) {
  double all_fail = 1;
  for (int64_t drawn = 0; drawn < k && all_fail > 0; ++drawn)
    all_fail *= static_cast<double>(samples - passed - drawn) / static_cast<double>(samples - drawn);
  return 1 - all_fail;
}

std::map<std::string, double> mean_pass_at_k(std::span<const TaskResult> results) {
  struct Counts {
    int64_t samples = 0;
    int64_t passed = 0;
  };
  std::map<std::string, Counts> tasks;
  for (const TaskResult& result : results) {
    if (!result.is_in_rates()) continue;
    Counts& counts = tasks[result.id];
    ++counts.samples;
    if (result.status == Status::passed) ++counts.passed;
  }
  int64_t largest_k = tasks.empty() ? 0 : kMaxSamples;
  for (const auto& [id, counts] : tasks) largest_k = std::min(largest_k, counts.samples);

  std::map<std::string, double> means;
  for (int64_t k = 1; k <= largest_k; ++k) {
    double sum = 0;
    for (const auto& [id, counts] : tasks) sum += pass_at_k(counts.samples, counts.passed, k);
    means[std::to_string(k)] = sum / static_cast<double>(tasks.size());
  }
  return means;
}

}  // namespace smith::eval
