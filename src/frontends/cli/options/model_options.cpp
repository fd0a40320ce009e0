#include "frontends/cli/options/model_options.h"

#include "base/environment.h"
#include "base/text.h"
#include "frontends/cli/options/settings.h"
#include "frontends/cli/terminal/progress.h"
#include "llm/local/label.h"
#include "schema/codec.h"

namespace smith::cli {
namespace {

using llm::ModelSettings;

struct SettingsFile : ModelSettings {
  Json providers;
  Json images;  ///< `image_cache` reads this table.

  static constexpr auto fields() {
    const auto inherited = []<class Value>(const schema::Field<ModelSettings, Value>& field) {
      return schema::optional<SettingsFile, Value>(field.name, field.member).between(field.range.min, field.range.max);
    };
    return std::apply(
        [&](const auto&... field) {
          return std::tuple{inherited(field)..., schema::optional("providers", &SettingsFile::providers),
                            schema::optional("images", &SettingsFile::images)};
        },
        ModelSettings::fields());
  }
};

std::string variable_of_setting(const std::string& setting) {
  std::string name = "SMITH_" + setting;
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  return name;
}

/// Each setting has a variable: SMITH_ and its name in capitals.
Result<ModelSettings> settings_in_variables(const std::function<std::optional<std::string>(const std::string&)>& find) {
  Json values = Json::object();
  const Json blank = schema::write(ModelSettings{});
  for (const auto& setting : blank.items()) {
    const std::string name = variable_of_setting(setting.key());
    const std::string text(trim(find(name).value_or("")));
    if (text.empty()) continue;
    Json& value = values[setting.key()];
    if (setting.value().is_array()) {
      for (const std::string_view item : split(text, ',')) {
        if (!trim(item).empty()) value.push_back(trim(item));
      }
    } else {
      value = setting.value().is_string() ? Json(text) : parse_json(text).value_or(Json(text));
    }
    SMITH_TRY(schema::read<ModelSettings>(values).context(name));
  }
  return schema::read<ModelSettings>(values);
}

/// Someone who puts SMITH_MAX_COST in an env file must not believe that it applies. This is only a warning, because a
/// shell may read the same file.
void warn_of_unread_variables(const llm::ModelOptions& options) {
  std::map<std::string, std::string> unread = options.variables;
  const Json blank = schema::write(ModelSettings{});
  for (const auto& setting : blank.items()) unread.erase(variable_of_setting(setting.key()));
  for (const auto& [name, value] : unread) {
    if (!name.starts_with("SMITH_") || name == "SMITH_PRICES_URL" || contains(name, "_KEY")) continue;
    progress_on_stderr().notice(fmt::format("{}: {} is ignored: an env file cannot set it.", options.env_file, name));
  }
}

void fill_model_options(ModelSettings& chosen, const ModelSettings& settings) {
  ModelSettings weaker = settings;
  // Asking for the local model must never reach a server that was set up for another.
  if (local::is_label(chosen.model)) {
    weaker.base_url.clear();
    weaker.fallback_models.clear();
  }
  schema::for_each_setting(ModelSettings::fields(), [&](const auto& setting) {
    if (!schema::is_chosen(setting.of(chosen))) setting.of(chosen) = setting.of(weaker);
  });
}

}  // namespace

Result<llm::ModelOptions> resolve_model_options(llm::ModelOptions options) {
  if (!options.env_file.empty()) options.variables = SMITH_TRY(read_env_file(options.env_file));

  const ModelSettings from_environment = SMITH_TRY(settings_in_variables(environment));
  fill_model_options(options, from_environment);

  const auto in_env_file = [&](const std::string& name) {
    return options.variables.contains(name) ? std::optional(options.variables.at(name)) : std::nullopt;
  };
  const ModelSettings from_env_file = SMITH_TRY(settings_in_variables(in_env_file).context(options.env_file));
  const bool had_base_url = !options.base_url.empty();
  fill_model_options(options, from_env_file);
  options.base_url_is_from_env_file = !had_base_url && !options.base_url.empty();
  warn_of_unread_variables(options);

  const Json file = SMITH_TRY(read_settings());
  SettingsFile from_file =
      SMITH_TRY(schema::read<SettingsFile>(file, schema::Unknown::refuse).context(settings_file().string()));
  // The path is relative to config.toml, not to the current folder, which may be an untrusted repository.
  if (!from_file.price_file.empty() && !from_file.price_file.starts_with("~/")) {
    from_file.price_file = config_folder() / from_file.price_file;
  }
  fill_model_options(options, from_file);
  if (!from_file.providers.is_null()) options.providers = from_file.providers;
  options.price_file = with_home(options.price_file);
  return options;
}

bool is_local_model(const llm::ModelOptions& model) {
  return model.base_url.empty() && (model.model.empty() || local::is_label(model.model));
}

}  // namespace smith::cli
