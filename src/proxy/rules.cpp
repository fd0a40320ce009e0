#include "proxy/rules.h"

#include <algorithm>

#include "base/text.h"

namespace smith::proxy {

bool Rules::may_reach(const Address& address, int port) const {
  const Endpoint reached{address.text(), port};
  return address.is_public() || std::ranges::any_of(named, [&](const Endpoint& one) { return one.covers(reached); });
}

bool Rules::has_tls_login(const Endpoint& target) const {
  return std::ranges::any_of(logins, [&](const Login& login) { return login.uses_tls && login.endpoint == target; });
}

std::string Rules::authorization_for(const RequestHead& request, bool uses_tls) const {
  // A server may read these as a way out of the folder. npm has %2f in the name of a scoped package.
  constexpr std::array kWaysOut = {"..", "%2e", "%25", "%5c", "\\", "//", "/./", ";"};
  const std::string path = to_lower(request.path.substr(0, request.path.find('?')));
  if (!request.only_reads() || std::ranges::any_of(kWaysOut, [&](const char* way) { return contains(path, way); }))
    return {};
  const Login* best = nullptr;
  for (const Login& login : logins) {
    if (login.endpoint != request.target || login.uses_tls != uses_tls || !request.path.starts_with(login.folder))
      continue;
    if (best == nullptr || login.folder.size() > best->folder.size()) best = &login;
  }
  if (best == nullptr) return {};
  // Below "-/", an npm registry serves the account and its tokens.
  const std::string rest = path.substr(std::min(best->folder.size(), path.size()));
  return rest.starts_with('-') || rest.starts_with("%2d") || rest.starts_with("%2f") ? "" : best->authorization;
}

}  // namespace smith::proxy
