#include "llm/routing/model_source.h"

#include "base/environment.h"
#include "base/secret_text.h"
#include "base/text.h"
#include "fetch/digest.h"
#include "llm/local/label.h"
#include "llm/local/model.h"
#include "llm/routing/routed_model.h"
#include "llm/routing/target_prices.h"

namespace smith::llm {
namespace {

Variables model_variables(const ModelOptions& options) { return with_env_file(environment, options.variables); }

Result<PriceBook> open_price_book(const ModelOptions& options, const Providers& providers, const Deadline& deadline) {
  const fs::path list = cache_folder() / "prices.json";
  if (options.refresh_prices) {
    const std::string url = model_variables(options)("SMITH_PRICES_URL").value_or("https://models.dev/api.json");
    SMITH_TRY(refresh_price_list(url, providers, list, deadline.within(Seconds(60))).context("--refresh-prices"));
  }
  return PriceBook::open(options.price_file, list);
}

Result<Target> remote_target(const std::string& name, const ModelOptions& options, const Providers& providers,
                             const PriceBook& prices, const Progress& progress) {
  Target target =
      SMITH_TRY(options.base_url.empty() ? target_by_name(name, providers, environment, options.variables)
                                         : target_at_url(options.base_url, name, providers, environment,
                                                         options.variables, options.base_url_is_from_env_file));
  for (const std::string_view part : split(target.url.path, '/')) {
    if (may_hold_secret(part, options.variables)) target.secrets_in_path.emplace_back(part);
  }
  target.context_window = options.context_window;
  SMITH_TRY(set_prices(target, prices.find(name, target.provider, target.model), options, progress));
  return target;
}

Result<Target> local_target(const local::RunningModel& running) {
  const http::Url url = SMITH_TRY(http::parse_url(running.server.url()));
  // Code is repetitive by nature, so a repetition penalty makes it worse.
  Json body = {{"options", {{"repeat_penalty", 1.0}}}};
  if (running.threads) body["options"]["num_thread"] = *running.threads;
  return Target{.label = local::label_of(running.name),
                .model = running.served_name,
                .provider = {.api = Api::ollama, .takes_images = false, .body = body, .draws_samples = true},
                .url = {.origin = url.origin, .host = url.host},
                .context_window = running.context_window,
                .prices = PriceTiers{},
                .is_own_server = true,
                .takes_chatml = running.takes_chatml};
}

/// `may_hold_secret` also flags harmless values. So a short digest replaces the value, and an evaluation can still tell
/// one setting from another.
void withhold_secrets(Json& value, const std::string& name, const ModelOptions& options) {
  if (value.is_structured()) {
    for (const auto& item : value.items()) withhold_secrets(item.value(), name + "_" + item.key(), options);
  } else if (value.is_string() && may_hold_secret(name + ": " + value.get<std::string>(), options.variables)) {
    value = fmt::format("[withheld {}]", fetch::sha256_of_text(value.get<std::string>()).substr(0, 4));
  }
}

Json describe_sampling(const ModelOptions& options) {
  Json described = Json::object();
  schema::for_each_setting(ModelSettings::fields(), [&](const auto& setting) {
    if (setting.is_sampling && !schema::as_typed(setting.of(options)).empty())
      described[std::string(setting.name)] = schema::write(setting.of(options));
  });
  return described;
}

}  // namespace

struct ModelSource::State {
  explicit State(std::optional<double> requests_per_minute) : limiter(requests_per_minute) {}

  RateLimiter limiter;
  std::vector<local::RunningModel> local_models;
  std::vector<std::unique_ptr<Endpoint>> endpoints;
  Json sampling;
};

Result<ModelSource> ModelSource::open(const ModelOptions& options, const Progress& progress, const Deadline& deadline) {
  const Variables variables = model_variables(options);
  const Providers providers = SMITH_TRY(load_providers(options.providers).context("config.toml"));
  if (!options.extra_body.is_null()) SMITH_TRY(check_extra_body(options.extra_body).context("--extra-body"));
  std::vector<std::string> names{options.model};
  if (options.model.empty() && options.base_url.empty()) {
    SMITH_TRY(check_no_key_is_set(providers, variables));
    names = {std::string(local::kBestLabel)};
    progress.notice(
        "No model is named, so a local one is used. It downloads about 1 GB once, and is too small for work on a "
        "repository. For another, pass --model PROVIDER/NAME.");
  }
  names.insert(names.end(), options.fallback_models.begin(), options.fallback_models.end());

  // Every mistake in the options is found before a model is downloaded.
  const PriceBook prices = SMITH_TRY(open_price_book(options, providers, deadline));
  std::vector<std::optional<Target>> targets(names.size());
  for (size_t at = 0; at < names.size(); ++at) {
    if (options.base_url.empty() && local::is_label(names[at])) continue;
    targets[at] = SMITH_TRY(remote_target(names[at], options, providers, prices, progress));
  }

  auto state = std::make_unique<State>(options.requests_per_minute);
  std::string described = to_text(describe_sampling(options));
  for (size_t at = 0; at < names.size(); ++at) {
    if (!targets[at]) {
      const local::ModelRequest wanted{local::name_in(names[at]),
                                       variables("HF_ENDPOINT").value_or("https://huggingface.co"),
                                       options.context_window, options.parallel_tasks};
      local::RunningModel running = SMITH_TRY(local::start_model(wanted, progress, deadline));
      targets[at] = SMITH_TRY(local_target(running));
      state->local_models.push_back(std::move(running));
    }
    Actions& actions = targets[at]->provider.actions;
    if (!options.actions.empty()) actions = SMITH_TRY(schema::read<Actions>(options.actions).context("--actions"));
    // Only the server's own chat template knows how the model calls tools.
    if (actions == Actions::native) targets[at]->takes_chatml = false;
    described = Redactor(targets[at]->keys, kShortestKeyInReply)(described);
    state->endpoints.push_back(std::make_unique<Endpoint>(*targets[at], options, progress.notice));
  }
  state->sampling = parse_json(described).value_or(Json::object());
  if (state->sampling.contains("extra_body")) withhold_secrets(state->sampling["extra_body"], "", options);
  return ModelSource(std::move(state));
}

ModelSource::ModelSource(std::unique_ptr<State> state) : state_(std::move(state)) {}
ModelSource::ModelSource(ModelSource&& other) noexcept = default;
ModelSource& ModelSource::operator=(ModelSource&& other) noexcept = default;
ModelSource::~ModelSource() = default;

std::unique_ptr<Model> ModelSource::new_model(int64_t seed_offset) const {
  return std::make_unique<RoutedModel>(state_->endpoints, state_->limiter, seed_offset);
}

Json ModelSource::sampling() const { return state_->sampling; }

}  // namespace smith::llm
