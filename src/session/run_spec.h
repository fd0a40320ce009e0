#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "llm/routing/model_source.h"
#include "protocol/event.h"
#include "sandbox/python/setup.h"
#include "schema/setting.h"

/// All that defines a run, and the list of its settings. To add a setting, add a member and its entry in the list
/// beside it, here or in llm/routing/model_settings.h. It then has a flag and help, is stored in the journal and is
/// restored by a resume. Someone else's run must ask for it, unless it is marked harmless.
namespace smith::session {

/// Work on a repository, as the user asked for it. The journal has it as the run's `task`.
struct RepoGoal {
  std::string goal;
  std::string repository;  ///< An absolute path, once the flags are resolved.
  std::string check;
  std::string setup;
  std::vector<int> allow_ports;
  std::vector<std::string> allow_hosts;
  std::vector<std::string> env;  ///< The names of the variables that commands get.
  /// Their values, which are never stored. One that is not here is read from our own environment.
  std::map<std::string, std::string> values;
  std::vector<std::string> hide;
  std::vector<std::string> reveal;
  bool allow_test_changes = false;
  bool allow_check_timeout = false;
  bool allow_blocked_check = false;

  static Result<> add_port(RepoGoal& goal, const std::string& word);
  static Result<> add_host(RepoGoal& goal, const std::string& word);
  static Result<> add_variable(RepoGoal& goal, const std::string& word);

  static constexpr auto workspace_settings() {
    using schema::setting;
    using T = RepoGoal;
    return std::tuple{
        setting("check", &T::check,
                {"--check", "CMD", "A shell command that must pass with the patch, such as \"pytest -q\""})
            .harmless(),
        setting("setup", &T::setup,
                {"--setup", "CMD", "Run this first, in the sandbox but with the network, such as \"npm ci\""})
            .grants("runs with the network"),
        setting("allow_ports", &T::allow_ports,
                {"--allow-port", "N", "A port of this machine's loopback that tests need; may repeat"})
            .parsed_by(add_port)
            .grants("its commands reach this port of your machine"),
        setting("allow_hosts", &T::allow_hosts,
                {"--allow-host", "NAME[:PORT]", "A host that the model may install packages from; may repeat"})
            .parsed_by(add_host)
            .grants("its installs reach this host, with your logins for it"),
        setting("env", &T::env, {"--env", "NAME[=V]", "A variable for commands, which the model can read; may repeat"})
            .parsed_by(add_variable)
            .grants("its commands get this variable of yours"),
        setting("hide", &T::hide, {"--hide", "GLOB", "More files to keep from the model; may repeat"}).harmless(),
        setting("reveal", &T::reveal, {"--reveal", "GLOB", "Files to show though they look like secrets; may repeat"})
            .grants("these files are shown though they look like secrets")};
  }

  static constexpr auto verdict_settings() {
    using schema::setting;
    using T = RepoGoal;
    return std::tuple{
        setting("allow_test_changes", &T::allow_test_changes,
                {"--allow-test-changes", "", "Call a patch solved even if it passes only by its changes to tests"})
            .harmless(),
        setting("allow_check_timeout", &T::allow_check_timeout,
                {"--allow-check-timeout", "", "Go on if the check's first run times out, as when the bug is a hang"})
            .harmless(),
        setting("allow_blocked_check", &T::allow_blocked_check,
                {"--allow-blocked-check", "", "Go on even if the sandbox seems to be why the check fails"})
            .harmless()};
  }

