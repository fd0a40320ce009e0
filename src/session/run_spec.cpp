#include "session/run_spec.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/environment.h"
#include "base/secret_text.h"
#include "base/text.h"
#include "base/text_file.h"
#include "llm/local/label.h"
#include "proxy/address.h"

namespace smith::session {
namespace {

constexpr size_t kMaxSystemPromptBytes = 1 << 20;

SettingGroups groups_in_settings() {
  return {SettingGroup::model, SettingGroup::sandbox, SettingGroup::files, SettingGroup::mcp};
}

void make_absolute(std::string& path) {
  if (std::error_code ignored; !path.empty()) path = fs::absolute(path, ignored);
}

void make_absolute(std::vector<std::string>& paths) {
  for (std::string& path : paths) make_absolute(path);
}

/// For a value that may be a name as well as a path.
std::string absolute_if_exists(std::string name) {
  if (std::error_code ignored; fs::exists(name, ignored)) make_absolute(name);
  return name;
}

std::string with_absolute_path(const std::string& model) {
  return model.starts_with(local::kLabelPrefix) ? local::label_of(absolute_if_exists(local::name_in(model))) : model;
}

/// Whether a run's MCP servers start in the folder where they first did. Servers that the user names anew do not.
bool keeps_mcp_folder(const McpOptions& stored, const McpOptions& typed) {
  const bool keeps_a_server =
      !stored.commands.empty() || !stored.config_files.empty() || (typed.urls.empty() && !stored.urls.empty());
  std::error_code ignored;
  return keeps_a_server && typed.commands.empty() && typed.config_files.empty() &&
         fs::is_directory(stored.folder, ignored);
}

}  // namespace

Result<> RepoGoal::add_port(RepoGoal& goal, const std::string& word) {
  const char* end = word.data() + word.size();
  int port = 0;
  if (std::from_chars(word.data(), end, port).ptr != end || port < 1 || port > 65535)
    return fail(Cause::input, "--allow-port {}: give one TCP port of this machine's loopback, from 1 to 65535", word);
  if (std::ranges::count(goal.allow_ports, port) == 0) goal.allow_ports.push_back(port);
  return {};
}

Result<> RepoGoal::add_host(RepoGoal& goal, const std::string& word) {
  // The error does not quote the word, which may be a URL with a password.
  const proxy::Endpoint endpoint = SMITH_TRY(proxy::Endpoint::parse(word).context("--allow-host"));
  if (std::ranges::count(goal.allow_hosts, endpoint.text()) == 0) goal.allow_hosts.push_back(endpoint.text());
  return {};
}

Result<> RepoGoal::add_variable(RepoGoal& goal, const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  const auto is_letter = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 || !std::ranges::all_of(name, is_letter)) {
    // The error does not quote the word, which may be a secret.
    return fail(Cause::input, "--env takes NAME or NAME=VALUE, where the name is letters, digits and underscores");
  }
  if (name != word) {
    goal.values[name] = word.substr(name.size() + 1);
  } else if (std::ranges::none_of(whole_environment(), [&](auto& entry) { return entry.starts_with(name + "="); })) {
    return fail(Cause::input, "--env {0}: it is not set. Export it, or pass --env {0}=VALUE", name);
  }
  if (std::ranges::count(goal.env, name) == 0) goal.env.push_back(name);
  return {};
}

Result<> read_system_prompt(llm::ModelOptions& options, const std::string& file) {
  const std::string text = SMITH_TRY(read_text_file(file, kMaxSystemPromptBytes).context("--system-prompt"));
  if (trim(text).empty()) return fail(Cause::input, "--system-prompt: {} is empty", file);
  if (text != valid_utf8(text) || text.find('\0') != std::string::npos)
    return fail(Cause::input, "--system-prompt: {} is not UTF-8 text. Save it as that.", file);
  options.system_prompt = trim(text);
  return {};
}

std::string shared_default_warning(const BudgetOptions& budget, const Limits& limits, int64_t at_once) {
  const int64_t count = budget.attempts.value_or(1);
  const int64_t turns = (count + at_once - 1) / at_once;
  std::string flags;
  if (!budget.steps) flags += fmt::format(" --max-steps {}", limits.steps * count);
  if (!budget.input_tokens) flags += fmt::format(" --max-input-tokens {}", limits.input_tokens * count);
  if (!budget.output_tokens) flags += fmt::format(" --max-output-tokens {}", limits.output_tokens * count);
  if (!budget.seconds && turns > 1)
    flags += fmt::format(" --max-seconds {}", limits.seconds * static_cast<double>(turns));
  if (count == 1 || flags.empty()) return {};
  return fmt::format(
      "the {0} attempts share a budget that is meant for one, so each begins with 1/{0} of it. To give each all of it, "
      "add{1}",
      count, flags);
}

