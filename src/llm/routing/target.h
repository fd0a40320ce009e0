#pragma once

#include "http/client.h"
#include "http/url.h"
#include "llm/routing/prices.h"
#include "llm/wire/keys.h"
#include "llm/wire/provider.h"

namespace smith::llm {

using EnvFile = std::map<std::string, std::string>;

/// Looks in `environment`, and then in the env file. The result refers to `file`.
Variables with_env_file(Variables environment, const EnvFile& file);

/// One model at one address, with the keys that may be sent there.
struct Target {
  std::string label;  ///< The model's name for the user and in the report.
  std::string model;  ///< The model's name in requests.
  Provider provider;
  http::Url url;  ///< The provider's base URL, parsed.
  std::vector<Key> keys;
  http::Headers headers;                     ///< The provider's own, and those from its variables.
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
  /// The same for the values of `headers`. A value that does not look like a secret is left out if `request` holds it
  /// too: it may be a project's name, which the model must be able to write.
  [[nodiscard]] std::vector<Key> secrets_in_headers(std::string_view request) const;
};

/// Resolves PROVIDER/NAME. An unknown provider and a missing key are input errors.
///
/// An env file may have come with a repository. So an address in it gets only the keys that are in it too, and its
/// headers go only with those keys.
Result<Target> target_by_name(const std::string& typed, const Providers& providers, const Variables& environment,
                              const EnvFile& file = {});

/// A model of the server at `base_url`. Its key is a provider's where the address is that provider's, or else
/// SMITH_API_KEY.
Result<Target> target_at_url(const std::string& base_url, const std::string& model, const Providers& providers,
                             const Variables& environment, const EnvFile& file = {}, bool is_from_file = false);

/// Call this when the user chose no model. If a provider's key is set, it fails with an input error that shows how to
/// choose that provider.
Result<> check_no_key_is_set(const Providers& providers, const Variables& variables);

}  // namespace smith::llm
