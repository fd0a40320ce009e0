#pragma once

#include "proxy/address.h"

namespace smith::proxy {

/// The URL of a package index or a proxy.
struct ServerUrl {
  std::string scheme;
  Endpoint endpoint;
  std::string path;
  std::string authorization;  ///< The header's value for the URL's user and password. Empty if it has none.
  std::string public_text;    ///< The URL without its user and password.

  /// With no scheme, it is http. The error does not repeat the text, which may hold a secret.
  static Result<ServerUrl> parse(const std::string& text);
};

}  // namespace smith::proxy
