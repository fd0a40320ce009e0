#include "frontends/cli/options/spec_flags.h"

#include "base/text.h"
#include "frontends/cli/terminal/terminal.h"
#include "sandbox/python/python.h"

namespace smith::cli {
namespace {

std::string heading_of(SettingGroup group) {
  switch (group) {
    case SettingGroup::workspace:
    case SettingGroup::verdict:
      return "Repository";
    case SettingGroup::budget:
      return "Budget (ceilings for one task, over all its requests)";
    case SettingGroup::model:
      return "Model";
    case SettingGroup::sandbox:
      return "Sandbox";
    case SettingGroup::files:
      return "Files";
    case SettingGroup::mcp:
      return "MCP servers, which run outside the sandbox";
  }
  return {};
}

Flags::Parser json_parser(const std::string& flag, Json& target) {
  return [flag, &target](const std::string& text) -> Result<> {
    if (text.empty()) return {};
    target = SMITH_TRY(parse_json(text).context(flag));
    if (target.is_null()) return fail(Cause::input, "{}: expected a JSON object", flag);
    return {};
  };
}

template <class Owner, class Value, class Part>
void add_setting_flag(Flags& flags, const schema::Setting<Owner, Value>& setting, Part& part) {
  const std::string names(setting.flag.names);
  const std::string value(setting.flag.value);
  const std::string help(setting.flag.help);
  Value& target = setting.of(part);
  if (names.empty()) return;
  if (setting.parse != nullptr) {
    const auto parse = [parse = setting.parse, &part](const std::string& text) { return parse(part, text); };
    flags.add_parsed(names, value, parse, help, schema::detail::is_a<Value, std::vector>);
  } else if constexpr (std::is_same_v<Value, bool>) {
    flags.add(names, target, help);
  } else if constexpr (std::is_same_v<Value, Json>) {
    flags.add_parsed(names, value, json_parser(names, target), help, false);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    const std::vector<std::string_view> choices =
        setting.is_choice ? split(value, '|') : std::vector<std::string_view>();
    flags.add(names, value, target, help, {choices.begin(), choices.end()});
  } else if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
    flags.add(names, value, target, help);
  } else if constexpr (schema::detail::is_a<Value, std::optional>) {
    flags.add(names, value, target, help, setting.range);
  } else {
    static_assert(std::is_same_v<Value, std::vector<int>>, "No flag takes this type. A number must be an optional.");
  }
}

}  // namespace

void add_spec_flags(const Flags& command, RunSpec& spec, const session::SettingGroups& groups) {
  for (const SettingGroup group : groups) {
    Flags flags = command.group(heading_of(group));
    session::for_each_setting(
        {group}, [&](const auto& setting, auto& part) { add_setting_flag(flags, setting, part); }, spec);
  }
}

void add_spec_flags(const Flags& command, RunSpec& spec) {
  add_spec_flags(command, spec, session::all_setting_groups());
}

void add_sandbox_flags(const Flags& command, sandbox::Options& options) {
  Flags flags = command.group(heading_of(SettingGroup::sandbox));
  schema::for_each_setting(session::kSandboxSettings,
                           [&](const auto& setting) { add_setting_flag(flags, setting, options); });
}

Result<> check_output_spares_inputs(const std::string& output, const RunSpec& spec, const std::string& task_file) {
  std::vector<std::pair<std::string_view, std::string>> inputs = {{"task file", task_file}};
  const auto add_paths = [&](const auto& setting, const auto& part) {
    if (setting.path_kind.empty()) return;
    for (const std::string& path : schema::as_typed(setting.of(part))) inputs.emplace_back(setting.path_kind, path);
  };
  session::for_each_setting(session::all_setting_groups(), add_paths, spec);
  for (const auto& [kind, file] : inputs) {
    if (std::error_code ignored; fs::equivalent(file, output, ignored))
      return fail(Cause::input, "--output would replace the {}, {}", kind, file);
  }
  return {};
}

void warn_about(const jail::Walls& walls) {
  for (const std::string& warning : sandbox::warnings_about(walls)) tell_on_stderr("smith: warning: " + warning);
}

}  // namespace smith::cli
