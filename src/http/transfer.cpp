#include "http/transfer.h"

#include <algorithm>
#include <cmath>

#include "base/environment.h"
#include "base/text.h"
#include "http/url.h"

namespace smith::http::detail {
namespace {

constexpr size_t kMaxHeaderBytes = 256 << 10;
constexpr long kConnectSeconds = 20;
/// Many servers close a connection after 5 idle seconds. A request sent just then is lost, so we stop reusing it
/// sooner.
constexpr long kLongestIdleSeconds = 3;

bool has_control(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char byte) { return (byte < ' ' && byte != '\t') || byte == 0x7F; });
}

/// Applies the variables that name CA certificates. The curl program reads them, but libcurl does not.
void use_ca_variables(CURL* easy) {
  for (const char* name : {"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (const auto file = environment(name)) curl_easy_setopt(easy, CURLOPT_CAINFO, file->c_str());
  }
  if (const auto folder = environment("SSL_CERT_DIR")) curl_easy_setopt(easy, CURLOPT_CAPATH, folder->c_str());
}

}  // namespace

Transfer::Transfer() {
  [[maybe_unused]] static const CURLcode once = curl_global_init(CURL_GLOBAL_DEFAULT);
  multi_ = curl_multi_init();
  easy_ = curl_easy_init();
}

Transfer::~Transfer() {
  stop();
  curl_easy_cleanup(easy_);
  curl_multi_cleanup(multi_);
}

void Transfer::stop() {
  curl_multi_remove_handle(multi_, easy_);
  curl_easy_reset(easy_);
  state_ = {};
}

