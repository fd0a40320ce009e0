#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/files.h"
#include "eval/summary.h"

/// An evaluation's folder: see docs/reference/formats.md. Any number of processes may use one at once.
///
///     evaluation.json        the Manifest
///     tasks/ID/result.json   a TaskResult
///     tasks/ID/try-N/        a run's folder
///     tasks/ID.sample-K/     the same for each sample after the first
namespace smith::eval {

/// What an evaluation measures.
struct Manifest {
  int format_version = kFormatVersion;
  std::string benchmark;
  std::string model;
  Json settings;                 ///< All else that must stay the same: data, prompt, sampling, limits and sandbox.
  std::vector<std::string> ids;  ///< Ids are only appended, so a task's position and shard never change.
  int64_t shards = 1;            ///< The N of the latest --shard I/N.
  /// The parameters that some task went without. `settings` keeps them, so that the same command can go on.
  std::vector<std::string> dropped;
  int64_t samples = 1;  ///< The most that have been asked for.

  static constexpr auto fields() {
    using schema::required;
    return std::tuple{required("format_version", &Manifest::format_version),
                      required("benchmark", &Manifest::benchmark),
                      required("model", &Manifest::model),
                      required("settings", &Manifest::settings),
                      required("ids", &Manifest::ids),
                      required("shards", &Manifest::shards).between(1, 1e6),
                      schema::optional("dropped", &Manifest::dropped),
                      schema::optional("samples", &Manifest::samples).between(1, kMaxSamples)};
  }
};

/// A folder as it is now, with the work of all shards.
struct Evaluation {
  fs::path folder;
  Manifest manifest;
  std::vector<TaskResult> results;  ///< Each sample of each of the manifest's ids, in their order.
};

/// Refuses what was read from `path` if a newer smith wrote it.
Result<> check_version(const Json& json, const fs::path& path);

fs::path manifest_file(const fs::path& folder);
/// A name for a file or a folder that is this id's alone, whatever characters it contains.
std::string file_name_of(const std::string& id);
fs::path task_folder(const fs::path& folder, const std::string& id, int64_t sample = 1);

bool is_evaluation(const fs::path& folder);
Result<Manifest> read_manifest(const fs::path& folder);
/// The caller holds the folder's lock.
Result<> write_manifest(const fs::path& folder, const Manifest& manifest);

/// The task's published result. With none, or with a file that a crash of the machine has damaged, it is unfinished.
/// Only a newer format is an error.
Result<TaskResult> read_result(const fs::path& folder, const std::string& id, int64_t sample = 1);
Result<> publish_result(const fs::path& folder, const TaskResult& result);

/// It only reads, so it may be called while shards are at work.
Result<Evaluation> read_evaluation(const fs::path& folder);
/// The parameters that a server refused in any of these tasks, sorted.
std::vector<std::string> dropped_in(std::span<const TaskResult> results);
Summary summarize(const Evaluation& evaluation);

}  // namespace smith::eval
