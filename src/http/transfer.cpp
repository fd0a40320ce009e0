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
/// Many servers close a connection after 5 idle seconds, and a request that crosses the close on its way is lost.
constexpr long kLongestIdleSeconds = 3;

bool has_control(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char byte) { return (byte < ' ' && byte != '\t') || byte == 0x7F; });
}

// The curl program reads these variables, but the library does not.
void trust_users_certificates(CURL* easy) {
  for (const char* name : {"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (const auto file = environment(name)) curl().easy_setopt(easy, CURLOPT_CAINFO, file->c_str());
  }
  if (const auto folder = environment("SSL_CERT_DIR")) curl().easy_setopt(easy, CURLOPT_CAPATH, folder->c_str());
}

}  // namespace

Transfer::Transfer() {
  [[maybe_unused]] static const CURLcode once = curl().global_init(CURL_GLOBAL_DEFAULT);
  multi_ = curl().multi_init();
  easy_ = curl().easy_init();
}

Transfer::~Transfer() {
  stop();
  curl().easy_cleanup(easy_);
  curl().multi_cleanup(multi_);
}

void Transfer::stop() {
  curl().multi_remove_handle(multi_, easy_);
  curl().easy_reset(easy_);
  state_ = {};
}

Result<> Transfer::configure(const Request& request) {
  const Url url = SMITH_TRY(parse_url(request.url));
  state_.origin = request.unix_socket.empty() ? url.origin : request.unix_socket;
  state_.may_repeat = request.method == "GET";
  // An empty Expect saves a large body the wait for "100 Continue".
  state_.sent_headers.reset(curl().slist_append(nullptr, "Expect:"));
  for (const auto& [name, value] : request.headers) {
    if (name.empty() || has_control(name) || contains(name, ":") || has_control(value)) {
      return fail(Cause::input, "the header '{}' holds a character that HTTP does not allow", printable(name));
    }
    curl().slist_append(state_.sent_headers.get(), (value.empty() ? name + ";" : name + ": " + value).c_str());
  }
  curl().easy_setopt(easy_, CURLOPT_URL, request.url.c_str());
  curl().easy_setopt(easy_, CURLOPT_HTTPHEADER, state_.sent_headers.get());
  curl().easy_setopt(easy_, CURLOPT_USERAGENT, "smith/" SMITH_VERSION);
  curl().easy_setopt(easy_, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method == "POST" || !request.body.empty()) {
    curl().easy_setopt(easy_, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    curl().easy_setopt(easy_, CURLOPT_COPYPOSTFIELDS, request.body.data());
  }
  if (!request.unix_socket.empty()) curl().easy_setopt(easy_, CURLOPT_UNIX_SOCKET_PATH, request.unix_socket.c_str());
  if (url.is_loopback() || !request.unix_socket.empty()) curl().easy_setopt(easy_, CURLOPT_PROXY, "");
  trust_users_certificates(easy_);
  curl().easy_setopt(easy_, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl().easy_setopt(easy_, CURLOPT_NOSIGNAL, 1L);
  curl().easy_setopt(easy_, CURLOPT_TCP_KEEPALIVE, 1L);
  curl().easy_setopt(easy_, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl().easy_setopt(easy_, CURLOPT_MAXAGE_CONN, kLongestIdleSeconds);
  // Otherwise giving up waits for a name lookup that hangs.
  curl().easy_setopt(easy_, CURLOPT_QUICK_EXIT, 1L);
  curl().easy_setopt(easy_, CURLOPT_ERRORBUFFER, state_.reason.data());
  curl().easy_setopt(easy_, CURLOPT_PREREQFUNCTION, before_sending);
  curl().easy_setopt(easy_, CURLOPT_PREREQDATA, this);
  curl().easy_setopt(easy_, CURLOPT_HEADERFUNCTION, on_header);
  curl().easy_setopt(easy_, CURLOPT_HEADERDATA, this);
  curl().easy_setopt(easy_, CURLOPT_WRITEFUNCTION, on_body);
  curl().easy_setopt(easy_, CURLOPT_WRITEDATA, this);
  return {};
}

Result<> Transfer::start(const Request& request, const Deadline& deadline) {
  Result<> started = configure(request);
  if (started) {
    curl().multi_add_handle(multi_, easy_);
    started = run_until([this] { return state_.has_head; }, deadline);
  }
  if (started && !state_.has_head) started = fail(failure());
  if (!started && !state_.has_left) started.error().code = ENOTCONN;
  return started;
}

Result<size_t> Transfer::read_some(std::string& buffer, const Deadline& deadline) {
  SMITH_TRY(run_until([this] { return !state_.unread.empty(); }, deadline));
  const size_t count = state_.unread.size();
  if (count == 0 && state_.ending != CURLE_OK) return fail(failure());
  buffer += state_.unread;
  state_.unread.clear();
  return count;
}

Result<> Transfer::run_until(const std::function<bool()>& enough, const Deadline& deadline) {
  std::vector<curl_waitfd> cancellations;
  for (const Cancellation& each : deadline.cancellations()) cancellations.push_back({each.fd(), CURL_WAIT_POLLIN, 0});
  for (bool first = true; !enough() && !state_.ending; first = false) {
    SMITH_TRY(deadline.check());
    const int milliseconds =
        first ? 0 : static_cast<int>(std::ceil(std::min(deadline.remaining().count(), 60.0) * 1e3));
    int running = 0;
    CURLMcode code = curl().multi_poll(multi_, cancellations.data(), cancellations.size(), milliseconds, nullptr);
    if (code == CURLM_OK) code = curl().multi_perform(multi_, &running);
    if (code != CURLM_OK) return fail(Cause::system, "{}: {}", state_.origin, curl().multi_strerror(code));
    if (const CURLMsg* message = curl().multi_info_read(multi_, &running)) state_.ending = message->data.result;
  }
  return {};
}

Error Transfer::failure() const {
  std::string reason = state_.reason[0] != '\0' ? state_.reason.data() : curl().easy_strerror(*state_.ending);
  if (state_.ending == CURLE_ABORTED_BY_CALLBACK) reason = "it closed without an answer";
  if (state_.header_bytes > kMaxHeaderBytes) reason = fmt::format("over {} bytes of headers", kMaxHeaderBytes);
  return {Cause::system, fmt::format("{} {}: {}", state_.has_left ? "lost the connection to" : "cannot reach",
                                     state_.origin, printable(reason))};
}

// When a kept connection dies, libcurl sends the request again on a new one, though the server may have acted on it.
int Transfer::before_sending(void* self, char* /*peer*/, char* /*local*/, int /*peer_port*/, int /*local_port*/) {
  State& state = static_cast<Transfer*>(self)->state_;
  const bool again = std::exchange(state.has_left, true);
  return again && !state.may_repeat ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

size_t Transfer::on_header(char* bytes, size_t /*size*/, size_t count, void* self) {
  auto& transfer = *static_cast<Transfer*>(self);
  State& state = transfer.state_;
  state.header_bytes += count;
  if (state.header_bytes > kMaxHeaderBytes) return 0;
  if (state.has_head) return count;  // A trailer.
  const std::string_view line = trim({bytes, count});
  if (line.empty()) {
    long status = 0;
    curl().easy_getinfo(transfer.easy_, CURLINFO_RESPONSE_CODE, &status);
    state.status = static_cast<int>(status);
    state.has_head = status >= 200;
    if (!state.has_head) state.headers.clear();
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
