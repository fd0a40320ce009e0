#include "eval/folder.h"

#include <cctype>
#include <set>

#include "agent/state/sampling.h"
#include "base/private_files.h"
#include "eval/tries.h"
#include "fetch/digest.h"
#include "schema/format_version.h"

namespace smith::eval {
namespace {

constexpr size_t kMaxStoredBytes = 256 << 20;
constexpr size_t kLongestFolderName = 120;

fs::path result_file(const fs::path& folder, const std::string& id, int64_t sample) {
  return task_folder(folder, id, sample) / "result.json";
}

}  // namespace

Result<> check_version(const Json& json, const fs::path& path) {
  return schema::check_not_newer(json, kFormatVersion).context(path.string());
}

fs::path manifest_file(const fs::path& folder) { return folder / "evaluation.json"; }

std::string file_name_of(const std::string& id) {
  std::string name = id.substr(0, kLongestFolderName);
  for (char& letter : name)
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && letter != '_' && letter != '-') letter = '-';
  if (name != id || name.empty()) name += "." + fetch::sha256_of_text(id).substr(0, 12);
  return name;
}

fs::path task_folder(const fs::path& folder, const std::string& id, int64_t sample) {
  return folder / "tasks" / (file_name_of(id) + (sample > 1 ? fmt::format(".sample-{}", sample) : ""));
}

bool is_evaluation(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(manifest_file(folder), ignored);
}

Result<Manifest> read_manifest(const fs::path& folder) {
  const fs::path path = manifest_file(folder);
  const Json json = SMITH_TRY(read_json_file(path, kMaxStoredBytes));
  SMITH_TRY(check_version(json, path));
  return schema::read<Manifest>(json).context(path.string());
}

Result<> write_manifest(const fs::path& folder, const Manifest& manifest) {
  return write_private_file(manifest_file(folder), to_pretty_text(schema::write(manifest)) + "\n");
}

Result<TaskResult> read_result(const fs::path& folder, const std::string& id, int64_t sample) {
  const fs::path path = result_file(folder, id, sample);
  const Json json = read_json_file(path, kMaxStoredBytes).value_or(Json());
  SMITH_TRY(check_version(json, path));
  Result<TaskResult> result = schema::read<TaskResult>(json);
  if (!result || result->id != id || result->sample != sample) return TaskResult{.id = id, .sample = sample};
  return result;
}

Result<> publish_result(const fs::path& folder, const TaskResult& result) {
  return write_private_file(result_file(folder, result.id, result.sample),
                            to_pretty_text(schema::write(result)) + "\n");
}

Result<Evaluation> read_evaluation(const fs::path& folder) {
  Manifest manifest = SMITH_TRY(read_manifest(folder));
  std::vector<TaskResult> results;
  for (const std::string& id : manifest.ids) {
    for (int64_t sample = 1; sample <= manifest.samples; ++sample) {
      TaskResult result = SMITH_TRY(read_result(folder, id, sample));
      // A process may have worked on the task and been killed before it updated the result.
      if (!result.graded()) count_tries(folder, result);
      results.push_back(std::move(result));
    }
  }
  return Evaluation{folder, std::move(manifest), std::move(results)};
}

std::vector<std::string> dropped_in(std::span<const TaskResult> results) {
  std::set<std::string> names;
  for (const TaskResult& result : results) names.insert(result.dropped.begin(), result.dropped.end());
  return {names.begin(), names.end()};
}

Summary summarize(const Evaluation& evaluation) {
  const Manifest& manifest = evaluation.manifest;
  Summary summary = summarize(manifest.benchmark, evaluation.results);
  summary.model = manifest.model;
  summary.settings = manifest.settings;
  if (summary.settings.is_object()) {
    for (const std::string& parameter : dropped_in(evaluation.results))
      agent::mark_dropped(summary.settings["sampling"], parameter);
  }
  std::set<int64_t> shards;
  for (size_t at = 0; manifest.shards > 1 && at < evaluation.results.size(); ++at) {
    const TaskResult& result = evaluation.results[at];
    if (!result.graded() && result.status != Status::skipped)
      shards.insert(static_cast<int64_t>(at) / manifest.samples % manifest.shards);
  }
  summary.missing_shards.assign(shards.begin(), shards.end());
  return summary;
}

}  // namespace smith::eval