  static constexpr auto fields() {
    return std::tuple_cat(
        std::tuple{schema::required("goal", &RepoGoal::goal), schema::required("repository", &RepoGoal::repository)},
        workspace_settings(), verdict_settings());
  }
};

/// Adds the flags that hold for one command only.
struct RepoOptions : RepoGoal {
  bool no_repo = false;
  bool apply = false;
};

inline constexpr auto kWorkspaceSettings = std::tuple_cat(
    std::tuple{schema::flag_only(&RepoGoal::repository,
                                 {"--repo", "DIR", "The folder to work on; by default the enclosing git work tree"})
                   .grants("its code and its model read this folder"),
               schema::flag_only(&RepoOptions::no_repo, {"--no-repo", "", "Work with no repository"})},
    RepoGoal::workspace_settings());

inline constexpr auto kVerdictSettings =
    std::tuple_cat(RepoGoal::verdict_settings(),
                   std::tuple{schema::flag_only(
                       &RepoOptions::apply, {"--apply", "", "Write the patch to your tree if the task is solved"})});

/// The steps that SWE-bench's leaderboard allows, with a mean of 100,000 input and 4,000 output tokens for each.
inline const Limits kLeaderboardLimits{
    .steps = 250, .input_tokens = 25'000'000, .output_tokens = 1'000'000, .seconds = 14'400};

/// The ceilings that the user set. The journal has them, with the task's defaults filled in, as the run's `limits`.
struct BudgetOptions {
  std::string preset;  ///< "leaderboard" replaces the defaults.
  std::optional<int64_t> steps;
  std::optional<int64_t> input_tokens;
  std::optional<int64_t> output_tokens;
  std::optional<double> seconds;
  std::optional<double> cost_usd;
  std::optional<int64_t> attempts;  ///< How many share those ceilings.

  /// Whether the steps or the tokens are left at the task's default.
  [[nodiscard]] bool keeps_a_default_size() const {
    return preset.empty() && !(steps && input_tokens && output_tokens);
  }
  [[nodiscard]] Limits over(const Limits& defaults) const {
    const Limits& base = preset.empty() ? defaults : kLeaderboardLimits;
    return {steps.value_or(base.steps), input_tokens.value_or(base.input_tokens),
            output_tokens.value_or(base.output_tokens), seconds.value_or(base.seconds),
            cost_usd ? cost_usd : defaults.cost_usd};
  }
};

inline constexpr std::tuple kBudgetSettings{
    schema::flag_only(&BudgetOptions::preset,
                      {"--budget", "leaderboard", "250 steps, and tokens and time to match; the flags below win"})
        .choice(),
    schema::flag_only(&BudgetOptions::steps, {"--max-steps", "N", "Replies of the model", {1, 1e6}}),
    schema::flag_only(&BudgetOptions::input_tokens,
                      {"--max-input-tokens", "N", "Tokens sent, cached ones included", {1, 1e12}}),
    schema::flag_only(&BudgetOptions::output_tokens,
                      {"--max-output-tokens", "N", "Tokens received, reasoning included", {1, 1e12}}),
    schema::flag_only(&BudgetOptions::seconds,
                      {"--max-seconds", "S", "Time, not counting downloads and set-up", {0.1, 1e8}}),
    schema::flag_only(&BudgetOptions::cost_usd,
                      {"--max-cost", "USD", "Dollars; the model's price must be known", {0, 1e9}}),
    schema::flag_only(
        &BudgetOptions::attempts,
        {"--attempts", "N", "Make N attempts that share this budget, and keep the best", {1, kMaxAttempts}})};

/// What to know before spending, if several attempts share a default that is meant for one. Otherwise it is empty.
std::string shared_default_warning(const BudgetOptions& budget, const Limits& limits, int64_t at_once);

/// Reads the file of --system-prompt. The journal has its text, so a resumed run does not need the file.
Result<> read_system_prompt(llm::ModelOptions& options, const std::string& file);

inline constexpr auto kModelSettings = std::tuple_cat(
    llm::ModelSettings::fields(),
    std::tuple{schema::flag_only(&llm::ModelOptions::refresh_prices,
                                 {"--refresh-prices", "", "Fetch the price list of models.dev, and keep it"}),
               schema::setting("env_file", &llm::ModelOptions::env_file,
                               {"--env-file", "FILE", "Keys and settings, as NAME=value lines"})
                   .grants("keys and settings are read from it")
                   .path("env file"),
               schema::setting("system_prompt", &llm::ModelOptions::system_prompt,
                               {"--system-prompt", "FILE", "Replaces ours; {manual} in it becomes the list of tools"})
                   .parsed_by(read_system_prompt)
                   .harmless()});

inline constexpr std::tuple kSandboxSettings{
    schema::setting("sandbox_config", &sandbox::Options::config_file,
                    {"--sandbox-config", "FILE", "Allowed imports, folders and limits, as JSON"})
        .grants("this file sets the sandbox's walls")
        .path("sandbox config"),
    schema::setting("allow_imports", &sandbox::Options::allow_imports,
                    {"--allow-import", "NAME", "One more module for the code, with its submodules; may repeat"})
        .grants("its code may import this module"),
    schema::setting("python", &sandbox::Options::python,
                    {"--python", "PATH", "The CPython (3.10+) or virtual environment to run code in"})
        .grants("runs on this machine"),
    schema::setting("allow_read", &sandbox::Options::allow_read,
                    {"--allow-read", "DIR", "A folder that the code may read; may repeat"})
        .grants("its code reads this folder")
        .path("readable folder"),
    schema::setting("container", &sandbox::Options::container,
                    {"--container", "docker|podman", "Put a container around the sandbox"})
        .choice()
        .grants("runs on this machine")};

inline constexpr std::tuple kFileSettings{
    schema::setting("files", &sandbox::Options::files,
                    {"--file", "PATH", "Copy this file into the code's working folder; may repeat"})
        .grants("its code and its model read this file")
        .path("input file"),
    schema::setting("out_dir", &sandbox::Options::out_dir,
                    {"--out-dir", "DIR", "Save the files that the code leaves in its working folder here"})
        .grants("its code's files are saved in this folder")
        .path("output folder")};

/// The outside MCP servers.
struct McpOptions {
  std::vector<std::string> commands;
  std::vector<std::string> urls;
  std::vector<std::string> config_files;
  std::optional<double> timeout;
  std::string folder;  ///< Where programs start, and what socket paths are relative to. By default the current folder.
};

inline constexpr std::tuple kMcpSettings{
    schema::setting("mcp_stdio", &McpOptions::commands,
                    {"--mcp-stdio", "CMD", "A shell command that starts one; may repeat"})
        .grants("runs on this machine")
        .secret(),
    schema::setting("mcp_server", &McpOptions::urls,
                    {"--mcp-server", "URL", "A Streamable HTTP endpoint, or unix:SOCKET; may repeat"})
        .grants("is called, on loopback with SMITH_MCP_TOKEN")
        .secret(),
    schema::setting("mcp_config", &McpOptions::config_files,
                    {"--mcp-config", "FILE", "JSON with an mcpServers object; may repeat"})
        .grants("its servers run on this machine")
        .path("MCP config"),
    schema::setting("mcp_timeout", &McpOptions::timeout,
                    {"--mcp-timeout", "SECONDS", "How long one may take to start or answer (default 60)", {0.001, 1e7}})
        .harmless(),
    schema::setting("mcp_folder", &McpOptions::folder).grants("the folder in which its MCP servers start")};

struct RunSpec {
  RepoOptions repo;
  BudgetOptions budget;
  llm::ModelOptions model;
  sandbox::Options sandbox;
  McpOptions mcp;
  std::vector<std::string> withheld;  ///< In a stored spec: the flags that were left out as they may hold a secret.
};

enum class SettingGroup { workspace, verdict, budget, model, sandbox, files, mcp };
using SettingGroups = std::vector<SettingGroup>;

inline SettingGroups repo_setting_groups() { return {SettingGroup::workspace, SettingGroup::verdict}; }
inline SettingGroups all_setting_groups() {
  return {SettingGroup::workspace, SettingGroup::verdict, SettingGroup::budget, SettingGroup::model,
          SettingGroup::sandbox,   SettingGroup::files,   SettingGroup::mcp};
}

/// Calls `visit(setting, parts...)` for each setting of `groups`, with the part of each spec that holds it.
template <class Visit, class... Specs>
void for_each_setting(const SettingGroups& groups, const Visit& visit, Specs&... specs) {
  for (const SettingGroup group : groups) {
    if (group == SettingGroup::workspace) schema::for_each_setting(kWorkspaceSettings, visit, specs.repo...);
    if (group == SettingGroup::verdict) schema::for_each_setting(kVerdictSettings, visit, specs.repo...);
    if (group == SettingGroup::budget) schema::for_each_setting(kBudgetSettings, visit, specs.budget...);
    if (group == SettingGroup::model) schema::for_each_setting(kModelSettings, visit, specs.model...);
    if (group == SettingGroup::sandbox) schema::for_each_setting(kSandboxSettings, visit, specs.sandbox...);
    if (group == SettingGroup::files) schema::for_each_setting(kFileSettings, visit, specs.sandbox...);
    if (group == SettingGroup::mcp) schema::for_each_setting(kMcpSettings, visit, specs.mcp...);
  }
}

bool any_chosen(const RunSpec& spec, const SettingGroups& groups);

/// The journal's member `settings`, for a spec whose model options are resolved. Files are named, and never copied.
Json settings_for_journal(RunSpec spec);

/// Reads a journal's member `settings`, which leaves the repository and the budget empty.
Result<RunSpec> read_settings_in_journal(const Json& settings);

/// The run's settings and repository, without those that no longer apply given what the user has `typed`. Naming
/// another model, for example, drops the run's server.
Result<RunSpec> stored_spec(const event::RunStarted& started, const RunSpec& typed);

/// Whether a run goes on with its own model.
bool keeps_model(const RunSpec& stored, const RunSpec& typed);

/// `typed`, with the stored value of each setting of `groups` that it leaves out. If that was withheld from the
/// journal, it is an input error that asks for the flag.
Result<RunSpec> fill_from_stored(RunSpec typed, const RunSpec& stored, const SettingGroups& groups);

/// The spec's sandbox options, with the files that may hold the user's keys marked as private.
sandbox::Options sandbox_options(const RunSpec& spec);

}  // namespace smith::session
