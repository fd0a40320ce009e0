#include "proxy/upstream.h"

#include <vector>

#include <curl/curl.h>

namespace smith::proxy {
namespace {

constexpr long kUpstreamConnectSeconds = 20;

/// libcurl makes the connection, since it can look up a name without blocking and knows each kind of proxy.
class CurlStream : public Stream {
 public:
  explicit CurlStream(Route route) : route_(std::move(route)) {
    [[maybe_unused]] static const CURLcode once = curl_global_init(CURL_GLOBAL_DEFAULT);
    multi_ = curl_multi_init();
    easy_ = curl_easy_init();
  }
  ~CurlStream() override {
    curl_multi_remove_handle(multi_, easy_);
    curl_easy_cleanup(easy_);
    curl_multi_cleanup(multi_);
  }

  Result<> connect(const Deadline& deadline) {
    configure();
    curl_multi_add_handle(multi_, easy_);
    std::vector<curl_waitfd> stops;
    for (const Cancellation& stop : deadline.cancellations()) stops.push_back({stop.fd(), CURL_WAIT_POLLIN, 0});
    for (int running = 1; curl_multi_perform(multi_, &running) == CURLM_OK && running > 0;) {
      SMITH_TRY(deadline.check());
      curl_multi_poll(multi_, stops.data(), static_cast<unsigned>(stops.size()), 200, nullptr);
    }
    int left = 0;
    const CURLMsg* message = curl_multi_info_read(multi_, &left);
    const CURLcode code = message == nullptr ? CURLE_FAILED_INIT : message->data.result;
    long refusal = 0;
    curl_easy_getinfo(easy_, CURLINFO_HTTP_CONNECTCODE, &refusal);
    if (refusal >= 300) return fail(Cause::system, "the user's proxy answered with status {}", refusal);
    if (code != CURLE_OK) return fail(Cause::system, "{}", curl_easy_strerror(code));
    curl_easy_getinfo(easy_, CURLINFO_ACTIVESOCKET, &socket_);
    return {};
  }

 private:
  void configure() {
    const std::string url = fmt::format("{}://{}", route_.uses_tls ? "https" : "http", route_.target.text());
    curl_easy_setopt(easy_, CURLOPT_URL, url.c_str());
    curl_easy_setopt(easy_, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(easy_, CURLOPT_PROXY, route_.proxy.c_str());
    curl_easy_setopt(easy_, CURLOPT_NOPROXY, "");
    curl_easy_setopt(easy_, CURLOPT_HTTPPROXYTUNNEL, route_.proxy.empty() ? 0L : 1L);
    curl_easy_setopt(easy_, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    if (!route_.certificates.empty() && (route_.uses_tls || !route_.proxy.empty())) {
      std::string text(route_.certificates);
      curl_blob blob{text.data(), text.size(), CURL_BLOB_COPY};
      curl_easy_setopt(easy_, CURLOPT_CAINFO_BLOB, &blob);
      curl_easy_setopt(easy_, CURLOPT_PROXY_CAINFO_BLOB, &blob);
    }
    curl_easy_setopt(easy_, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy_, CURLOPT_CONNECTTIMEOUT, kUpstreamConnectSeconds);
    // Without this, cancelling would wait for the DNS lookup, which may hang.
    curl_easy_setopt(easy_, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(easy_, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy_, CURLOPT_OPENSOCKETDATA, &route_);
  }

  static curl_socket_t open_socket(void* data, curlsocktype /*purpose*/, curl_sockaddr* peer) {
    const Route& route = *static_cast<const Route*>(data);
    const std::optional<Address> address = Address::of(peer->addr);
    if (!address || (route.may_connect && !route.may_connect(*address))) return CURL_SOCKET_BAD;
    return ::socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
  }

  static Count count_of(CURLcode code, size_t count) {
    if (code == CURLE_AGAIN) return std::nullopt;
    if (code != CURLE_OK) return fail(Cause::system, "{}", curl_easy_strerror(code));
    return std::optional(count);
  }

  [[nodiscard]] int fd() const override { return socket_; }

  Count try_read(std::span<char> buffer) override {
    size_t count = 0;
    const CURLcode code = curl_easy_recv(easy_, buffer.data(), buffer.size(), &count);
    return count_of(code, count);
  }

  Count try_write(std::string_view bytes) override {
    size_t count = 0;
    const CURLcode code = curl_easy_send(easy_, bytes.data(), bytes.size(), &count);
    return count_of(code, count);
  }

  Route route_;
  CURLM* multi_ = nullptr;
  CURL* easy_ = nullptr;
  curl_socket_t socket_ = CURL_SOCKET_BAD;
};

}  // namespace

Result<std::unique_ptr<Stream>> connect_upstream(const Route& route, const Deadline& deadline) {
  auto stream = std::make_unique<CurlStream>(route);
  SMITH_TRY(stream->connect(deadline));
  return std::unique_ptr<Stream>(std::move(stream));
}

}  // namespace smith::proxy
