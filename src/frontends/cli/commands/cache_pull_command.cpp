#include <algorithm>
#include <map>

#include "base/text.h"
#include "benchmarks/datasets/datasets.h"
#include "benchmarks/swebench/official/instance.h"
#include "fetch/download.h"
#include "frontends/cli/commands/cache_commands.h"
#include "frontends/cli/options/cache_settings.h"
#include "frontends/cli/options/selection_flags.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/output.h"
#include "frontends/cli/terminal/progress.h"
#include "llm/local/label.h"
#include "llm/local/model.h"
#include "schema/codec.h"
#include "schema/rows.h"
#include "workspace/images/reference.h"

namespace smith::cli {
namespace {

/// So many in a row show a fault of the network or the machine, which the rest would meet too.
constexpr int kMaxFailedPullsInARow = 5;

struct PullArguments {
  std::vector<std::string> names;
  std::string data;
  SelectionFlags tasks;
  bool no_images = false;
};

void say_pulled(std::string_view name) { write_to_stdout(printable(name) + "\n"); }

/// The instances of a data set or a task file. MBPP has none.
Result<std::vector<swebench::Issue>> issues_in(const fs::path& file, const Deadline& until) {
  std::vector<swebench::Issue> issues;
  const auto take = [&](const Json& row) -> Result<> {
    if (!member(row, "task_id").is_null() && member(row, "instance_id").is_null()) return {};
    const swebench::Instance instance = SMITH_TRY(swebench::read_task_file(row));
    issues.push_back(instance.issue);
    return {};
  };
  SMITH_TRY(for_each_row(file, take, until));
  return issues;
}

/// Of the tasks that `smith eval` chooses by the same flags.
Result<std::vector<std::string>> images_of(const std::vector<swebench::Issue>& issues, const SelectionFlags& flags) {
  const eval::Selection selection = SMITH_TRY(flags.read());
  std::vector<std::string> ids;
  std::map<std::string, std::string> image_of;
  for (const swebench::Issue& issue : issues) image_of.emplace(ids.emplace_back(issue.id), issue.image);
  const std::vector<std::string> chosen = SMITH_TRY(selection.among(ids));
  std::vector<std::string> images;
  for (size_t at = 0; at < chosen.size(); ++at)
    if (selection.is_in_shard(at)) images.push_back(image_of.at(chosen[at]));
  return images;
}

Result<int> pull_images(const std::vector<std::string>& references, const images::Cache& cache,
                        const Progress& progress, const Deadline& until) {
  // All stay leased, and those that are here come first, so that none is evicted to make room for another.
  std::vector<std::string> ordered = references;
  std::ranges::stable_partition(ordered, [&](const std::string& reference) { return cache.has(reference); });
  std::vector<images::Lease> leases;
  int failed_in_a_row = 0;
  for (const std::string& reference : ordered) {
    if (!cache.has(reference)) {
      SMITH_TRY(images::require_pull_programs());
      if (!leases.empty() && cache.bytes() > cache.max_bytes()) break;
    }
    Result<images::Lease> lease = cache.lease(reference, progress, until);
    if (lease) {
      failed_in_a_row = 0;
      leases.push_back(std::move(*lease));
      say_pulled(reference);
    } else if (lease.error().cause != Cause::system || ordered.size() == 1) {
      return fail(lease.error());
    } else {
      progress.notice(lease.error().message);
      if (++failed_in_a_row == kMaxFailedPullsInARow) break;
    }
  }
  if (leases.size() == ordered.size()) return kExitSolved;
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
  if (std::error_code error; datasets::is_name(name) || fs::is_regular_file(name, error)) return Pullable::rows;
  // A mistyped word or path is not sent to Docker Hub.
  const bool is_data_file = contains(name, ".json") || name.ends_with(".parquet");
  if (name.find_first_of("/:") == std::string::npos || (is_data_file && !contains(name, ":"))) {
    return fail(Cause::input,
                "{}: expected a model (local, local/NAME), a data set (swebench, swebench-lite, mbpp, mbpp-full, "
                "mbpp-plus), a file that exists, or an image (NAME:TAG)",
                name);
  }
  SMITH_TRY(images::parse_reference(name));
  return Pullable::image;
}

Result<int> pull_to_cache(const PullArguments& arguments, const Deadline& until) {
  const images::Cache cache = SMITH_TRY(image_cache());
  std::map<Pullable, std::vector<std::string>> wanted;
  for (const std::string& name : arguments.names) {
    const Pullable kind = SMITH_TRY(kind_to_pull(name));
    wanted[kind].push_back(name);
  }
  std::vector<std::string>& data = wanted[Pullable::rows];
  if (!arguments.data.empty() && data.size() > 1) return fail(Cause::input, "--data goes with one benchmark");
  if (!arguments.data.empty()) data = {arguments.data};
  if (arguments.names.empty() && data.empty())
    return fail(Cause::input, "name what to pull. See `smith cache pull --help`");
  if (data.empty() && arguments.tasks.any_given()) {
    return fail(Cause::input, "--ids, --limit and --shard choose among a benchmark's tasks: name one");
  }

  const Progress progress = progress_on_stderr();
  std::vector<std::string>& references = wanted[Pullable::image];
  for (const std::string& name : data) {
    const fs::path file = SMITH_TRY(datasets::locate(name, progress, until));
    const std::vector<swebench::Issue> issues = SMITH_TRY(issues_in(file, until));
    if (file != name) say_pulled(file.string());
    if (issues.empty() || arguments.no_images) continue;
    const std::vector<std::string> chosen = SMITH_TRY(images_of(issues, arguments.tasks));
    references.insert(references.end(), chosen.begin(), chosen.end());
  }
  for (const std::string& model : wanted[Pullable::model]) {
    const fetch::Endpoint hub = SMITH_TRY(fetch::hugging_face());
    const std::string name = SMITH_TRY(local::get_model({local::name_in(model), hub.url}, progress, until));
    say_pulled(local::label_of(name));
  }
  return pull_images(references, cache, progress, until);
}

}  // namespace

void add_cache_pull_command(Flags& cache) {
  const auto arguments = std::make_shared<PullArguments>();
  Flags flags = cache.command("pull", "Download now, so that a run needs no network");
  flags.add("names", "NAME", arguments->names, "A local model, a benchmark with its images, a task file, or an image");
  flags.add("--data", "NAME|FILE", arguments->data, "The data set, in place of the benchmark's own");
  flags.add("--ids", "A,B", arguments->tasks.ids, "Only the images of these tasks");
  flags.add("--limit", "N", arguments->tasks.limit, "Only those of the first N tasks", {1, 1e9});
  flags.add("--shard", "I/N", arguments->tasks.shard, "Only those of every Nth task, from task I; I counts from 0");
  flags.refuse_empty("--shard");
  flags.add("--no-images", arguments->no_images, "Only the rows");
  flags.footer(
      "Examples:\n"
      "  smith cache pull local mbpp\n"
      "  smith cache pull swebench --ids sympy__sympy-14711,django__django-11119\n"
      "  smith cache pull swebench --data lite --shard 0/10");
  flags.action([arguments](const Deadline& until) { return pull_to_cache(*arguments, until); });
}

}  // namespace smith::cli
