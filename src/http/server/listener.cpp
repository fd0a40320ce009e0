#include "http/server/listener.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <charconv>

#include "base/text.h"

namespace smith::http {
namespace {

bool is_number(std::string_view text) { return !text.empty() && text.find_first_not_of("0123456789") == text.npos; }

/// Binds and listens. `address` is updated with the port that the kernel chose.
template <class Address>
Result<Fd> listen_at(int family, Address& address) {
  Fd socket(::socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int on = 1;
  socklen_t size = sizeof address;
  auto* general = reinterpret_cast<sockaddr*>(&address);
  if (!socket || ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      ::bind(socket.get(), general, size) != 0 || ::listen(socket.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket.get(), general, &size) != 0) {
    return fail_errno("cannot listen");
  }
  return socket;
}

bool is_abandoned(const sockaddr_un& address) {
  const Fd probe(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  return ::connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 &&
         errno == ECONNREFUSED;
}

}  // namespace

Result<Listener> Listener::open(const std::string& address) {
  if (contains(address, "://")) return fail(Cause::input, "{}: expected HOST:PORT or a path, not a URL", address);
  if (is_number(address)) return open_port("", address).context(address);
  if (address.starts_with("unix:")) return open_file(address.substr(5)).context(address);
  if (in_addr host{}; address == "localhost" || ::inet_pton(AF_INET, address.c_str(), &host) == 1) {
    return fail(Cause::input, "{}: the port is missing, as in 127.0.0.1:8765", address);
  }
  const size_t colon = address.rfind(':');
  if (colon == std::string::npos || contains(address, "/")) return open_file(address).context(address);
  return open_port(address.substr(0, colon), address.substr(colon + 1)).context(address);
}

Result<Listener> Listener::open_port(const std::string& host, const std::string& port) {
  uint16_t number = 0;
  if (!is_number(port) || std::from_chars(port.data(), port.data() + port.size(), number).ec != std::errc{}) {
    return fail(Cause::input, "the port must be a number up to 65535");
  }
  if (host == "[::1]") {
    sockaddr_in6 address{.sin6_family = AF_INET6, .sin6_port = htons(number), .sin6_addr = in6addr_loopback};
    Fd socket = SMITH_TRY(listen_at(AF_INET6, address));
    return Listener(std::move(socket), fmt::format("{}:{}", host, ntohs(address.sin6_port)), false);
  }
  const std::string numeric = host.empty() || host == "localhost" ? "127.0.0.1" : host;
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(number)};
  if (!numeric.starts_with("127.") || ::inet_pton(AF_INET, numeric.c_str(), &address.sin_addr) != 1) {
    return fail(Cause::input,
                "only loopback is served, such as 127.0.0.1:{}. For other machines, put a proxy with TLS in front",
                port);
  }
  Fd socket = SMITH_TRY(listen_at(AF_INET, address));
  return Listener(std::move(socket), fmt::format("{}:{}", numeric, ntohs(address.sin_port)), false);
}

Result<Listener> Listener::open_file(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) {
    return fail(Cause::input, "a socket's path must have 1 to {} bytes", sizeof address.sun_path - 1);
  }
  path.copy(address.sun_path, path.size());
  if (struct stat status{}; ::lstat(path.c_str(), &status) == 0 && !S_ISSOCK(status.st_mode)) {
    return fail(Cause::system, "cannot listen: it exists, and is not a socket");
  }
  if (is_abandoned(address)) ::unlink(path.c_str());
  Fd socket = SMITH_TRY(listen_at(AF_UNIX, address));
  return Listener(std::move(socket), path, true);
}

Listener::~Listener() {
  if (socket_ && is_file_) ::unlink(address_.c_str());
}

}  // namespace smith::http
