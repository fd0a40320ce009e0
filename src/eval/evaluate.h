#pragma once

#include <functional>

#include "base/progress.h"
#include "eval/pool.h"
#include "eval/selection.h"

namespace smith::eval {

struct Plan {
  fs::path folder;
  Selection tasks;
  Limits limits;
  std::optional<double> max_total_cost_usd;
  llm::ModelOptions model;
  Json journal_settings;  ///< See `SessionOptions::settings`.
  Capacity capacity;
  /// Writes more of the folder's files, as its summary is written.
  std::function<Result<>(const Evaluation&)> publish_more = [](const Evaluation&) { return Result<>(); };
};

struct Finished {
  PoolEnd end;            ///< Of this process's tasks.
  Evaluation evaluation;  ///< The whole folder.
};

/// Does what is left of `plan`, and writes the folder's summary and predictions however that ends. An error comes
/// before anything is spent, or from a folder that cannot be written.
Result<Finished> evaluate(Plan plan, Benchmark& benchmark, const sandbox::Setup& setup, const Progress& progress,
                          Watcher& watcher, const Deadline& until);

}  // namespace smith::eval
