#include "cache/pull.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "benchmarks/registry.h"
#include "fetch/download.h"
#include "llm/local/label.h"
#include "llm/local/model.h"
#include "workspace/images/reference.h"

namespace smith::cache {
namespace {

/// This many failures in a row point to the network or the machine, so the remaining pulls would fail too.
constexpr int kMaxFailedPullsInARow = 5;

/// The images of the tasks that `smith eval` would choose with the same selection.
Result<std::vector<std::string>> selected_images(const std::vector<benchmarks::TaskImage>& tasks,
                                                 const eval::Selection& selection) {
  std::vector<std::string> ids;
  std::map<std::string, std::string> image_of;
  for (const benchmarks::TaskImage& task : tasks) image_of.emplace(ids.emplace_back(task.task_id), task.image);
  const std::vector<std::string> chosen = SMITH_TRY(selection.among(ids));
  std::vector<std::string> images;
  for (size_t at = 0; at < chosen.size(); ++at)
    if (selection.is_in_shard(at)) images.push_back(image_of.at(chosen[at]));
  return images;
}

Result<> pull_images(const std::vector<std::string>& references, const images::Cache& cache, const Progress& progress,
                     const std::function<void(std::string_view)>& on_ready, const Deadline& deadline) {
  // Every image stays leased, and those that are here already come first, so that none is evicted for another.
  std::vector<std::string> ordered = references;
  std::ranges::stable_partition(ordered, [&](const std::string& reference) { return cache.has(reference); });
  std::vector<images::Lease> leases;
  int failed_in_a_row = 0;
  for (const std::string& reference : ordered) {
    if (!cache.has(reference)) {
      SMITH_TRY(images::require_pull_programs());
      if (!leases.empty() && cache.bytes() > cache.max_bytes()) break;
    }
    Result<images::Lease> lease = cache.lease(reference, progress, deadline);
    if (lease) {
      failed_in_a_row = 0;
      leases.push_back(std::move(*lease));
      on_ready(reference);
    } else if (lease.error().cause != Cause::system || ordered.size() == 1) {
      return fail(lease.error());
    } else {
      progress.notice(lease.error().message);
      if (++failed_in_a_row == kMaxFailedPullsInARow) break;
    }
  }
  if (leases.size() == ordered.size()) return {};
  const std::string advice =
      cache.bytes() <= cache.max_bytes()
          ? "Run this again to get the rest"
          : fmt::format(
                "They fill the cache's limit of {}: raise SMITH_IMAGES_MAX_GB, or pull a part with --shard or --ids",
                format_bytes(cache.max_bytes()));
  return fail(Cause::system, "only {} of the {} images are here. {}", leases.size(), ordered.size(), advice);
}

enum class Pullable { model, rows, image };

Result<Pullable> kind_to_pull(const std::string& name) {
  if (local::is_label(name)) return Pullable::model;
  if (std::error_code error; benchmarks::catalog().has(name) || fs::is_regular_file(name, error)) return Pullable::rows;
  // A mistyped word or path is not sent to Docker Hub.
  const bool is_data_file = contains(name, ".json") || name.ends_with(".parquet");
  if (name.find_first_of("/:") == std::string::npos || (is_data_file && !contains(name, ":"))) {
    return fail(Cause::input,
                "{}: expected a model (local, local/NAME), a data set ({}), a file that exists, or an image (NAME:TAG)",
                name, benchmarks::catalog().names());
  }
  SMITH_TRY(images::parse_reference(name));
  return Pullable::image;
}

}  // namespace

Result<> pull(const PullRequest& request, const images::Cache& images, const Progress& progress,
              const std::function<void(std::string_view)>& on_ready, const Deadline& deadline) {
  std::map<Pullable, std::vector<std::string>> wanted;
  for (const std::string& name : request.names) {
    const Pullable kind = SMITH_TRY(kind_to_pull(name));
    wanted[kind].push_back(name);
  }
  std::vector<std::string>& data = wanted[Pullable::rows];
  if (!request.data.empty() && data.size() > 1) return fail(Cause::input, "--data goes with one benchmark");
  if (!request.data.empty()) data = {request.data};
  if (request.names.empty() && data.empty())
    return fail(Cause::input, "name what to pull. See `smith cache pull --help`");
  if (data.empty() && (!request.tasks.ids.empty() || request.tasks.limit || request.tasks.shard)) {
    return fail(Cause::input, "--ids, --limit and --shard choose among a benchmark's tasks: name one");
  }

  std::vector<std::string>& references = wanted[Pullable::image];
  for (const std::string& name : data) {
    const fs::path file = SMITH_TRY(benchmarks::catalog().locate(name, progress, deadline));
    const std::vector<benchmarks::TaskImage> tasks = SMITH_TRY(benchmarks::images_in(file, deadline));
    if (file != name) on_ready(file.string());
    if (tasks.empty() || request.no_images) continue;
    const std::vector<std::string> chosen = SMITH_TRY(selected_images(tasks, request.tasks));
    references.insert(references.end(), chosen.begin(), chosen.end());
  }
  for (const std::string& model : wanted[Pullable::model]) {
    const fetch::Endpoint hub = SMITH_TRY(fetch::hugging_face());
    const std::string name = SMITH_TRY(local::get_model({local::name_in(model), hub.url}, progress, deadline));
    on_ready(local::label_of(name));
  }
  return pull_images(references, images, progress, on_ready, deadline);
}

}  // namespace smith::cache
