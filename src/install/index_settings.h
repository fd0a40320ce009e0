#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/files.h"
#include "proxy/rules.h"

namespace smith::install {

/// Each names a file of certificates for some package manager.
inline constexpr std::array kCertificateVariables = {"SSL_CERT_FILE",     "CURL_CA_BUNDLE",   "REQUESTS_CA_BUNDLE",
                                                     "PIP_CERT",          "GIT_SSL_CAINFO",   "NODE_EXTRA_CA_CERTS",
                                                     "CARGO_HTTP_CAINFO", "npm_config_cafile"};

/// Where the user's package managers download from, split into what a jail may have and what only the proxy may.
struct IndexSettings {
  std::map<std::string, std::string> variables;
  std::map<std::string, std::string> files;  ///< Texts, by their paths from the jail's home folder.
  std::string certificates;                  ///< The authorities that the user trusts, as PEM.

  std::vector<proxy::Endpoint> indexes;
  std::vector<proxy::Login> logins;
  std::vector<std::string> warnings;  ///< About settings that were left out.
};

/// Reads our environment, with `given` over it, and the user's settings for pip, uv, npm and Go. It reads no settings
/// from `project`.
IndexSettings read_index_settings(const fs::path& project, const std::map<std::string, std::string>& given);

/// Whether commands need this one of `IndexSettings::variables` offline too, to recognise what was downloaded.
bool is_needed_offline(const std::string& variable);

}  // namespace smith::install
