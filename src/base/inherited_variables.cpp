#include "base/inherited_variables.h"

#include <algorithm>

#include "base/environment.h"

namespace smith {

std::vector<std::string> inherited_variables(std::initializer_list<std::string_view> prefixes) {
  std::vector<std::string> variables = whole_environment();
  std::erase_if(variables, [&](const std::string& variable) {
    return std::ranges::none_of(prefixes, [&](std::string_view prefix) { return variable.starts_with(prefix); });
  });
  return variables;
}

std::vector<std::string> variables_for_pip() {
  return inherited_variables({"PATH=", "HOME=", "LANG=", "LD_LIBRARY_PATH=", "XDG_CONFIG_", "PYENV_", "PIP_",
                              "SSL_CERT_", "CURL_CA_BUNDLE=", "REQUESTS_CA_BUNDLE=", "http_proxy=", "https_proxy=",
                              "all_proxy=", "no_proxy=", "HTTP_PROXY=", "HTTPS_PROXY=", "ALL_PROXY=", "NO_PROXY="});
}

}  // namespace smith
