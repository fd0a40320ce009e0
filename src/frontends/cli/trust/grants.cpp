#include "frontends/cli/trust/grants.h"

#include <algorithm>

#include "base/text.h"
#include "benchmarks/registry.h"
#include "journal/signature.h"
#include "llm/local/label.h"
#include "workspace/diff/changes.h"
#include "workspace/view/project.h"

namespace smith::cli {
namespace {

/// Adds each stored setting of `groups` that is not harmless, and that no typed one replaces.
void add_grants(Grants& grants, const RunSpec& typed, const RunSpec& stored, const session::SettingGroups& groups) {
  const auto add = [&](const auto& setting, const auto& typed_part, const auto& stored_part) {
    if (setting.grant.empty() || schema::is_chosen(setting.of(typed_part))) return;
    for (const std::string& value : schema::as_typed(setting.of(stored_part)))
      grants.push_back({setting.flag_name(), value, std::string(setting.grant)});
  };
  session::for_each_setting(groups, add, typed, stored);
}

/// Whether `smith run` would choose `tree` here, with no flag.
bool is_current_tree(const fs::path& tree) {
  const std::optional<fs::path> top = workspace::enclosing_work_tree(".");
  std::error_code ignored;
  return top && fs::equivalent(*top, tree, ignored);
}

/// The members of `config` that allow more than the default does.
Json weakened_settings(const sandbox::Config& config) {
  const sandbox::Config usual;
  Json weakened = Json::object();
  const auto note_beyond = [&](const char* name, const std::vector<std::string>& stored,
                               const std::vector<std::string>& allowed) {
    for (const std::string& each : stored)
      if (std::ranges::count(allowed, each) == 0) weakened[name].push_back(each);
  };
  std::vector<std::string> usual_imports = usual.authorized_imports;
  usual_imports.emplace_back("@default");
  note_beyond("authorized_imports", config.authorized_imports, usual_imports);
  note_beyond("allowed_directories", config.allowed_directories.value_or(std::vector<std::string>()), {});
  note_beyond("disabled_walls", config.disabled_walls, {});
  if (config.max_memory_mb > usual.max_memory_mb) weakened["max_memory_mb"] = config.max_memory_mb;
  if (config.max_processes > usual.max_processes) weakened["max_processes"] = config.max_processes;
  if (config.max_disk_mb > usual.max_disk_mb) weakened["max_disk_mb"] = config.max_disk_mb;
  return weakened;
}

/// A local model that is not named from our catalog is a file or a download, which a program on the host then loads.
bool is_model_by_path(const std::string& model) {
  if (!local::is_label(model)) return false;
  const std::string name = local::name_in(model);
  std::error_code ignored;
  return contains(name, "/") || fs::exists(name, ignored);
}

}  // namespace

Result<Grants> grants_to_replay(const session::StoredRun& run, const RunSpec& typed, RunSpec stored) {
  const event::RunStarted& started = run.state.started;
  Grants grants;
  for (const auto& [value, effect] : benchmarks::grants_of_task(started)) grants.push_back({"", value, effect});

  std::string& tree = stored.repo.repository;
  if (is_current_tree(tree)) tree.clear();
  if (typed.repo.apply && typed.repo.repository.empty() && !tree.empty())
    grants.push_back({"--repo", std::exchange(tree, ""), "is read and written"});

  // Where the journal has the config file's content, that is used, and the file is not read.
  const Json& config = member(started.sandbox, "config");
  if (!config.is_null()) stored.sandbox.config_file.clear();
  add_grants(grants, typed, stored,
             {SettingGroup::workspace, SettingGroup::verdict, SettingGroup::sandbox, SettingGroup::files});
  if (!config.is_null() && typed.sandbox.config_file.empty()) {
    const Json weakened =
        weakened_settings(SMITH_TRY(schema::read<sandbox::Config>(config).context("the journal's sandbox")));
    if (!weakened.empty())
      grants.push_back({"--sandbox-config", to_text(weakened), "a weaker sandbox than the default"});
  }
  add_grants(grants, typed, stored, {SettingGroup::mcp});
  return grants;
}

Result<Grants> grants_to_resume(const session::StoredRun& run, const RunSpec& typed, RunSpec stored) {
  Grants grants = SMITH_TRY(grants_to_replay(run, typed, stored));
  if (!is_model_by_path(stored.model.model)) stored.model.model.clear();
  // Fallbacks go to the same server as the model, if the user has named one.
  if (!typed.model.base_url.empty()) stored.model.fallback_models.clear();
  add_grants(grants, typed, stored, {SettingGroup::model});
  return grants;
}

Grants grants_to_apply(const Json& repository, const fs::path& typed_tree) {
  if (repository.is_null()) return {};
  const std::string tree = workspace::diff::decode_path(string_member(repository, "path"));
  std::error_code ignored;
  if (is_current_tree(tree) || fs::equivalent(tree, typed_tree, ignored)) return {};
  return {{"", tree, "its patch is written to this folder, which is not the work tree that you are in"}};
}

bool is_own_report(const fs::path& folder, const Json& report) {
  if (journal::is_kept_run(folder)) return true;
  const Result<session::StoredRun> run = session::StoredRun::read(folder);
  if (!run || !run->is_own) return false;
  const std::string tree = workspace::diff::decode_path(string_member(member(report, "repository"), "path"));
  const std::string solution = run->state.finished
                                   ? run->state.finished->outcome.solution
                                   : valid_utf8(session::read_saved_patch(folder, run->state.patch_file).value_or(""));
  return valid_utf8(tree) == string_member(run->state.started.task, "repository") &&
         string_member(report, "solution") == solution;
}

}  // namespace smith::cli
