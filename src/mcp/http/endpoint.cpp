#include "mcp/http/endpoint.h"

#include <openssl/crypto.h>

#include "base/random.h"
#include "base/text.h"
#include "http/server/server.h"
#include "http/url.h"
#include "mcp/http/headers.h"
#include "rpc/open_requests.h"

namespace smith::mcp {
namespace {

http::ServerResponse json_reply(int status, const Json& body) {
  return {status, {{"Content-Type", "application/json"}}, to_text(body)};
}

http::ServerResponse refuse(int status, std::string_view why, const Json& id = {}, int code = rpc::kInvalidRequest) {
  return json_reply(status, rpc::error_response(id, code, why));
}

bool is_on_loopback(const std::string& url) {
  const Result<http::Url> parsed = http::parse_url(url);
  return parsed && parsed->is_loopback() && !parsed->has_credentials;
}

/// Compares in constant time, so that timing does not reveal how much of a guess was right.
bool is_bearer_of(std::string_view token, std::string_view authorization) {
  constexpr std::string_view kScheme = "bearer ";
  if (to_lower(authorization.substr(0, kScheme.size())) != kScheme) return false;
  const std::string_view given = trim(authorization.substr(kScheme.size()));
  return given.size() == token.size() && CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

/// The name of the first header that disagrees with the body.
std::optional<std::string> mismatched_header(const http::ServerRequest& incoming, const Message& request) {
  for (const auto& [name, value] : mirrored_headers(request)) {
    if (decode_header_value(incoming.header(name)) != value) return name;
  }
  return {};
}

struct LegacySession {
  LegacySession(std::string own_id, const EndpointOptions& own_options) : id(std::move(own_id)), options(own_options) {}
  ~LegacySession() {
    if (options.on_session_end) options.on_session_end(id);
  }

  std::string id;
  const EndpointOptions& options;
  rpc::OpenRequests requests;
};

class Endpoint {
 public:
  Endpoint(const Server& server, const EndpointOptions& options, bool checks_host, Deadline until)
      : server_(server),
        options_(options),
        checks_host_(checks_host),
        until_(std::move(until)),
        sessions_(options.sessions) {}

  [[nodiscard]] std::optional<http::ServerResponse> check_headers(const http::ServerRequest& incoming) const {
    const std::string origin = incoming.header("Origin");
    if (!origin.empty() && !is_on_loopback(origin)) return refuse(403, "this Origin is not allowed");
    if (checks_host_ && !is_on_loopback("http://" + incoming.header("Host")))
      return refuse(403, "this Host is not allowed");
    if (incoming.path != "/mcp" && incoming.path != "/mcp/") return refuse(404, "the endpoint is /mcp");
    if (!options_.token.empty() && !is_bearer_of(options_.token, incoming.header("Authorization"))) {
      http::ServerResponse reply =
          refuse(401, "send the header \"Authorization: Bearer TOKEN\", with this server's token");
      reply.headers.emplace_back("WWW-Authenticate", kOwnChallenge);
      return reply;
    }
    if (incoming.method == "DELETE" && !incoming.header(kSessionHeader).empty()) return {};
    if (incoming.method != "POST") {
      http::ServerResponse reply = refuse(405, "send each message with POST");
      reply.headers.emplace_back("Allow", "POST, DELETE");
      return reply;
    }
    if (!to_lower(incoming.header("Content-Type")).starts_with("application/json")) {
      return refuse(415, "the Content-Type must be application/json");
    }
    return {};
  }

  http::ServerResponse handle(const http::ServerRequest& incoming) {
    if (incoming.method == "DELETE") return end_session(incoming.header(kSessionHeader));
    auto message = rpc::parse_message(incoming.body);
    if (!message) return json_reply(400, message.error().response);
    const std::string version = incoming.header(kVersionHeader);
    if (is_modern(*message) || version == kModernVersion) return handle_modern(incoming, std::move(*message));
    if (message->is_request() && message->method == "initialize") return begin_session(*message);
    if (!version.empty() && !is_legacy_version(version))
      return refuse(400, "unsupported protocol version", message->id);
    return handle_legacy(incoming, std::move(*message));
  }

 private:
  static void drop(const Message& /*notification*/) {}

  http::ServerResponse handle_modern(const http::ServerRequest& incoming, Message request) {
    if (!request.is_request()) return {202};
    if (meta_of(request, kVersionKey).is_string()) {
      if (const std::optional<std::string> header = mismatched_header(incoming, request)) {
        return refuse(400, fmt::format("the header {} must repeat the body", *header), request.id, kHeaderMismatch);
      }
    }
    if (const std::optional<Json> refusal = refuse_envelope(request)) return json_reply(400, *refusal);
    if (runs_handler(request)) return run_handler(incoming, std::move(request), nullptr);
    const Json response = server_.answer(request, {until_}, drop);
    return json_reply(rpc::error_code_of(member(response, "error")) == rpc::kUnknownMethod ? 404 : 200, response);
  }

  http::ServerResponse handle_legacy(const http::ServerRequest& incoming, Message message) {
    const std::string id = incoming.header(kSessionHeader);
    if (id.empty()) return refuse(400, "no Mcp-Session-Id: send initialize first", message.id);
    std::shared_ptr<LegacySession> session = sessions_.find(id);
    if (!session) return refuse(404, "the session has ended: send initialize again", message.id);
    if (!message.is_request()) {
      session->requests.cancel(cancelled_id(message));
      return {202};
    }
    if (runs_handler(message)) return run_handler(incoming, std::move(message), std::move(session));
    return json_reply(200, server_.answer(message, {until_, id}, drop));
  }

  http::ServerResponse begin_session(const Message& request) {
    const std::string id = random_hex(16);
    if (const auto session = sessions_.open(id, id, options_); !session) {
      return refuse(503, session.error().message, request.id, rpc::kInternalError);
    }
    http::ServerResponse reply = json_reply(200, server_.answer(request, {until_, id}, drop));
    reply.headers.emplace_back(kSessionHeader, id);
    return reply;
  }

  http::ServerResponse end_session(const std::string& id) {
    const std::shared_ptr<LegacySession> session = sessions_.find(id);
    if (!session) return refuse(404, "the session has ended");
    sessions_.remove(id);
    session->requests.cancel_all();
    return {200};
  }

  /// A modern request is cancelled by closing its connection, and a legacy one only by a notification in its session.
  http::ServerResponse run_handler(const http::ServerRequest& incoming, Message request,
                                   std::shared_ptr<LegacySession> session) {
    Call call{until_};
    if (session) {
      const Result<Cancellation> cancellation = session->requests.begin(request.id);
      if (!cancellation) return refuse(400, cancellation.error().message, request.id);
      call = {until_.or_when(*cancellation), session->id};
    }
    const bool as_events = contains(incoming.header("Accept"), "text/event-stream");
    http::ServerResponse reply{.headers = {{"Content-Type", as_events ? "text/event-stream" : "application/json"},
                                           {"Cache-Control", "no-store"},
                                           {"X-Accel-Buffering", "no"}}};
    reply.produce = [this, as_events, call, session, request = std::move(request)](const http::Stream& stream) mutable {
      if (!session) call.deadline = call.deadline.or_when(stream.client_gone);
      const auto send_event = [&](const Json& message) {
        if (as_events && !call.deadline.cancelled()) stream.write(fmt::format("data: {}\n\n", to_text(message)));
      };
      const Json response =
          server_.answer(request, call, [&](const Message& notification) { send_event(notification.to_json()); });
      if (session) session->requests.end(request.id);
      if (session && options_.holds_work) sessions_.keep(session->id, options_.holds_work(session->id));
      send_event(response);
      if (!as_events) stream.write(to_text(response));
    };
    return reply;
  }

  const Server& server_;
  const EndpointOptions& options_;
  bool checks_host_;
  Deadline until_;
  SessionTable<LegacySession> sessions_;
};

}  // namespace

Result<> serve_http(const Server& server, const http::Listener& listener, const EndpointOptions& options,
                    const Deadline& until) {
  Endpoint endpoint(server, options, !listener.is_file(), until);
  const http::Handlers handlers{[&](const http::ServerRequest& incoming) { return endpoint.check_headers(incoming); },
                                [&](const http::ServerRequest& incoming) { return endpoint.handle(incoming); },
                                rpc::kMaxMessageBytes};
  return http::serve(listener, handlers, until);
}

}  // namespace smith::mcp
