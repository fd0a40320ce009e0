#pragma once

#include <map>
#include <span>
#include <string>

#include "eval/task_result.h"

namespace smith::eval {

/// The chance that `k` of a task's `samples`, drawn without replacement, hold one of the `passed`. This is the unbiased
/// estimator of Chen et al. (2021). `k` is at most `samples`.
double pass_at_k(int64_t samples, int64_t passed, int64_t k);

/// Its mean over the tasks, keyed by k, for each k that no task has too few samples for. Samples that are unfinished or
/// skipped are left out, and an error counts as not passed.
std::map<std::string, double> mean_pass_at_k(std::span<const TaskResult> results);

}  // namespace smith::eval
