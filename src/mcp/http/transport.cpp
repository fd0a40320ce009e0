#include "mcp/http/transport.h"

#include <cerrno>
#include <map>

#include "base/text.h"
#include "http/event_stream.h"
#include "http/url.h"
#include "mcp/http/headers.h"
#include "rpc/peer.h"

namespace smith::mcp {
namespace {

/// For cancelling a request or ending a session, when the caller's own deadline may have passed.
constexpr Seconds kCleanupTimeout{0.5};

bool asks_for_own_token(const http::Response& response) {
  return response.status() == 401 && response.header("WWW-Authenticate") == kOwnChallenge;
}

Error status_error(const http::Response& response, std::string_view body) {
  const int status = response.status();
  const char* advice =
      asks_for_own_token(response)
          ? "; it needs the token of that smith mcp: set SMITH_MCP_TOKEN, or give it \"headers\" in --mcp-config"
      : status == 401 || status == 403 ? "; it needs credentials: give it \"headers\" in --mcp-config"
      : status == 404 || status == 405 ? "; check that the URL is a Streamable HTTP endpoint, often /mcp"
                                       : "";
  const std::string words = replace_all(printable(trim(first_bytes(body, 200))), "\n", " ");
  const bool wants_sign_in = (status == 401 || status == 403) && !asks_for_own_token(response);
  return {Cause::system, fmt::format("HTTP {}{}{}", status, words.empty() ? "" : " (" + words + ")", advice),
          wants_sign_in ? EACCES : 0};
}

class HttpTransport : public Transport {
 public:
  HttpTransport(http::Request endpoint, std::string own_token)
      : endpoint_(std::move(endpoint)), own_token_(std::move(own_token)) {}

  ~HttpTransport() override {
    if (!session_.empty() && !broken()) ignore(send("DELETE", legacy_headers(), "", Deadline::after(kCleanupTimeout)));
  }

  Result<Message> exchange(const Message& unnumbered, const Deadline& deadline) override {
    Message request = unnumbered;
    request.id = ++last_id_;
    Result<Message> response = post_request(request, deadline);
    if (!response) {
      // A modern request was already cancelled by closing its response.
      const std::optional<Message> cancellation = cancellation_of(request);
      if (cancellation && !is_modern(request) && !deadline.check())
        ignore(notify(*cancellation, Deadline::after(kCleanupTimeout)));
    } else if (request.method == "initialize") {
      version_ = string_member(response->result, "protocolVersion");
    } else if (request.method == "tools/list" && is_modern(request)) {
      learn_mirrors(response->result);
    }
    return response;
  }

  Result<> notify(const Message& notification, const Deadline& deadline) override {
    return post_message(notification.to_json(), deadline);
  }

 private:
  [[nodiscard]] http::Headers legacy_headers() const {
    http::Headers headers;
    if (!version_.empty()) headers.emplace_back(kVersionHeader, version_);
    if (!session_.empty()) headers.emplace_back(kSessionHeader, session_);
    return headers;
  }

  [[nodiscard]] http::Headers modern_headers(const Message& request) const {
    const auto tool =
        request.method == "tools/call" ? mirrors_.find(string_member(request.params, "name")) : mirrors_.end();
    http::Headers headers =
        tool == mirrors_.end() ? mirrored_headers(request) : mirrored_headers(request, tool->second);
    for (auto& [name, value] : headers) value = encode_header_value(value);
    return headers;
  }

  /// Notes which arguments each tool wants as headers. A tool with an invalid annotation is removed from the list.
  void learn_mirrors(Json& page) {
    if (!member(page, "tools").is_array()) return;
    std::erase_if(page["tools"].get_ref<Json::array_t&>(), [&](const Json& tool) {
      Result<std::vector<Mirror>> mirrors = mirrors_in(member(tool, "inputSchema"));
      if (mirrors) mirrors_[string_member(tool, "name")] = std::move(*mirrors);
      return !mirrors;
    });
  }

  Result<http::Response> send(const char* method, const http::Headers& headers, std::string body,
                              const Deadline& deadline) {
    http::Request request = endpoint_;
    request.method = method;
    request.body = std::move(body);
    request.headers.insert(request.headers.end(), headers.begin(), headers.end());
    request.headers.emplace_back("Accept",
                                 request.method == "GET" ? "text/event-stream" : "application/json, text/event-stream");
    if (!request.body.empty()) request.headers.emplace_back("Content-Type", "application/json");
    http::Response response = SMITH_TRY(client_.send(request, deadline));
    if (response.status() != 307 && response.status() != 308) return response;

    // Some frameworks redirect /mcp to /mcp/.
    request.url = SMITH_TRY(http::resolve_url(endpoint_.url, response.header("Location")));
    const http::Url from = SMITH_TRY(http::parse_url(endpoint_.url));
    const http::Url to = SMITH_TRY(http::parse_url(request.url));
    if (to.origin != from.origin)
      return fail(Cause::system, "it redirects to {}; if you trust that, name it", to.origin);
    endpoint_.url = request.url;
    return client_.send(request, deadline);
  }

