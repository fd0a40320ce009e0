#include "eval/evaluate.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/text.h"
#include "eval/enrol.h"

namespace smith::eval {
namespace {

constexpr int64_t kMostShards = 1'000'000;
constexpr Seconds kPublishingTime{120};

/// In the data's order.
Result<std::vector<std::string>> choose_tasks(const Plan& plan, const BenchmarkInfo& benchmark) {
  std::set<std::string> unknown(plan.ids.begin(), plan.ids.end());
  std::vector<std::string> chosen;
  for (const std::string& id : benchmark.ids)
    if (plan.ids.empty() || unknown.erase(id) > 0) chosen.push_back(id);
  if (!unknown.empty())
    return fail(Cause::input, "--ids: not in the data: {}",
                first_bytes(join({unknown.begin(), unknown.end()}, ", "), 400));
  if (plan.limit) chosen.resize(std::min(chosen.size(), static_cast<size_t>(*plan.limit)));
  return chosen;
}

/// Only what the user changed, so that a later version's new defaults do not part a folder from its evaluation.
Json sandbox_changes(const sandbox::Config& config) {
  const Json usual = schema::write(sandbox::Config{});
  const Json chosen = schema::write(config);
  Json changes = Json::object();
  for (const auto& item : chosen.items())
    if (item.value() != member(usual, item.key())) changes[item.key()] = item.value();
  return changes;
}

Manifest describe_plan(const Plan& plan, const BenchmarkInfo& benchmark, const sandbox::Setup& setup,
                       const run::ModelSource& models) {
  Manifest manifest{.benchmark = benchmark.name, .model = models.new_model()->info().name, .ids = plan.ids};
  manifest.settings = benchmark.settings;
  manifest.settings["limits"] = schema::write(plan.limits);
  manifest.settings["sampling"] = models.sampling();
  manifest.settings["fallback_models"] = plan.model.fallback_models;
  manifest.settings["sandbox"] = sandbox_changes(setup.config);
  return manifest;
}

std::vector<TaskResult> share_of(const Plan& plan, Evaluation evaluation) {
  const Shard shard = plan.shard.value_or(Shard{});
  const std::set<std::string> chosen(plan.ids.begin(), plan.ids.end());
  std::vector<TaskResult> share;
  for (auto at = static_cast<size_t>(shard.index); at < evaluation.results.size();
       at += static_cast<size_t>(shard.count))
    if (chosen.contains(evaluation.results[at].id)) share.push_back(std::move(evaluation.results[at]));
  return share;
}

/// Under the lock, so that the last shard to finish writes last.
Result<Evaluation> publish_summary(const Plan& plan, const Benchmark& benchmark) {
  const FileLock lock = SMITH_TRY(lock_folder(plan.folder, Deadline::after(kPublishingTime)));
  Evaluation evaluation = SMITH_TRY(read_evaluation(plan.folder));
  SMITH_TRY(benchmark.write_predictions(evaluation));
  SMITH_TRY(write_file(plan.folder / "summary.json", to_pretty_text(schema::write(summarize(evaluation))) + "\n"));
  SMITH_TRY(plan.publish_more(evaluation));
  return evaluation;
}

Result<run::ModelSource> open_models(Plan& plan, const Progress& progress, const Deadline& until) {
  plan.model.needs_price = plan.limits.cost_usd || plan.max_total_cost_usd;
  plan.model.parallel_tasks = static_cast<int>(std::min(plan.capacity.jobs, plan.capacity.requests));
  // The pool keeps the rate, since a wait inside the model would count against a task's time.
  plan.capacity.requests_per_minute = std::exchange(plan.model.requests_per_minute, std::nullopt);
  return run::ModelSource::open(plan.model, progress, until);
}

}  // namespace

Result<Shard> Shard::parse(std::string_view text) {
  const auto number = [](std::string_view digits) {
    int64_t value = -1;
    const char* end = digits.data() + digits.size();
    return std::from_chars(digits.data(), end, value).ptr == end ? value : -1;
  };
  const std::vector<std::string_view> parts = split(text, '/');
  const Shard shard = parts.size() == 2 ? Shard{number(parts[0]), number(parts[1])} : Shard{-1};
  if (shard.index >= 0 && shard.index < shard.count && shard.count <= kMostShards) return shard;
  return fail(Cause::input, "--shard: expected I/N, with I from 0 to N - 1, such as 0/4; found {}", text);
}

Result<Finished> evaluate(Plan plan, Benchmark& benchmark, const sandbox::Setup& setup, const Progress& progress,
                          Watcher& watcher, const Deadline& until) {
  plan.ids = SMITH_TRY(choose_tasks(plan, benchmark.info()));
  jail::Walls walls = SMITH_TRY(sandbox::Python(setup, {}).start(until));
  for (const std::string& warning : sandbox::warnings_about(walls)) watcher.warn(warning);
  SMITH_TRY(benchmark.check(plan.ids, until));
  SMITH_TRY(check_place(plan.folder));

  Capacity& capacity = plan.capacity;
  capacity.jobs = std::min(capacity.jobs, plan.ids.size());
  if (fit_to_open_files(capacity))
    watcher.warn(fmt::format("the limit on open files (ulimit -Hn) allows only {} jobs", capacity.jobs));
  const run::ModelSource models = SMITH_TRY(open_models(plan, progress, until));
  const Manifest wanted = describe_plan(plan, benchmark.info(), setup, models);
  SMITH_TRY(enrol(plan.folder, wanted, plan.shard ? std::optional(plan.shard->count) : std::nullopt, until));

  Evaluation before = SMITH_TRY(read_evaluation(plan.folder));
  Commons commons(plan.folder, capacity, plan.max_total_cost_usd);
  SMITH_TRY(commons.ledger.catch_up(summarize(before).cost_usd.value_or(0)));
  const Rig rig{plan.folder, benchmark,    setup,       std::move(walls),
                models,      wanted.model, plan.limits, plan.journal_settings};
  PoolEnd end = run_pool(rig, commons, capacity.jobs, share_of(plan, std::move(before)), watcher, until);
  Evaluation after = SMITH_TRY(publish_summary(plan, benchmark));
  return Finished{std::move(end), std::move(after)};
}

}  // namespace smith::eval
