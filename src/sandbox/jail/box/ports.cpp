#include "sandbox/jail/box/ports.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <list>
#include <string>

namespace smith::jail {
namespace {

// Each takes two of the 1,024 descriptors that a process usually may have. Any more wait to be accepted.
constexpr size_t kMaxConnections = 480;
constexpr size_t kRelayBytes = 1 << 16;

struct Loopback {
  int family = AF_INET;
  uint16_t port = 0;  // In the network's byte order.

  // Opens a socket and gives it to `bind` or `connect` with this address. A connection may still be under way.
  template <class Call>
  Fd open(Call call) const {
    Fd socket(::socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const sockaddr_in four{.sin_family = AF_INET, .sin_port = port, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const sockaddr_in6 six{.sin6_family = AF_INET6, .sin6_port = port, .sin6_addr = in6addr_loopback};
    const int result = family == AF_INET ? call(socket.get(), reinterpret_cast<const sockaddr*>(&four), sizeof four)
                                         : call(socket.get(), reinterpret_cast<const sockaddr*>(&six), sizeof six);
    return result == 0 || errno == EINPROGRESS ? std::move(socket) : Fd();
  }
};

Loopback address_of(int listener) {
  sockaddr_in6 address{};  // The family and the port lie at the same places in both kinds.
  socklen_t size = sizeof address;
  ::getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size);
  return {address.sin6_family, address.sin6_port};
}

// One connection. Side 0 is the jail's, and side 1 the host's.
class Connection {
 public:
  Connection(Fd caller, Loopback called)
      : untried_{{called.family == AF_INET ? AF_INET6 : AF_INET, called.port}, called} {
    sides_[0].socket = std::move(caller);
    dial();
  }

  void watch(std::vector<pollfd>& watched) const {
    for (size_t at = 0; at < 2; ++at) {
      const bool reads = connected_ && !sides_[at].ended && sides_[at].held.empty();
      const bool writes = connected_ ? !sides_[1 - at].held.empty() : at == 1;
      // A socket that has hung up is always ready, so one that we want nothing of is left out.
      watched.push_back({reads || writes ? sides_[at].socket.get() : -1,
                         static_cast<short>((reads ? POLLIN : 0) | (writes ? POLLOUT : 0)), 0});
    }
  }

  void advance() {
    if (!connected_) {
      int error = 0;
      socklen_t size = sizeof error;
      ::getsockopt(sides_[1].socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
      connected_ = error == 0;
      if (!connected_) dial();
    } else if (!pass(sides_[0], sides_[1]) || !pass(sides_[1], sides_[0])) {
      break_off();
    }
  }

  [[nodiscard]] bool is_over() const { return broken_ || (sides_[0].ended && sides_[1].ended); }

 private:
  struct Side {
    Fd socket;
    std::string held;  // Read from it, and not yet written to the other.
    bool ended = false;
  };

  void dial() {
    sides_[1].socket.reset();
    for (; !sides_[1].socket && !untried_.empty(); untried_.pop_back())
      sides_[1].socket = untried_.back().open(::connect);
    if (!sides_[1].socket) return break_off();
    // The relay must add no delay of its own to small writes.
    const int on = 1;
    for (const Side& side : sides_) ::setsockopt(side.socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }

  // Closes both sides with a TCP reset, so that neither side takes a failure for the end of the data.
  void break_off() {
    const linger at_once{1, 0};
    for (const Side& side : sides_) ::setsockopt(side.socket.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    broken_ = true;
  }

  static bool pass(Side& from, const Side& to) {
    if (from.held.empty() && !from.ended) {
      from.held.resize(kRelayBytes);
      const ssize_t count = ::recv(from.socket.get(), from.held.data(), from.held.size(), 0);
      from.held.resize(count > 0 ? static_cast<size_t>(count) : 0);
      if (count < 0) return errno == EAGAIN;
      from.ended = count == 0;
      if (from.ended) ::shutdown(to.socket.get(), SHUT_WR);
    }
    if (from.held.empty()) return true;
    const ssize_t count = ::send(to.socket.get(), from.held.data(), from.held.size(), MSG_NOSIGNAL);
    if (count < 0) return errno == EAGAIN;
    from.held.erase(0, static_cast<size_t>(count));
    return true;
  }

  std::array<Side, 2> sides_;
  std::vector<Loopback> untried_;  // The next is last.
  bool connected_ = false;
  bool broken_ = false;
};

}  // namespace

Result<std::vector<Fd>> listen_on_loopback(const std::vector<int>& ports) {
  std::vector<Fd> listeners;
  for (const int port : ports) {
    for (const int family : {AF_INET, AF_INET6}) {
      Fd listener = Loopback{family, htons(static_cast<uint16_t>(port))}.open(::bind);
      if (!listener && family == AF_INET6) continue;
      if (!listener || ::listen(listener.get(), SOMAXCONN) != 0) return fail_errno("cannot open port {}", port);
      listeners.push_back(std::move(listener));
    }
  }
  return listeners;
}

void relay_ports(const std::vector<Fd>& listeners, const std::vector<pollfd>& ends,
                 const std::function<std::chrono::milliseconds()>& tick) {
  std::list<Connection> connections;
  size_t room = kMaxConnections;
  while (true) {
    std::vector<pollfd> watched = ends;
    for (const Fd& listener : listeners)
      watched.push_back({connections.size() < room ? listener.get() : -1, POLLIN, 0});
    for (const Connection& connection : connections) connection.watch(watched);
    if (::poll(watched.data(), watched.size(), static_cast<int>(tick().count())) < 0 && errno != EINTR) return;

    auto state = watched.begin();
    for (size_t at = 0; at < ends.size(); ++at) {
      if ((state++)->revents != 0) return;
    }
    auto side = state + static_cast<std::ptrdiff_t>(listeners.size());
    for (Connection& connection : connections) {
      if (side[0].revents != 0 || side[1].revents != 0) connection.advance();
      side += 2;
    }
    for (const Fd& listener : listeners) {
      if ((state++)->revents == 0) continue;
      Fd caller(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
      if (caller) {
        connections.emplace_back(std::move(caller), address_of(listener.get()));
      } else if (errno == EMFILE) {
        room = connections.size();
      }
    }
    connections.remove_if([](const Connection& connection) { return connection.is_over(); });
  }
}

}  // namespace smith::jail
