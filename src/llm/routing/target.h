#pragma once

#include "http/url.h"
#include "llm/routing/prices.h"
#include "llm/wire/keys.h"
#include "llm/wire/provider.h"

namespace smith::llm {

/// One model at one address, with the keys that may be sent there.
struct Target {
  std::string label;  ///< As the user and the report name it.
  std::string model;  ///< As the server names it.
  Provider provider;
  http::Url url;  ///< The provider's base URL, parsed.
  std::vector<Key> keys;
  std::vector<std::string> secrets_in_path;  ///< Parts of the URL's path that look like a key.
  std::optional<int64_t> context_window;
  std::optional<Tariff> tariff;
  /// An Ollama of our own: it is free, so we may ask it to count a prompt again.
  bool is_own_server = false;
  /// Its model is known to take ChatML, so we write the prompt ourselves, and can begin the reply.
  bool takes_chatml = false;

  /// The base URL as it may be shown: without its query, which may hold a secret, and with those in its path redacted.
  [[nodiscard]] std::string api_url() const;
  /// What must not be shown if the server repeats it: the keys, those in the path, and any long value in the query.
  [[nodiscard]] std::vector<Key> secrets() const;
};

/// Resolves PROVIDER/NAME. An unknown provider and a missing key are input errors.
Result<Target> target_by_name(const std::string& typed, const Providers& providers, const Variables& variables);

/// A model of the server at `base_url`. Its key is a provider's where the address is that provider's, or else
/// SMITH_API_KEY.
Result<Target> target_at_url(const std::string& base_url, const std::string& model, const Providers& providers,
                             const Variables& variables);

/// Where the user chose no model but has a key set, an input error with the line to paste.
Result<> check_no_key_is_set(const Providers& providers, const Variables& variables);

}  // namespace smith::llm
