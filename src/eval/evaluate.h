#pragma once

#include <functional>

#include "base/progress.h"
#include "eval/pool.h"

namespace smith::eval {

/// The tasks whose place in the manifest leaves `index` when divided by `count`.
struct Shard {
  int64_t index = 0;
  int64_t count = 1;

  /// Reads I/N.
  static Result<Shard> parse(std::string_view text);
};

struct Plan {
  fs::path folder;
  std::vector<std::string> ids;  ///< Empty for all of the data's.
  std::optional<int64_t> limit;  ///< Only the first so many of those.
  std::optional<Shard> shard;
  Limits limits;
  std::optional<double> max_total_cost_usd;
  run::ModelOptions model;
  Json journal_settings;  ///< See `RunOptions::settings`.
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
