#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/setting.h"

namespace smith::llm {

/// The user's choice of model. A member with an entry in `fields` has a flag, a SMITH_ variable and a key in
/// config.toml. It is stored in the journal, and restored by a resume.
struct ModelSettings {
  std::string model;  ///< PROVIDER/NAME, `local`, or with `base_url` the server's own name for it.
  std::vector<std::string> fallback_models;
  std::string base_url;
  std::string actions;  ///< The name of an `Actions`. If it is empty, the provider decides.
  std::optional<double> temperature;
  std::optional<int64_t> seed;
  std::string reasoning_effort;
  std::optional<int64_t> context_window;
  Json extra_body;  ///< An object, merged into each request.
  std::string price_file;
  std::optional<double> requests_per_minute;

  static constexpr auto fields() {
    using schema::setting;
    using T = ModelSettings;
    return std::tuple{
        setting("model", &T::model,
                {"--model,--model-name", "NAME", "PROVIDER/NAME, or local (the default), local/NAME or local/PATH"})
            .grants("is loaded on this machine")
            .not_sampling(),
        setting("fallback_models", &T::fallback_models,
                {"--fallback-model", "NAME", "A model to go on with if that one fails; may repeat"})
            .grants("may get your key and the conversation")
            .not_sampling(),
        setting("base_url", &T::base_url,
                {"--base-url,--provider-url", "URL", "An OpenAI-compatible server; its key is SMITH_API_KEY"})
            .grants("gets your key and the conversation")
            .secret()
            .not_sampling(),
        setting("actions", &T::actions,
                {"--actions", "native|text", "Act by a native python tool, or by fenced blocks; a preset chooses"})
            .choice()
            .harmless(),
        setting("temperature", &T::temperature, {"--temperature", "T", "The temperature of every request", {0, 2}})
            .harmless(),
        setting("seed", &T::seed, {"--seed", "N", "The seed for sampling", {0, 4e15}}).harmless(),
        setting("reasoning_effort", &T::reasoning_effort,
                {"--reasoning-effort", "LEVEL", "Such as none, low or high, for a model that reasons"})
            .harmless(),
        setting("context_window", &T::context_window,
                {"--context-window", "TOKENS", "How much the model can take at once", {128, 1e9}})
            .harmless(),
        // Some providers can be told here to call another server, or to use a more expensive model.
        setting("extra_body", &T::extra_body, {"--extra-body", "JSON", "More fields for each request"})
            .grants("is sent with each request")
            .secret(),
        setting("price_file", &T::price_file,
                {"--price-file", "FILE", "Dollars for a million tokens of each model, as JSON"})
            .grants("prices are read from it")
            .path("price file")
            .not_sampling(),
        setting("requests_per_minute", &T::requests_per_minute,
                {"--requests-per-minute", "N", "A rate that all tasks keep to together", {0.01, 1e6}})
            .harmless()
            .not_sampling()};
  }
};

}  // namespace smith::llm