bool any_chosen(const RunSpec& spec, const SettingGroups& groups) {
  bool found = false;
  const auto look = [&](const auto& setting, const auto& part) {
    found = found || schema::is_chosen(setting.of(part));
  };
  for_each_setting(groups, look, spec);
  return found;
}

Json settings_for_journal(RunSpec spec) {
  llm::ModelOptions& model = spec.model;
  model.model = model.model.empty() ? std::string(local::kBestLabel) : with_absolute_path(model.model);
  for (std::string& name : model.fallback_models) name = with_absolute_path(name);
  if (spec.sandbox.container.empty()) spec.sandbox.python = absolute_if_exists(spec.sandbox.python);
  const bool has_servers = !spec.mcp.commands.empty() || !spec.mcp.config_files.empty() || !spec.mcp.urls.empty();
  if (std::error_code ignored; has_servers && spec.mcp.folder.empty()) spec.mcp.folder = fs::current_path(ignored);

  Json settings = Json::object();
  std::vector<std::string> withheld;
  const auto store = [&]<class Owner, class Value>(const schema::Setting<Owner, Value>& setting, auto& part) {
    Value& value = setting.of(part);
    if constexpr (std::is_same_v<Value, std::string> || std::is_same_v<Value, std::vector<std::string>>) {
      if (!setting.path_kind.empty()) make_absolute(value);
    }
    if (setting.may_hold_secret && may_hold_secret(join(schema::as_typed(value), " ; "), model.variables)) {
      withheld.push_back(setting.flag_name());
      value = Value{};
    }
    if (setting.is_stored()) settings[std::string(setting.name)] = schema::write(value);
  };
  for_each_setting(groups_in_settings(), store, spec);
  settings["withheld"] = withheld;
  return settings;
}

Result<RunSpec> read_settings_in_journal(const Json& settings) {
  if (!settings.is_object())
    return fail(Cause::input, "the journal has no settings, so no release of smith wrote it. Start a new run.");
  RunSpec spec;
  Result<> status = schema::setting("withheld", &RunSpec::withheld).read(spec, settings);
  const auto read = [&](const auto& setting, auto& part) {
    if (status && setting.is_stored()) status = setting.read(part, settings);
  };
  for_each_setting(groups_in_settings(), read, spec);
  SMITH_TRY(std::move(status).context("the journal's settings"));
  return spec;
}

bool keeps_model(const RunSpec& stored, const RunSpec& typed) {
  return !stored.model.model.empty() && (typed.model.model.empty() || typed.model.model == stored.model.model);
}

Result<RunSpec> stored_spec(const event::RunStarted& started, const RunSpec& typed) {
  RunSpec stored = SMITH_TRY(read_settings_in_journal(started.settings));
  if (!member(started.task, "repository").is_null()) {
    RepoGoal goal = SMITH_TRY(schema::read<RepoGoal>(started.task).context("the journal's task"));
    stored.repo = {std::move(goal)};
  }
  if (!keeps_model(stored, typed)) {
    stored.model.base_url.clear();
    stored.model.fallback_models.clear();
    stored.model.context_window.reset();
    std::erase(stored.withheld, "--base-url");
  }
  // If the file was a pipe, or is gone, the keys may come from the environment this time.
  if (std::error_code ignored; !fs::is_regular_file(stored.model.env_file, ignored)) stored.model.env_file.clear();
  if (!keeps_mcp_folder(stored.mcp, typed.mcp)) stored.mcp.folder.clear();
  return stored;
}

Result<RunSpec> fill_from_stored(RunSpec typed, const RunSpec& stored, const SettingGroups& groups) {
  std::string missing;
  const auto fill = [&](const auto& setting, auto& part, const auto& stored_part) {
    if (schema::is_chosen(setting.of(part))) return;
    if (missing.empty() && std::ranges::count(stored.withheld, setting.flag_name()) > 0) missing = setting.flag_name();
    setting.of(part) = setting.of(stored_part);
  };
  for_each_setting(groups, fill, typed, stored);
  if (missing.empty()) return typed;
  return fail(Cause::input, "give {} again: its value may hold a secret, so the journal does not have it", missing);
}

sandbox::Options sandbox_options(const RunSpec& spec) {
  sandbox::Options options = spec.sandbox;
  if (!spec.model.env_file.empty()) options.private_files.push_back(spec.model.env_file);
  options.private_files.insert(options.private_files.end(), spec.mcp.config_files.begin(), spec.mcp.config_files.end());
  return options;
}

}  // namespace smith::session
