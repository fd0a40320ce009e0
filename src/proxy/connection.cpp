#include "proxy/connection.h"

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "proxy/server_url.h"
#include "proxy/upstream.h"

namespace smith::proxy {
namespace {

constexpr Seconds kTimeToSendHead{30};
constexpr Seconds kTimeToLookUpBehindProxy{5};
constexpr Seconds kTimeToReadRefusal{1};
constexpr uint64_t kToTheEnd = std::numeric_limits<uint64_t>::max();
constexpr std::string_view kTunnelOpened = "HTTP/1.1 200 Connection established\r\n\r\n";

class ClientConnection {
 public:
  ClientConnection(int socket, const ConnectionContext& context, const Deadline& deadline)
      : socket_(socket), plain_(socket), context_(context), rules_(context.rules), deadline_(deadline) {}

  Result<> serve_dialled(const Endpoint& target) {
    SMITH_TRY(admit(target));
    if (rules_.has_tls_login(target)) return serve_inside_tls(target);
    if (!has_login(target)) {
      const std::unique_ptr<Stream> server = SMITH_TRY(open_tunnel(target));
      has_answered_ = true;
      return plain_.join(*server, deadline_);
    }
    RequestHead request = SMITH_TRY(read_request(target));
    return forward(std::move(request));
  }

  Result<> serve() {
    RequestHead request = SMITH_TRY(read_request(std::nullopt));
    const Endpoint target = request.target;
    SMITH_TRY(admit(target));
    if (!request.is_connect()) return forward(std::move(request));
    std::unique_ptr<Stream> server;
    if (!has_login(target)) server = SMITH_TRY(open_tunnel(target));
    SMITH_TRY(plain_.write(kTunnelOpened, deadline_));
    if (!server) return serve_dialled(target);
    has_answered_ = true;
    return plain_.join(*server, deadline_);
  }

  void finish(const Result<>& served) {
    if (!served && !has_answered_) {
      const char* status = is_refused_                            ? "403 Forbidden"
                           : served.error().cause == Cause::input ? "400 Bad Request"
                                                                  : "502 Bad Gateway";
      const std::string body = served.error().message + "\n";
      ignore(client().write(
          fmt::format("HTTP/1.1 {}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
                      status, body.size(), body),
          deadline_));
    }
    tls_.reset();
    // Closing a socket with unread bytes would reset it, and the client might lose the end of the response.
    ::shutdown(socket_, SHUT_WR);
    const Deadline soon = deadline_.within(kTimeToReadRefusal);
    while (!plain_.read(soon).value_or("").empty()) {
    }
  }

 private:
  Stream& client() { return tls_ ? *tls_ : plain_; }
  [[nodiscard]] bool has_login(const Endpoint& target) const {
    return std::ranges::count(rules_.logins, target, &Login::endpoint) > 0;
  }

  Result<RequestHead> read_request(const std::optional<Endpoint>& tunnel) {
    const std::string head = SMITH_TRY(client().read_head(deadline_.within(kTimeToSendHead)));
    return RequestHead::parse(head, tunnel);
  }

  tl::unexpected<Error> give_up(Failure failure) {
    is_refused_ = failure.kind != Failure::Kind::unreachable;
    const std::string text = failure.text();
    if (!deadline_.cancelled()) context_.note(std::move(failure));
    return fail(Cause::system, "{}", text);
  }

  /// No name is looked up before it is allowed, since a lookup alone tells the name to its domain's servers.
  Result<> admit(const Endpoint& target) {
    if (const std::optional<Address> address = Address::parse(target.host);
        address && !rules_.may_reach(*address, target.port))
      return give_up({Failure::Kind::address_not_public, target, target.host});
    if (!context_.is_allowed(target)) return give_up({Failure::Kind::host_not_allowed, target});
    return {};
  }

  /// Whether the address may be reached. The first that may not is kept for the message, IPv4 before IPv6.
  bool judge(const Address& address, int port) {
    if (rules_.may_reach(address, port)) return true;
    if (refused_address_.empty() || refused_address_.starts_with('[')) refused_address_ = address.text();
    return false;
  }

  /// The user's proxy looks up the name for itself. We can only refuse one that leads nowhere but to refused
  /// addresses from here. Behind a proxy, most names lead nowhere at all.
  Result<> look_up_before_proxy(const Endpoint& target) {
    bool has_good_address = false;
    const auto only_look = [&](const Address& address) {
      has_good_address = judge(address, target.port) || has_good_address;
      return false;
    };
    ignore(connect_upstream({.target = target, .may_connect = only_look}, deadline_.within(kTimeToLookUpBehindProxy)));
    if (has_good_address || refused_address_.empty()) return {};
    return give_up({Failure::Kind::address_not_public, target, refused_address_});
  }

