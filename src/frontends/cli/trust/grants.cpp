#include "frontends/cli/trust/grants.h"

#include <algorithm>

#include "base/text.h"
#include "benchmarks/registry.h"
#include "frontends/cli/options/stored_settings.h"
#include "journal/signature.h"
#include "llm/local/label.h"
#include "tasks/repository/task.h"
#include "workspace/view/project.h"

namespace smith::cli {
namespace {

/// Collects the stored settings that no typed one replaces.
class GrantList {
 public:
  void add(const char* flag, const std::string& value, const std::string& effect) {
    if (!value.empty()) grants_.push_back({flag, value, effect});
  }
  void add(const char* flag, const std::vector<std::string>& values, const std::string& effect) {
    for (const std::string& value : values) grants_.push_back({flag, value, effect});
  }
  template <class Value>
  void add_unless_typed(const char* flag, const Value& typed, const Value& stored, const std::string& effect) {
    if (typed.empty()) add(flag, stored, effect);
  }

  Grants take() && { return std::move(grants_); }

 private:
  Grants grants_;
};

/// Whether `smith run` would choose `tree` here, with no flag.
bool is_current_tree(const fs::path& tree) {
  const std::optional<fs::path> top = workspace::enclosing_work_tree(".");
  std::error_code ignored;
  return top && fs::equivalent(*top, tree, ignored);
}

Result<> list_task_grants(const event::RunStarted& started, const RepoFlags& typed, GrantList& list) {
  if (const std::string image = benchmarks::unofficial_image(started); !image.empty())
    list.add("", image, "an image that is fetched or read, and shown to the model");
  if (member(started.task, "repository").is_null()) return {};
  const tasks::RepoGoal goal = SMITH_TRY(schema::read<tasks::RepoGoal>(started.task).context("the journal's task"));
  if (typed.repo.empty() && !is_current_tree(goal.repository))
    list.add("--repo", std::vector{goal.repository},
             typed.apply ? "is read and written" : "its code and its model read this folder");
  list.add_unless_typed("--setup", typed.setup, goal.setup, "runs with the network");
  std::vector<std::string> ports;
  ports.reserve(goal.allow_ports.size());
  for (const int port : goal.allow_ports) ports.push_back(std::to_string(port));
  list.add_unless_typed("--allow-port", typed.allow_ports, ports, "its commands reach this port of your machine");
  list.add_unless_typed("--env", typed.env, goal.env, "its commands get this variable of yours");
  list.add_unless_typed("--reveal", typed.reveal, goal.reveal, "these files are shown though they look like secrets");
  return {};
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

Result<> list_sandbox_grants(const session::StoredRun& run, const RunSettings& stored, const sandbox::Options& typed,
                             GrantList& list) {
  list.add_unless_typed("--python", typed.python, stored.python, "runs on this machine");
  list.add_unless_typed("--container", typed.container, stored.container, "runs on this machine");
  list.add_unless_typed("--allow-read", typed.allow_read, stored.allow_read, "its code reads this folder");
  if (!typed.config_file.empty()) return {};
  const Json& config = member(run.state.started.sandbox, "config");
  if (config.is_null()) {
    list.add("--sandbox-config", stored.sandbox_config, "this file sets the sandbox's walls");
    return {};
  }
  const Json weakened =
      weakened_settings(SMITH_TRY(schema::read<sandbox::Config>(config).context("the journal's sandbox")));
  if (!weakened.empty()) list.add("--sandbox-config", to_text(weakened), "a weaker sandbox than the default");
  return {};
}

void list_mcp_grants(const RunSettings& stored, const McpOptions& typed, GrantList& list) {
  list.add_unless_typed("--mcp-stdio", typed.commands, stored.mcp_stdio, "runs on this machine");
  list.add_unless_typed("--mcp-config", typed.config_files, stored.mcp_config, "its servers run on this machine");
  list.add_unless_typed("--mcp-server", typed.urls, stored.mcp_server, "is called, on loopback with SMITH_MCP_TOKEN");
  if (keeps_mcp_folder(stored, typed)) list.add("", stored.mcp_folder, "the folder in which its MCP servers start");
}

/// A local model that is not named from our catalog is a file or a download, which a program on the host then loads.
bool is_model_by_path(const std::string& model) {
  if (!local::is_label(model)) return false;
  const std::string name = local::name_in(model);
  std::error_code ignored;
  return contains(name, "/") || fs::exists(name, ignored);
}

}  // namespace

Result<Grants> grants_to_replay(const session::StoredRun& run, const RepoFlags& repo, const sandbox::Options& sandbox,
                                const McpOptions& mcp) {
  const RunSettings stored = SMITH_TRY(settings_of(run));
  GrantList list;
  SMITH_TRY(list_task_grants(run.state.started, repo, list));
  SMITH_TRY(list_sandbox_grants(run, stored, sandbox, list));
  list_mcp_grants(stored, mcp, list);
  return std::move(list).take();
}

Result<Grants> grants_to_ask_model(const session::StoredRun& run, const ModelFlags& typed) {
  const RunSettings stored = SMITH_TRY(settings_of(run));
  const llm::ModelOptions& options = typed.options;
  GrantList list;
  if (keeps_model(stored, options)) {
    list.add_unless_typed("--base-url", options.base_url, stored.base_url, "gets your key and the conversation");
    // Fallbacks go to the same server as the model, if the user has named one.
    if (options.base_url.empty())
      list.add_unless_typed("--fallback-model", options.fallback_models, stored.fallback_models,
                            "may get your key and the conversation");
    if (options.model.empty() && is_model_by_path(stored.model))
      list.add("--model", stored.model, "is loaded on this machine");
  }
  if (std::error_code ignored; fs::is_regular_file(stored.env_file, ignored))
    list.add_unless_typed("--env-file", typed.env_file, stored.env_file, "keys and settings are read from it");
  list.add_unless_typed("--price-file", options.price_file, stored.price_file, "prices are read from it");
  // Some providers can be told there to call another server, or to use a dearer model.
  if (typed.extra_body.empty() && !stored.extra_body.empty())
    list.add("--extra-body", to_text(stored.extra_body), "is sent with each request");
  return std::move(list).take();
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
