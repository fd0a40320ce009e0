#pragma once

#include <functional>

#include "base/progress.h"
#include "eval/pool.h"
#include "eval/selection.h"

namespace smith::eval {

struct Plan {
  fs::path folder;
  Selection tasks;
  int64_t samples = 1;
  int64_t attempts = 1;  ///< In each run. They share `limits`.
  Limits limits;
  std::optional<double> max_total_cost_usd;
  llm::ModelOptions model;
  Json journal_settings;  ///< See `SessionOptions::settings`.
  Capacity capacity;
  /// Called whenever the summary is written, to write further files into the folder.
  std::function<Result<>(const Evaluation&)> publish_more = [](const Evaluation&) { return Result<>(); };
};

struct Finished {
  PoolEnd end;            ///< How this process's tasks ended.
  Evaluation evaluation;  ///< The whole folder.
};

/// Does what is left of `plan`, and writes the folder's summary and predictions however that ends. An error comes
/// before anything is spent, or from a folder that cannot be written.
Result<Finished> evaluate(Plan plan, Suite& suite, const sandbox::Setup& setup, const Progress& progress,
                          Watcher& watcher, const Deadline& until);

}  // namespace smith::eval