  Result<> post_message(const Json& message, const Deadline& deadline) {
    const http::Response response = SMITH_TRY(send("POST", legacy_headers(), to_text(message), deadline));
    if (response.status() / 100 != 2) return fail(status_error(response, ""));
    return {};
  }

  Result<Message> post_request(const Message& request, const Deadline& deadline) {
    const http::Headers headers = is_modern(request) ? modern_headers(request) : legacy_headers();
    http::Response response = SMITH_TRY(send("POST", headers, to_text(request.to_json()), deadline));
    if (asks_for_own_token(response) && !own_token_.empty()) {
      endpoint_.headers.emplace_back("Authorization", "Bearer " + std::exchange(own_token_, {}));
      response = SMITH_TRY(send("POST", headers, to_text(request.to_json()), deadline));
    }
    if (response.status() == 404 && !session_.empty()) {
      set_broken();
      return fail(Error{Cause::system, "it has ended our session", kSessionExpired});
    }
    if (request.method == "initialize") session_ = response.header(kSessionHeader);
    if (to_lower(response.header("Content-Type")).starts_with("text/event-stream") && response.status() == 200) {
      return read_stream(std::move(response), request, deadline);
    }
    const std::string body = SMITH_TRY(response.read_all(rpc::kMaxMessageBytes, deadline));
    auto message = rpc::parse_message(body);
    if (response.status() == 401 || response.status() == 403) return fail(status_error(response, ""));
    // Many servers answer a session from before their restart with 400, so the next request makes a new one.
    if (response.status() == 400 && !session_.empty()) set_broken();
    if (message && message->is_response() && (message->id == request.id || !message->error.is_null())) {
      return std::move(*message);
    }
    if (response.status() != 200) return fail(status_error(response, body));
    return fail(Cause::system, "it sent a bad message: {}", message ? "not the response" : message.error().reason());
  }

  /// Reads events up to the response. A legacy server may close the stream early, and expect us to reconnect.
  Result<Message> read_stream(http::Response stream, const Message& request, const Deadline& deadline) {
    size_t allowance = rpc::kMaxBytesBeforeResponse;
    std::string last_id;
    Seconds pause(1);
    while (true) {
      http::EventParser parser(rpc::kMaxMessageBytes);
      std::optional<Message> response = SMITH_TRY(read_events(stream, parser, request.id, allowance, deadline));
      if (response) return std::move(*response);
      if (!parser.last_id().empty()) last_id = parser.last_id();
      if (const auto retry = parser.retry_milliseconds())
        pause = Seconds(std::max(static_cast<double>(*retry), 10.0) / 1000);
      if (last_id.empty() || is_modern(request)) return fail(Cause::system, "its stream ended with no answer");
      SMITH_TRY(deadline.sleep(pause));
      http::Headers headers = legacy_headers();
      headers.emplace_back("Last-Event-ID", last_id);
      stream = SMITH_TRY(send("GET", headers, "", deadline));
      if (stream.status() != 200) return fail(Cause::system, "its stream ended with no answer, and cannot be resumed");
    }
  }

  /// Returns nothing if the stream ends or breaks first.
  Result<std::optional<Message>> read_events(http::Response& stream, http::EventParser& parser, const Json& id,
                                             size_t& allowance, const Deadline& deadline) {
    for (std::string bytes; stream.read_some(bytes, deadline).value_or(0) != 0; bytes.clear()) {
      if (bytes.size() > allowance)
        return fail(Cause::input, "it sent over {} with no answer", format_bytes(rpc::kMaxBytesBeforeResponse));
      allowance -= bytes.size();
      const std::vector<http::Event> events = SMITH_TRY(parser.feed(bytes));
      for (const http::Event& event : events) {
        if (trim(event.data).empty() || (!event.type.empty() && event.type != "message")) continue;
        auto message = rpc::parse_message(event.data);
        if (!message) return fail(Cause::input, "it sent a bad message: {}", message.error().reason());
        if (message->is_request()) ignore(post_message(answer_server(*message), deadline));
        if (!message->is_response() || (message->id != id && !message->id.is_null())) continue;
        // Reading to the end of the stream lets the connection be reused.
        ignore(stream.read_all(1024, deadline.within(Seconds(0.01))));
        return std::optional(std::move(*message));
      }
    }
    SMITH_TRY(deadline.check());
    return std::optional<Message>();
  }

  http::Client client_;
  http::Request endpoint_;
  std::string own_token_;  ///< Moved into the headers once the server asks for it.
  std::string version_;
  std::string session_;
  std::map<std::string, std::vector<Mirror>> mirrors_;
  int64_t last_id_ = 0;
};

}  // namespace

std::unique_ptr<Transport> over_http(http::Request endpoint, std::string own_token) {
  return std::make_unique<HttpTransport>(std::move(endpoint), std::move(own_token));
}

}  // namespace smith::mcp