  Result<std::unique_ptr<Stream>> open_tunnel(const Endpoint& target) {
    return connect(target, false, rules_.user_proxy.url_for(target, target.port == 80));
  }

  Result<std::unique_ptr<Stream>> connect(const Endpoint& target, bool uses_tls, const std::string& proxy) {
    Route route{target, uses_tls, proxy, rules_.certificates};
    bool has_tried = !proxy.empty();
    if (proxy.empty()) {
      route.may_connect = [&](const Address& address) {
        const bool is_good = judge(address, target.port);
        has_tried = has_tried || is_good;
        return is_good;
      };
    } else {
      SMITH_TRY(look_up_before_proxy(target));
    }
    Result<std::unique_ptr<Stream>> server = connect_upstream(route, deadline_);
    if (server) return server;
    if (!has_tried && !refused_address_.empty())
      return give_up({Failure::Kind::address_not_public, target, refused_address_});
    return give_up({Failure::Kind::unreachable, target, server.error().message});
  }

  Result<> serve_inside_tls(const Endpoint& target) {
    has_answered_ = true;  // Until the handshake is over, the client could not read an answer.
    tls_ = SMITH_TRY(rules_.authority->accept(socket_, deadline_.within(kTimeToSendHead)));
    has_answered_ = false;
    RequestHead request = SMITH_TRY(read_request(target));
    return forward(std::move(request));
  }

  Result<> forward(RequestHead request) {
    const bool uses_tls = tls_ != nullptr;
    if (const std::string login = rules_.authorization_for(request, uses_tls); !login.empty())
      request.set_header("Authorization", login);
    const std::string proxy = rules_.user_proxy.url_for(request.target, !uses_tls);
    const Result<ServerUrl> next = ServerUrl::parse(proxy);
    if (uses_tls || !next || !next->scheme.starts_with("http")) {
      const std::unique_ptr<Stream> server = SMITH_TRY(connect(request.target, uses_tls, proxy));
      return exchange(*server, request, uses_tls ? RequestHead::Form::tls : RequestHead::Form::plain);
    }
    // Most HTTP proxies tunnel only to port 443, so they get the request itself.
    SMITH_TRY(look_up_before_proxy(request.target));
    if (!next->authorization.empty()) request.set_header("Proxy-Authorization", next->authorization);
    const Result<std::unique_ptr<Stream>> server =
        connect_upstream({next->endpoint, next->scheme == "https", "", rules_.certificates}, deadline_);
    if (!server)
      return give_up({Failure::Kind::unreachable, request.target, "the user's proxy: " + server.error().message});
    return exchange(**server, request, RequestHead::Form::for_proxy);
  }

  /// Nothing after the request's body is passed on, since the user's proxy would take that for another request.
  Result<> exchange(Stream& server, const RequestHead& request, RequestHead::Form form) {
    // The answer to this method is the request itself, with what we added to it.
    if (to_lower(request.method) == "trace") return fail(Cause::input, "TRACE is not passed on");
    SMITH_TRY(server.write(request.text(form), deadline_));
    SMITH_TRY(client().copy_to(server, request.body_bytes.value_or(0), deadline_));
    std::string head;
    // An informational response, such as 103, comes before the real one.
    while (head.empty() || head.find(" 1") == head.find(' ')) head = SMITH_TRY(server.read_head(deadline_));
    has_answered_ = true;
    SMITH_TRY(client().write(as_last_response(head), deadline_));
    return server.copy_to(client(), kToTheEnd, deadline_);
  }

  int socket_;
  SocketStream plain_;
  std::unique_ptr<Stream> tls_;
  const ConnectionContext& context_;
  const Rules& rules_;
  const Deadline& deadline_;
  std::string refused_address_;
  bool is_refused_ = false;
  bool has_answered_ = false;
};

}  // namespace

std::string Failure::text() const {
  if (kind == Kind::host_not_allowed) return fmt::format("the user has not allowed {}", target.text());
  if (kind == Kind::unreachable) return fmt::format("{} could not be reached: {}", target.text(), detail);
  return fmt::format("{} is {}a private or local address, which the user has not named", target.text(),
                     detail == target.host ? "" : fmt::format("at {}, ", detail));
}

void serve_connection(int socket, const std::optional<Endpoint>& target, const ConnectionContext& context,
                      const Deadline& deadline) {
  ClientConnection connection(socket, context, deadline);
  connection.finish(target ? connection.serve_dialled(*target) : connection.serve());
}

}  // namespace smith::proxy
