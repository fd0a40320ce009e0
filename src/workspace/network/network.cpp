#include "workspace/network/network.h"

#include <algorithm>
#include <array>

#include "base/environment.h"
#include "base/text.h"

namespace smith::workspace {
namespace {

// Not all of /etc/pki or /etc/ssl, which hold private keys too.
constexpr std::array kNetworkSettings = {
    "/etc/resolv.conf",      "/etc/hosts",        "/etc/gai.conf", "/etc/ssl/cert.pem",    "/etc/pki/tls/certs",
    "/etc/pki/tls/cert.pem", "/etc/pki/ca-trust", "/etc/pki/java", "/etc/ca-certificates", "/var/lib/ca-certificates"};

// Each is also read in lower case.
constexpr std::array kProxyVariables = {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"};

// Each names a file or a folder of certificates.
constexpr std::array kCertificateVariables = {"SSL_CERT_FILE",       "SSL_CERT_DIR",     "CURL_CA_BUNDLE",
                                              "REQUESTS_CA_BUNDLE",  "PIP_CERT",         "GIT_SSL_CAINFO",
                                              "NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO"};

}  // namespace

void grant_network(jail::Policy& policy, std::map<std::string, std::string>& variables) {
  policy.network = true;
  const auto show = [&](const std::string& path) {
    const auto holds_it = [&](const jail::Mount& mount) {
      return mount.source == mount.target && is_within(path, mount.target);
    };
    if (std::ranges::none_of(policy.mounts, holds_it)) policy.mounts.push_back({jail::Access::read, path, path});
  };
  for (const char* path : kNetworkSettings) show(path);
  for (const std::string upper : kProxyVariables) {
    for (const std::string& name : {upper, to_lower(upper)}) {
      if (const std::optional<std::string> value = environment(name)) variables.emplace(name, *value);
    }
  }
  for (const char* name : kCertificateVariables) {
    std::error_code error;
    const fs::path path = fs::canonical(environment(name).value_or(""), error);
    if (!error && variables.emplace(name, path).second) show(path);
  }
}

}  // namespace smith::workspace
