#include "cli/model_flags.h"

#include "base/environment.h"
#include "base/text.h"
#include "cli/progress.h"
#include "cli/settings.h"
#include "schema/codec.h"

namespace smith::cli {
namespace {

constexpr schema::Range kTemperatures{0, 2};
constexpr schema::Range kSeeds{0, 4e15};
constexpr schema::Range kWindows{128, 1e9};
constexpr schema::Range kRequestRates{0.01, 1e6};

/// What config.toml or the environment says about the model.
struct ModelSettings {
  std::string model;
  std::vector<std::string> fallback_models;
  std::string base_url;
  std::optional<double> temperature;
  std::optional<int64_t> seed;
  std::string reasoning_effort;
  std::optional<int64_t> context_window;
  Json extra_body;
  std::string price_file;
  std::optional<double> requests_per_minute;
  Json providers;

  static constexpr auto fields() {
    using Self = ModelSettings;
    return std::tuple{schema::optional("model", &Self::model),
                      schema::optional("fallback_models", &Self::fallback_models),
                      schema::optional("base_url", &Self::base_url),
                      schema::optional("temperature", &Self::temperature).between(kTemperatures.min, kTemperatures.max),
                      schema::optional("seed", &Self::seed).between(kSeeds.min, kSeeds.max),
                      schema::optional("reasoning_effort", &Self::reasoning_effort),
                      schema::optional("context_window", &Self::context_window).between(kWindows.min, kWindows.max),
                      schema::optional("extra_body", &Self::extra_body),
                      schema::optional("price_file", &Self::price_file),
                      schema::optional("requests_per_minute", &Self::requests_per_minute)
                          .between(kRequestRates.min, kRequestRates.max),
                      schema::optional("providers", &Self::providers)};
  }
};

std::string variable_of_setting(const std::string& setting) {
  std::string name = "SMITH_" + setting;
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  return name;
}

/// Each setting but `providers` has a variable: SMITH_ and its name in capitals.
Result<ModelSettings> settings_in_variables(const std::function<std::optional<std::string>(const std::string&)>& find) {
  Json values = Json::object();
  const Json blank = schema::write(ModelSettings{});
  for (const auto& setting : blank.items()) {
    const std::string name = variable_of_setting(setting.key());
    const std::string text(trim(find(name).value_or("")));
    if (text.empty() || setting.key() == "providers") continue;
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
void warn_of_unread_variables(const run::ModelOptions& options, const std::string& env_file) {
  std::map<std::string, std::string> unread = options.variables;
  const Json blank = schema::write(ModelSettings{});
  for (const auto& setting : blank.items()) {
    if (setting.key() != "providers") unread.erase(variable_of_setting(setting.key()));
  }
  for (const auto& [name, value] : unread) {
    if (!name.starts_with("SMITH_") || name == "SMITH_PRICES_URL" || contains(name, "_KEY")) continue;
    progress_on_stderr().notice(fmt::format("{}: {} is ignored: an env file cannot set it.", env_file, name));
  }
}

void fill_model_options(run::ModelOptions& options, const ModelSettings& settings) {
  const auto fill = []<class T>(T& target, const T& value) {
    if (target == T{}) target = value;
  };
  // Asking for the local model must never reach a server that was set up for another.
  if (!run::names_local_model(options.model)) fill(options.base_url, settings.base_url);
  if (!run::names_local_model(options.model)) fill(options.fallback_models, settings.fallback_models);
  fill(options.model, settings.model);
  fill(options.temperature, settings.temperature);
  fill(options.seed, settings.seed);
  fill(options.reasoning_effort, settings.reasoning_effort);
  fill(options.context_window, settings.context_window);
  if (!settings.extra_body.is_null()) fill(options.extra_body, to_text(settings.extra_body));
  fill(options.price_file, settings.price_file);
  fill(options.requests_per_minute, settings.requests_per_minute);
  if (!settings.providers.is_null()) options.providers = to_text(settings.providers);
}

}  // namespace

void add_model_flags(const Flags& command, ModelFlags& flags) {
  run::ModelOptions& options = flags.options;
  Flags group = command.group("Model");
  group.add("--model,--model-name", "NAME", options.model,
            "PROVIDER/NAME, or local (the default), local/NAME or local/PATH");
  group.add("--fallback-model", "NAME", options.fallback_models, "A model to go on with if that one fails; may repeat");
  group.add("--base-url,--provider-url", "URL", options.base_url,
            "An OpenAI-compatible server; its key is SMITH_API_KEY");
  group.add("--temperature", "T", options.temperature, "The temperature of every request", kTemperatures);
  group.add("--seed", "N", options.seed, "The seed for sampling", kSeeds);
  group.add("--reasoning-effort", "LEVEL", options.reasoning_effort,
            "Such as none, low or high, for a model that reasons");
  group.add("--context-window", "TOKENS", options.context_window, "How much the model can take at once", kWindows);
  group.add("--extra-body", "JSON", options.extra_body, "More fields for each request");
  group.add("--requests-per-minute", "N", options.requests_per_minute, "A rate that all tasks keep to together",
            kRequestRates);
  group.add("--price-file", "FILE", options.price_file, "Dollars for a million tokens of each model, as JSON");
  group.add("--refresh-prices", options.refresh_prices, "Fetch the price list of models.dev, and keep it");
  group.add("--env-file", "FILE", flags.env_file, "Keys and settings, as NAME=value lines");
}

Result<run::ModelOptions> resolve_model_options(const ModelFlags& flags) {
  run::ModelOptions options = flags.options;
  if (!flags.env_file.empty()) options.variables = SMITH_TRY(read_env_file(flags.env_file));

  const ModelSettings from_environment = SMITH_TRY(settings_in_variables(environment));
  fill_model_options(options, from_environment);

  const auto in_env_file = [&](const std::string& name) {
    return options.variables.contains(name) ? std::optional(options.variables.at(name)) : std::nullopt;
  };
  const ModelSettings from_env_file = SMITH_TRY(settings_in_variables(in_env_file).context(flags.env_file));
  fill_model_options(options, from_env_file);
  warn_of_unread_variables(options, flags.env_file);

  Json file = SMITH_TRY(read_settings());
  file.erase("images");  // `image_cache` reads that table.
  ModelSettings from_file =
      SMITH_TRY(schema::read<ModelSettings>(file, schema::Unknown::refuse).context(settings_file().string()));
  // The current folder may be a repository that we do not trust.
  if (!from_file.price_file.empty() && !from_file.price_file.starts_with("~/")) {
    from_file.price_file = config_folder() / from_file.price_file;
  }
  fill_model_options(options, from_file);
  if (options.price_file.starts_with("~/")) options.price_file.replace(0, 1, environment("HOME").value_or("~"));
  return options;
}

}  // namespace smith::cli
