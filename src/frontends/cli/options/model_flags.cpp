#include "frontends/cli/options/model_flags.h"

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
    return std::tuple_cat(ModelSettings::fields<SettingsFile>(),
                          std::tuple{schema::optional("providers", &SettingsFile::providers),
                                     schema::optional("images", &SettingsFile::images)});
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

/// Someone who writes SMITH_MAX_COST must not believe that it holds. It is no error: the file may serve a shell too.
void warn_of_unread_variables(const llm::ModelOptions& options, const std::string& env_file) {
  std::map<std::string, std::string> unread = options.variables;
  const Json blank = schema::write(ModelSettings{});
  for (const auto& setting : blank.items()) unread.erase(variable_of_setting(setting.key()));
  for (const auto& [name, value] : unread) {
    if (!name.starts_with("SMITH_") || name == "SMITH_PRICES_URL" || contains(name, "_KEY")) continue;
    progress_on_stderr().notice(fmt::format("{}: {} is ignored: an env file cannot set it.", env_file, name));
  }
}

void fill_model_options(ModelSettings& chosen, const ModelSettings& settings) {
  ModelSettings weaker = settings;
  // Asking for the local model must never reach a server that was set up for another.
  if (local::is_label(chosen.model)) {
    weaker.base_url.clear();
    weaker.fallback_models.clear();
  }
  chosen.fill_from(weaker);
}

}  // namespace

void add_model_flags(const Flags& command, ModelFlags& flags) {
  llm::ModelOptions& options = flags.options;
  Flags group = command.group("Model");
  group.add("--model,--model-name", "NAME", options.model,
            "PROVIDER/NAME, or local (the default), local/NAME or local/PATH");
  group.add("--fallback-model", "NAME", options.fallback_models, "A model to go on with if that one fails; may repeat");
  group.add("--base-url,--provider-url", "URL", options.base_url,
            "An OpenAI-compatible server; its key is SMITH_API_KEY");
  group.add("--temperature", "T", options.temperature, "The temperature of every request", llm::kTemperatures);
  group.add("--seed", "N", options.seed, "The seed for sampling", llm::kSeeds);
  group.add("--reasoning-effort", "LEVEL", options.reasoning_effort,
            "Such as none, low or high, for a model that reasons");
  group.add("--context-window", "TOKENS", options.context_window, "How much the model can take at once", llm::kWindows);
  group.add("--extra-body", "JSON", flags.extra_body, "More fields for each request");
  group.add("--requests-per-minute", "N", options.requests_per_minute, "A rate that all tasks keep to together",
            llm::kRequestRates);
  group.add("--price-file", "FILE", options.price_file, "Dollars for a million tokens of each model, as JSON");
  group.add("--refresh-prices", options.refresh_prices, "Fetch the price list of models.dev, and keep it");
  group.add("--env-file", "FILE", flags.env_file, "Keys and settings, as NAME=value lines");
}

Result<llm::ModelOptions> typed_model_options(const ModelFlags& flags) {
  llm::ModelOptions options = flags.options;
  if (flags.extra_body.empty()) return options;
  options.extra_body = SMITH_TRY(parse_json(flags.extra_body).context("--extra-body"));
  if (options.extra_body.is_null()) return fail(Cause::input, "--extra-body: expected a JSON object");
  return options;
}

Result<llm::ModelOptions> resolve_model_options(const ModelFlags& flags) {
  llm::ModelOptions options = SMITH_TRY(typed_model_options(flags));
  if (!flags.env_file.empty()) options.variables = SMITH_TRY(read_env_file(flags.env_file));

  const ModelSettings from_environment = SMITH_TRY(settings_in_variables(environment));
  fill_model_options(options, from_environment);

  const auto in_env_file = [&](const std::string& name) {
    return options.variables.contains(name) ? std::optional(options.variables.at(name)) : std::nullopt;
  };
  const ModelSettings from_env_file = SMITH_TRY(settings_in_variables(in_env_file).context(flags.env_file));
  fill_model_options(options, from_env_file);
  warn_of_unread_variables(options, flags.env_file);

  const Json file = SMITH_TRY(read_settings());
  SettingsFile from_file =
      SMITH_TRY(schema::read<SettingsFile>(file, schema::Unknown::refuse).context(settings_file().string()));
  // The current folder may be a repository that we do not trust.
  if (!from_file.price_file.empty() && !from_file.price_file.starts_with("~/")) {
    from_file.price_file = config_folder() / from_file.price_file;
  }
  fill_model_options(options, from_file);
  if (!from_file.providers.is_null()) options.providers = from_file.providers;
  options.price_file = with_home(options.price_file);
  return options;
}

}  // namespace smith::cli
