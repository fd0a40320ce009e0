#include "http/server/server.h"

#include <fcntl.h>
#include <microhttpd.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <thread>

#include "base/io.h"
#include "base/text.h"

namespace smith::http {
namespace {

constexpr unsigned kMaxConnections = 256;
constexpr unsigned kIdleConnectionSeconds = 120;

/// Runs `ServerResponse::produce` on a thread. It writes the body into a socket pair, from which libmicrohttpd reads
/// it.
class StreamedBody {
 public:
  StreamedBody(std::function<void(const Stream&)> produce, SocketPair sockets, int client)
      : produced_(std::move(sockets.ours)),
        client_(client),
        thread_([produce = std::move(produce), sink = std::move(sockets.theirs), gone = client_gone_] {
          produce({[&](std::string_view bytes) { ignore(write_all(sink.get(), bytes, Deadline{})); }, gone});
        }) {}

  ~StreamedBody() {
    client_gone_.request();
    produced_.reset();
  }

  static ssize_t read(void* self, uint64_t /*position*/, char* buffer, size_t size) {
    const auto& streamed = *static_cast<StreamedBody*>(self);
    std::array<pollfd, 2> fds{{{streamed.produced_.get(), POLLIN, 0}, {streamed.client_, POLLRDHUP, 0}}};
    if (!Deadline{}.wait(fds) || fds[0].revents == 0) return MHD_CONTENT_READER_END_WITH_ERROR;
    const ssize_t count = ::read(fds[0].fd, buffer, size);
    return count > 0 ? count : MHD_CONTENT_READER_END_OF_STREAM;
  }

 private:
  Fd produced_;
  int client_;
  Cancellation client_gone_;
  std::jthread thread_;
};

/// What is kept for one request, from its headers to the end of its response.
struct RequestState {
  ServerRequest request;
  std::optional<ServerResponse> refusal;
  size_t body_bytes = 0;
  std::unique_ptr<StreamedBody> streamed;
};

ServerResponse too_large(const Handlers& handlers) {
  return {413, {{"Content-Type", "text/plain"}}, fmt::format("the body is over {} bytes\n", handlers.max_body_bytes)};
}

MHD_Result collect_header(void* headers, MHD_ValueKind /*kind*/, const char* name, const char* value) {
  static_cast<Headers*>(headers)->emplace_back(name, value == nullptr ? "" : value);
  return MHD_YES;
}

MHD_Result respond(MHD_Connection* connection, RequestState& state, ServerResponse outgoing) {
  MHD_Response* response = nullptr;
  if (outgoing.produce) {
    Result<SocketPair> sockets = make_socket_pair();
    if (!sockets) return MHD_NO;
    const int client = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    state.streamed = std::make_unique<StreamedBody>(std::move(outgoing.produce), std::move(*sockets), client);
    response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 16384, StreamedBody::read, state.streamed.get(), nullptr);
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);  // A stream may pause for long.
  } else {
    response = MHD_create_response_from_buffer(outgoing.body.size(), outgoing.body.data(), MHD_RESPMEM_MUST_COPY);
  }
  if (response == nullptr) return MHD_NO;
  for (const auto& [name, value] : outgoing.headers) MHD_add_response_header(response, name.c_str(), value.c_str());
  const MHD_Result queued = MHD_queue_response(connection, static_cast<unsigned>(outgoing.status), response);
  MHD_destroy_response(response);
  return queued;
}

/// libmicrohttpd calls this once with the headers, once for each piece of the body, and once after the body.
MHD_Result on_request(void* context, MHD_Connection* connection, const char* path, const char* method,
                      const char* /*version*/, const char* piece, size_t* piece_size, void** slot) try {
  const Handlers& handlers = *static_cast<const Handlers*>(context);
  // A refused body is still read, up to a point, because a client that is cut off while sending misses the response.
  const size_t most_to_read = 2 * handlers.max_body_bytes;
  if (*slot == nullptr) {
    auto* state = new RequestState{.request = {method, path}};
    *slot = state;
    MHD_get_connection_values(connection, MHD_HEADER_KIND, collect_header, &state->request.headers);
    state->refusal = handlers.check_headers(state->request);
    if (std::strtoull(state->request.header("Content-Length").c_str(), nullptr, 10) <= most_to_read) return MHD_YES;
    return respond(connection, *state, state->refusal.value_or(too_large(handlers)));
  }
  RequestState& state = *static_cast<RequestState*>(*slot);
  if (*piece_size == 0)
    return respond(connection, state, state.refusal ? *state.refusal : handlers.handle(state.request));
  const size_t size = std::exchange(*piece_size, 0);
  state.body_bytes += size;
  if (!state.refusal && state.body_bytes > handlers.max_body_bytes) state.refusal = too_large(handlers);
  if (!state.refusal) state.request.body.append(piece, size);
  return state.body_bytes <= most_to_read ? MHD_YES : MHD_NO;
} catch (const std::exception&) {
  return MHD_NO;  // We are out of memory or threads, and an exception must not unwind through C code.
}

void on_completed(void* /*context*/, MHD_Connection* connection, void** slot, MHD_RequestTerminationCode /*why*/) {
  delete static_cast<RequestState*>(std::exchange(*slot, nullptr));
  MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, kIdleConnectionSeconds);
}

}  // namespace

std::string ServerRequest::header(std::string_view name) const { return std::string(trim(find_header(headers, name))); }

Result<> serve(const Listener& listener, const Handlers& handlers, const Deadline& until) {
  const int socket = ::fcntl(listener.fd(), F_DUPFD_CLOEXEC, 0);  // The library closes it.
  if (socket < 0) return fail_errno("cannot serve {}", listener.address());
  MHD_Daemon* daemon =
      MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_POLL | MHD_USE_ITC, 0,
                       nullptr, nullptr, on_request, const_cast<Handlers*>(&handlers), MHD_OPTION_LISTEN_SOCKET, socket,
                       MHD_OPTION_CONNECTION_LIMIT, kMaxConnections, MHD_OPTION_CONNECTION_TIMEOUT,
                       kIdleConnectionSeconds, MHD_OPTION_NOTIFY_COMPLETED, on_completed, nullptr, MHD_OPTION_END);
  if (daemon == nullptr) return fail_errno("cannot serve {}", listener.address());
  const Result<> ended = until.wait({});
  MHD_stop_daemon(daemon);
  return ended;
}

}  // namespace smith::http
