#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/codec.h"

namespace smith::llm {

inline constexpr schema::Range kTemperatures{0, 2};
inline constexpr schema::Range kSeeds{0, 4e15};
inline constexpr schema::Range kWindows{128, 1e9};
inline constexpr schema::Range kRequestRates{0.01, 1e6};

/// The user's choice of model. Empty means not chosen. Each member has a flag, a variable, a key of config.toml and a
/// place in the journal: the field list gives the last three.
struct ModelSettings {
  std::string model;  ///< PROVIDER/NAME, `local`, or with `base_url` the server's own name for it.
  std::vector<std::string> fallback_models;
  std::string base_url;
  std::optional<double> temperature;
  std::optional<int64_t> seed;
  std::string reasoning_effort;
  std::optional<int64_t> context_window;
  Json extra_body;  ///< An object, merged into each request.
  std::string price_file;
  std::optional<double> requests_per_minute;

  /// A record that derives from this one begins its own list with `fields<Itself>()`.
  template <class Record = ModelSettings>
  static constexpr auto fields() {
    using T = ModelSettings;
    const auto field = []<class Value>(std::string_view name, Value T::* setting, schema::Range range = {}) {
      return schema::optional<Record, Value>(name, setting).between(range.min, range.max);
    };
    return std::tuple{field("model", &T::model),
                      field("fallback_models", &T::fallback_models),
                      field("base_url", &T::base_url),
                      field("temperature", &T::temperature, kTemperatures),
                      field("seed", &T::seed, kSeeds),
                      field("reasoning_effort", &T::reasoning_effort),
                      field("context_window", &T::context_window, kWindows),
                      field("extra_body", &T::extra_body),
                      field("price_file", &T::price_file),
                      field("requests_per_minute", &T::requests_per_minute, kRequestRates)};
  }

  /// Takes from `other` each setting that is not chosen here.
  void fill_from(const ModelSettings& other);
};

/// Sets `chosen`, unless it has a value.
template <class T>
void unless_chosen(T& chosen, const T& other) {
  if (chosen == T{}) chosen = other;
}

inline void ModelSettings::fill_from(const ModelSettings& other) {
  std::apply([&](const auto&... field) { (unless_chosen(this->*field.member, other.*field.member), ...); }, fields());
}

}  // namespace smith::llm
