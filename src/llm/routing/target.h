#pragma once

#include "http/url.h"
#include "llm/routing/prices.h"
#include "llm/wire/keys.h"
#include "llm/wire/provider.h"

namespace smith::llm {

/// One model at one address, with the keys that may be sent there.
struct Target {
  std::string label;  ///< The model's name for the user and in the report.
  std::string model;  ///< The model's name in requests.
  Provider provider;
  http::Url url;  ///< The provider's base URL, parsed.
  std::vector<Key> keys;
  std::vector<std::string> secrets_in_path;  ///< Parts of the URL's path that look like a key.
  std::optional<int64_t> context_window;
  std::optional<PriceTiers> prices;
  /// Whether it is the Ollama that we started. Requests to it are free, so we may send a prompt again to count it.
  bool is_own_server = false;
  /// Whether the model is known to use ChatML. Then we format the prompt ourselves, and can prefill the reply.
  bool takes_chatml = false;

  /// The base URL in a form that is safe to show: the query is removed, and keys in the path are redacted.
  [[nodiscard]] std::string api_url() const;
  /// What must be redacted if the server repeats it: the API keys, keys in the URL's path, and long values in its
  /// query.
  [[nodiscard]] std::vector<Key> secrets() const;
};

/// Resolves PROVIDER/NAME. An unknown provider and a missing key are input errors.
Result<Target> target_by_name(const std::string& typed, const Providers& providers, const Variables& variables);

/// A model of the server at `base_url`. Its key is a provider's where the address is that provider's, or else
/// SMITH_API_KEY.
Result<Target> target_at_url(const std::string& base_url, const std::string& model, const Providers& providers,
                             const Variables& variables);

/// Call this when the user chose no model. If a provider's key is set, it fails with an input error that shows how to
/// choose that provider.
Result<> check_no_key_is_set(const Providers& providers, const Variables& variables);

}  // namespace smith::llm
