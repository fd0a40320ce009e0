#include "frontends/cli/options/conversation_options.h"

#include <map>

#include "frontends/cli/options/cache_settings.h"
#include "frontends/cli/options/mcp_servers.h"
#include "frontends/cli/options/model_options.h"
#include "frontends/cli/options/repo_task.h"
#include "frontends/cli/options/restore.h"
#include "frontends/runs/run_list.h"
#include "llm/local/label.h"
#include "tasks/question/question.h"
#include "workspace/view/project.h"

namespace smith::cli {
namespace {

/// A conversation that has not started, and then the models that it has used, which must outlive its session.
struct PlannedConversation {
  RunSpec typed;
  RunSpec spec;  ///< With the model resolved, and the stored settings filled in.
  session::Task task;
  session::SessionOptions options;
  std::function<Result<sandbox::Setup>(const Deadline&)> make_setup;
  std::shared_ptr<Progress> progress = std::make_shared<Progress>();  ///< The front end's, once it has started.
  std::map<std::string, llm::ModelSource> sources;

  [[nodiscard]] std::function<void(std::string_view)> tell() const {
    return [later = progress](std::string_view text) { later->notice(text); };
  }

  Result<llm::ModelSource*> source_of(llm::ModelOptions model, const Deadline& until) {
    if (const auto found = sources.find(model.model); found != sources.end()) return &found->second;
    model.needs_price = options.limits.cost_usd.has_value();
    llm::ModelSource source = SMITH_TRY(llm::ModelSource::open(model, *progress, until));
    return &sources.emplace(model.model, std::move(source)).first->second;
  }
};

Result<> plan_new(PlannedConversation& plan, const fs::path& folder) {
  RunSpec& spec = plan.spec = plan.typed;
  if (!folder.empty() && spec.repo.repository.empty() && !spec.repo.no_repo)
    spec.repo.repository = workspace::enclosing_work_tree(folder).value_or(folder);
  std::optional<session::Task> task = SMITH_TRY(repo_task("", spec, plan.tell()));
  plan.task = task ? std::move(*task) : tasks::new_question_task("");
  spec.model = SMITH_TRY(resolve_model_options(spec.model));
  plan.options.limits = spec.budget.over(plan.task.info.limits);
  plan.options.settings = session::settings_for_journal(spec);
  plan.make_setup = [options = session::sandbox_options(spec)](const Deadline& until) {
    return sandbox::prepare(options, until);
  };
  return {};
}

Result<> plan_resumed(PlannedConversation& plan, const fs::path& folder, bool trust, const Deadline& until) {
  session::StoredRun run = SMITH_TRY(session::StoredRun::read(folder));
  const RunSpec& typed = plan.typed;
  RestoredRun restored = SMITH_TRY(restore_run(run, typed, trust, {image_cache, {plan.tell()}}, until));
  plan.task = std::move(restored.task);
  plan.spec = std::move(restored.spec);
  plan.options.resume = true;
  plan.options.destination.folder = folder;
  plan.options.limits = typed.budget.over(run.state.started.limits);
  plan.options.settings = std::move(restored.settings);
  plan.make_setup = [run = std::move(run), spec = plan.spec, config_was_typed = !typed.sandbox.config_file.empty()](
                        const Deadline& deadline) { return restore_setup(run, spec, config_was_typed, deadline); };
  return {};
}

std::function<Result<ChosenModel>()> opener_of(const llm::ModelSource* source) {
  return [source]() -> Result<ChosenModel> { return ChosenModel{source->new_model(), source->sampling()}; };
}

Result<conversation::SessionParts> start_planned(PlannedConversation& plan, const Deadline& until) {
  const llm::ModelSource* source = SMITH_TRY(plan.source_of(plan.spec.model, until));
  conversation::SessionParts parts{std::move(plan.task), std::exchange(plan.make_setup, {})(until), plan.options};
  parts.options.open_model = opener_of(source);
  if (const fs::path& named = plan.options.destination.folder; !named.empty() && !plan.options.resume) {
    if (const Result<> noted = frontends::remember_run(named); !noted)
      plan.progress->notice("warning: " + noted.error().message);
  }
  return parts;
}

Result<operation::SetModel> change_model(PlannedConversation& plan, const std::string& name, const Deadline& until) {
  RunSpec spec = plan.spec;
  if (name != spec.model.model) spec.model.context_window.reset();
  // Any other name is one of the same server's, since the user chose who may see their code.
  if (local::is_label(name)) {
    spec.model.base_url.clear();
    spec.model.fallback_models.clear();
  }
  spec.model.model = name;
  const llm::ModelSource* source = SMITH_TRY(plan.source_of(spec.model, until));
  return operation::SetModel{opener_of(source), session::settings_for_journal(spec)};
}

}  // namespace

Result<> refuse_attempts(const RunSpec& typed) {
  if (typed.budget.attempts.value_or(1) == 1) return {};
  return fail(Cause::input,
              "a conversation takes no --attempts. Use `smith run GOAL --attempts N`, and follow it up with `smith "
              "resume last MESSAGE`.");
}

Result<conversation::Options> conversation_options(const ConversationFlags& flags, const conversation::Request& request,
                                                   const Deadline& until) {
  const auto plan = std::make_shared<PlannedConversation>();
  plan->typed = flags.spec;

  plan->options.destination = flags.destination;
  SMITH_TRY(request.run.empty() ? plan_new(*plan, request.folder)
                                : plan_resumed(*plan, request.run, flags.trust, until));
  plan->options.servers = SMITH_TRY(outside_servers(plan->spec.mcp));
  std::ranges::copy(request.servers, std::back_inserter(plan->options.servers));
  plan->options.is_conversation = true;
  plan->options.can_ask = true;
  plan->options.working_folder = request.folder;

  std::error_code ignored;
  return conversation::Options{
      .folder = request.folder.empty() ? fs::current_path(ignored) : request.folder,
      .model = plan->spec.model.model,
      .applies_solved = flags.spec.repo.apply,
      .make_parts =
          [plan](const Progress& progress, const Deadline& deadline) {
            *plan->progress = progress;
            return start_planned(*plan, deadline);
          },
      .choose_model = [plan](const std::string& name,
                             const Deadline& deadline) { return change_model(*plan, name, deadline); }};
}

}  // namespace smith::cli
