#pragma once

#include <string>

#include "base/result.h"

namespace smith::http {

struct Url {
  std::string origin;  ///< Scheme, host and port, normalised: "https://example.com", "http://[::1]:8080".
  std::string host;
  std::string path;
  std::string query;
  bool has_credentials = false;

  [[nodiscard]] bool is_loopback() const;
};

/// Anything but an http or https URL is an input error, which does not repeat the text: it may hold a secret.
Result<Url> parse_url(const std::string& text);

/// Resolves a relative `reference`, such as a Location header, against `base`.
Result<std::string> resolve_url(const std::string& base, const std::string& reference);

}  // namespace smith::http
