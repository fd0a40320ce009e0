#include "proxy/user_proxy.h"

#include <algorithm>

#include "base/environment.h"
#include "base/text.h"

namespace smith::proxy {
namespace {

std::string proxy_variable(const std::string& upper, const std::string& otherwise = {}) {
  return environment(to_lower(upper)).value_or(environment(upper).value_or(otherwise));
}

bool is_excepted_by(std::string_view entry, const Endpoint& target) {
  if (entry == "*") return true;
  if (const std::optional<Address> address = Address::parse(target.host); address && address->is_in(entry)) return true;
  if (entry.starts_with('*')) entry.remove_prefix(1);
  if (entry.starts_with('.')) entry.remove_prefix(1);
  const Result<Endpoint> named = Endpoint::parse(entry);
  return named && (named->port == 0 || named->port == target.port) && ("." + target.host).ends_with("." + named->host);
}

}  // namespace

UserProxy UserProxy::from_environment() {
  const std::string for_all = proxy_variable("ALL_PROXY");
  return {proxy_variable("HTTP_PROXY", for_all), proxy_variable("HTTPS_PROXY", for_all), proxy_variable("NO_PROXY")};
}

std::string UserProxy::url_for(const Endpoint& target, bool is_plain_http) const {
  const std::string entries = replace_all(exceptions, " ", ",");
  if (std::ranges::any_of(split(entries, ','), [&](std::string_view entry) { return is_excepted_by(entry, target); }))
    return {};
  return is_plain_http ? for_http : for_https;
}

}  // namespace smith::proxy
