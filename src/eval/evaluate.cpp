#include "eval/evaluate.h"

#include <algorithm>
#include <set>

#include "base/private_files.h"
#include "eval/manifest.h"

namespace smith::eval {
namespace {

constexpr Seconds kPublishingTime{120};

/// Only what the user changed is stored, so that an evaluation can continue after a new version changes a default.
Json sandbox_changes(const sandbox::Config& config) {
  const Json usual = schema::write(sandbox::Config{});
  const Json chosen = schema::write(config);
  Json changes = Json::object();
  for (const auto& item : chosen.items())
    if (item.value() != member(usual, item.key())) changes[item.key()] = item.value();
  return changes;
}

Manifest describe_plan(const Plan& plan, const SuiteInfo& suite, const sandbox::Setup& setup,
                       const llm::ModelSource& models) {
  Manifest manifest{.benchmark = suite.name, .model = models.new_model()->info().name, .ids = plan.tasks.ids};
  manifest.samples = plan.samples;
  manifest.settings = suite.settings;
  if (!plan.model.system_prompt.empty())
    manifest.settings["system_prompt"] = digest_of_prompt(plan.model.system_prompt, "");
  if (plan.attempts > 1) manifest.settings["attempts"] = plan.attempts;
  manifest.settings["limits"] = schema::write(plan.limits);
  manifest.settings["sampling"] = models.sampling();
  manifest.settings["fallback_models"] = plan.model.fallback_models;
  manifest.settings["sandbox"] = sandbox_changes(setup.config);
  if (!setup.more_imports.empty()) manifest.settings["sandbox"]["allow_imports"] = setup.more_imports;
  return manifest;
}

/// The tasks of this process. A task's shard depends on its position in the manifest, which never changes.
std::vector<TaskResult> tasks_of_shard(const Plan& plan, Evaluation evaluation) {
  const std::set<std::string> chosen(plan.tasks.ids.begin(), plan.tasks.ids.end());
  std::vector<TaskResult> share;
  for (size_t at = 0; at < evaluation.results.size(); ++at) {
    TaskResult& result = evaluation.results[at];
    const size_t position = at / static_cast<size_t>(evaluation.manifest.samples);
    if (plan.tasks.is_in_shard(position) && chosen.contains(result.id) && result.sample <= plan.samples)
      share.push_back(std::move(result));
  }
  return share;
}

/// The folder is read and written under its lock, so that the final summary includes every shard's results.
Result<Evaluation> publish_summary(const Plan& plan, const Suite& suite) {
  const Fd lock = SMITH_TRY(lock_folder(plan.folder, Deadline::after(kPublishingTime)));
  Evaluation evaluation = SMITH_TRY(read_evaluation(plan.folder));
  Manifest& manifest = evaluation.manifest;
  if (std::vector<std::string> dropped = dropped_in(evaluation.results); dropped != manifest.dropped) {
    manifest.dropped = std::move(dropped);
    SMITH_TRY(write_manifest(plan.folder, manifest));
  }
  SMITH_TRY(suite.write_predictions(evaluation));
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

Result<Finished> evaluate(Plan plan, Suite& suite, const sandbox::Setup& setup, const Progress& progress,
                          Watcher& watcher, const Deadline& until) {
  Selection& tasks = plan.tasks;
  tasks.ids = SMITH_TRY(tasks.among(suite.info().ids));
  jail::Walls walls = SMITH_TRY(sandbox::Python(setup, {}).start(until));
  for (const std::string& warning : sandbox::warnings_about(walls)) watcher.warn(warning);
  SMITH_TRY(suite.check(tasks.ids, until));
  SMITH_TRY(check_out_folder(plan.folder));

  Capacity& capacity = plan.capacity;
  capacity.jobs = std::min(capacity.jobs, tasks.ids.size() * static_cast<size_t>(plan.samples));
  if (const std::optional<std::string> warning = fit_to_open_files(capacity)) watcher.warn(*warning);
  const llm::ModelSource models = SMITH_TRY(open_models(plan, progress, until));
  const Manifest wanted = describe_plan(plan, suite.info(), setup, models);
  SMITH_TRY(create_or_join(plan.folder, wanted, tasks.shard ? std::optional(tasks.shard->count) : std::nullopt, until));

  Evaluation before = SMITH_TRY(read_evaluation(plan.folder));
  SharedLimits shared(plan.folder, capacity, plan.max_total_cost_usd);
  SMITH_TRY(shared.ledger.catch_up(summarize(before).cost_usd.value_or(0)));
  const EvalConfig config{plan.folder,  suite,        setup,       std::move(walls),
                          models,       wanted.model, plan.limits, plan.journal_settings,
                          plan.attempts};
  PoolEnd end = run_pool(config, shared, capacity.jobs, tasks_of_shard(plan, std::move(before)), watcher, until);
  Evaluation after = SMITH_TRY(publish_summary(plan, suite));
  return Finished{std::move(end), std::move(after)};
}

}  // namespace smith::eval