Result<> Transfer::configure(const Request& request) {
  const Url url = SMITH_TRY(parse_url(request.url));
  state_.origin = request.unix_socket.empty() ? url.origin : request.unix_socket;
  state_.may_repeat = request.method == "GET";
  // With an empty Expect header, libcurl sends a large body without waiting for "100 Continue".
  state_.sent_headers.reset(curl_slist_append(nullptr, "Expect:"));
  for (const auto& [name, value] : request.headers) {
    if (name.empty() || has_control(name) || contains(name, ":") || has_control(value)) {
      return fail(Cause::input, "the header '{}' holds a character that HTTP does not allow", printable(name));
    }
    curl_slist_append(state_.sent_headers.get(), (value.empty() ? name + ";" : name + ": " + value).c_str());
  }
  curl_easy_setopt(easy_, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(easy_, CURLOPT_HTTPHEADER, state_.sent_headers.get());
  curl_easy_setopt(easy_, CURLOPT_USERAGENT, "smith/" SMITH_VERSION);
  curl_easy_setopt(easy_, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method == "POST" || !request.body.empty()) {
    curl_easy_setopt(easy_, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(easy_, CURLOPT_COPYPOSTFIELDS, request.body.data());
  }
  if (!request.unix_socket.empty()) curl_easy_setopt(easy_, CURLOPT_UNIX_SOCKET_PATH, request.unix_socket.c_str());
  if (url.is_loopback() || !request.unix_socket.empty()) curl_easy_setopt(easy_, CURLOPT_PROXY, "");
  use_ca_variables(easy_);
  curl_easy_setopt(easy_, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl_easy_setopt(easy_, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy_, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(easy_, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(easy_, CURLOPT_MAXAGE_CONN, kLongestIdleSeconds);
  // Without this, cancelling a request would wait for its DNS lookup, which may hang.
  curl_easy_setopt(easy_, CURLOPT_QUICK_EXIT, 1L);
  curl_easy_setopt(easy_, CURLOPT_ERRORBUFFER, state_.reason.data());
  curl_easy_setopt(easy_, CURLOPT_PREREQFUNCTION, before_sending);
  curl_easy_setopt(easy_, CURLOPT_PREREQDATA, this);
  curl_easy_setopt(easy_, CURLOPT_HEADERFUNCTION, on_header);
  curl_easy_setopt(easy_, CURLOPT_HEADERDATA, this);
  curl_easy_setopt(easy_, CURLOPT_WRITEFUNCTION, on_body);
  curl_easy_setopt(easy_, CURLOPT_WRITEDATA, this);
  return {};
}

Result<> Transfer::start(const Request& request, const Deadline& deadline) {
  Result<> started = configure(request);
  if (started) {
    curl_multi_add_handle(multi_, easy_);
    started = run_until([this] { return state_.has_headers; }, deadline);
  }
  if (started && !state_.has_headers) started = fail(failure());
  if (!started && !state_.was_sent) started.error().code = ENOTCONN;
  return started;
}

Result<size_t> Transfer::read_some(std::string& buffer, const Deadline& deadline) {
  SMITH_TRY(run_until([this] { return !state_.unread.empty(); }, deadline));
  const size_t count = state_.unread.size();
  if (count == 0 && state_.result != CURLE_OK) return fail(failure());
  buffer += state_.unread;
  state_.unread.clear();
  return count;
}

Result<> Transfer::run_until(const std::function<bool()>& enough, const Deadline& deadline) {
  std::vector<curl_waitfd> cancellations;
  for (const Cancellation& each : deadline.cancellations()) cancellations.push_back({each.fd(), CURL_WAIT_POLLIN, 0});
  for (bool first = true; !enough() && !state_.result; first = false) {
    SMITH_TRY(deadline.check());
    const int milliseconds =
        first ? 0 : static_cast<int>(std::ceil(std::min(deadline.remaining().count(), 60.0) * 1e3));
    int running = 0;
    CURLMcode code = curl_multi_poll(multi_, cancellations.data(), cancellations.size(), milliseconds, nullptr);
    if (code == CURLM_OK) code = curl_multi_perform(multi_, &running);
    if (code != CURLM_OK) return fail(Cause::system, "{}: {}", state_.origin, curl_multi_strerror(code));
    if (const CURLMsg* message = curl_multi_info_read(multi_, &running)) state_.result = message->data.result;
  }
  return {};
}

Error Transfer::failure() const {
  std::string reason = state_.reason[0] != '\0' ? state_.reason.data() : curl_easy_strerror(*state_.result);
  if (state_.result == CURLE_ABORTED_BY_CALLBACK) reason = "it closed without an answer";
  if (state_.header_bytes > kMaxHeaderBytes) reason = fmt::format("over {} bytes of headers", kMaxHeaderBytes);
  return {Cause::system, fmt::format("{} {}: {}", state_.was_sent ? "lost the connection to" : "cannot reach",
                                     state_.origin, printable(reason))};
}

// When a reused connection dies, libcurl sends the request again on a new one. The server may already have acted on
// it, so this callback allows that only for a GET.
int Transfer::before_sending(void* self, char* /*peer*/, char* /*local*/, int /*peer_port*/, int /*local_port*/) {
  State& state = static_cast<Transfer*>(self)->state_;
  const bool again = std::exchange(state.was_sent, true);
  return again && !state.may_repeat ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

size_t Transfer::on_header(char* bytes, size_t /*size*/, size_t count, void* self) {
  auto& transfer = *static_cast<Transfer*>(self);
  State& state = transfer.state_;
  state.header_bytes += count;
  if (state.header_bytes > kMaxHeaderBytes) return 0;
  if (state.has_headers) return count;  // A trailer.
  const std::string_view line = trim({bytes, count});
  if (line.empty()) {
    long status = 0;
    curl_easy_getinfo(transfer.easy_, CURLINFO_RESPONSE_CODE, &status);
    state.status = static_cast<int>(status);
    state.has_headers = status >= 200;
    if (!state.has_headers) state.headers.clear();
  } else if (const size_t colon = line.find(':'); colon != std::string_view::npos && !line.starts_with("HTTP/")) {
    state.headers.emplace_back(line.substr(0, colon), trim(line.substr(colon + 1)));
  }
  return count;
}

size_t Transfer::on_body(char* bytes, size_t /*size*/, size_t count, void* self) {
  static_cast<Transfer*>(self)->state_.unread.append(bytes, count);
  return count;
}

}  // namespace smith::http::detail
