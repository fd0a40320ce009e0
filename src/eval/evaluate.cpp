#include "eval/evaluate.h"

#include <algorithm>
#include <set>

#include "base/private_files.h"
#include "eval/enrol.h"

namespace smith::eval {
namespace {

constexpr Seconds kPublishingTime{120};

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
                       const llm::ModelSource& models) {
  Manifest manifest{.benchmark = benchmark.name, .model = models.new_model()->info().name, .ids = plan.tasks.ids};
  manifest.settings = benchmark.settings;
  manifest.settings["limits"] = schema::write(plan.limits);
  manifest.settings["sampling"] = models.sampling();
  manifest.settings["fallback_models"] = plan.model.fallback_models;
  manifest.settings["sandbox"] = sandbox_changes(setup.config);
  return manifest;
}

/// A shard goes by a task's place in the manifest, which never changes.
std::vector<TaskResult> share_of(const Selection& tasks, Evaluation evaluation) {
  const std::set<std::string> chosen(tasks.ids.begin(), tasks.ids.end());
  std::vector<TaskResult> share;
  for (size_t at = 0; at < evaluation.results.size(); ++at)
    if (tasks.is_in_shard(at) && chosen.contains(evaluation.results[at].id))
      share.push_back(std::move(evaluation.results[at]));
  return share;
}

/// Under the lock, so that the last shard to finish writes last.
Result<Evaluation> publish_summary(const Plan& plan, const Benchmark& benchmark) {
  const Fd lock = SMITH_TRY(lock_folder(plan.folder, Deadline::after(kPublishingTime)));
  Evaluation evaluation = SMITH_TRY(read_evaluation(plan.folder));
  SMITH_TRY(benchmark.write_predictions(evaluation));
  SMITH_TRY(
      write_private_file(plan.folder / "summary.json", to_pretty_text(schema::write(summarize(evaluation))) + "\n"));
  SMITH_TRY(plan.publish_more(evaluation));
  return evaluation;
}

Result<llm::ModelSource> open_models(Plan& plan, const Progress& progress, const Deadline& until) {
  plan.model.needs_price = plan.limits.cost_usd || plan.max_total_cost_usd;
  plan.model.parallel_tasks = static_cast<int>(std::min(plan.capacity.jobs, plan.capacity.requests));
  // The pool keeps the rate, since a wait inside the model would count against a task's time.
  plan.capacity.requests_per_minute = std::exchange(plan.model.requests_per_minute, std::nullopt);
  return llm::ModelSource::open(plan.model, progress, until);
}

}  // namespace

Result<Finished> evaluate(Plan plan, Benchmark& benchmark, const sandbox::Setup& setup, const Progress& progress,
                          Watcher& watcher, const Deadline& until) {
  Selection& tasks = plan.tasks;
  tasks.ids = SMITH_TRY(tasks.among(benchmark.info().ids));
  jail::Walls walls = SMITH_TRY(sandbox::Python(setup, {}).start(until));
  for (const std::string& warning : sandbox::warnings_about(walls)) watcher.warn(warning);
  SMITH_TRY(benchmark.check(tasks.ids, until));
  SMITH_TRY(check_place(plan.folder));

  Capacity& capacity = plan.capacity;
  capacity.jobs = std::min(capacity.jobs, tasks.ids.size());
  if (const std::optional<std::string> warning = fit_to_open_files(capacity)) watcher.warn(*warning);
  const llm::ModelSource models = SMITH_TRY(open_models(plan, progress, until));
  const Manifest wanted = describe_plan(plan, benchmark.info(), setup, models);
  SMITH_TRY(enrol(plan.folder, wanted, tasks.shard ? std::optional(tasks.shard->count) : std::nullopt, until));

  Evaluation before = SMITH_TRY(read_evaluation(plan.folder));
  SharedLimits commons(plan.folder, capacity, plan.max_total_cost_usd);
  SMITH_TRY(commons.ledger.catch_up(summarize(before).cost_usd.value_or(0)));
  const EvalConfig rig{plan.folder, benchmark,    setup,       std::move(walls),
                       models,      wanted.model, plan.limits, plan.journal_settings};
  PoolEnd end = run_pool(rig, commons, capacity.jobs, share_of(tasks, std::move(before)), watcher, until);
  Evaluation after = SMITH_TRY(publish_summary(plan, benchmark));
  return Finished{std::move(end), std::move(after)};
}

}  // namespace smith::eval
