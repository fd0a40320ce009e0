#include "http/server/server.h"

#include <fcntl.h>
#include <microhttpd.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <thread>

#include "base/io.h"
#include "base/text.h"
#include "http/library.h"

namespace smith::http {
namespace {

constexpr unsigned kMaxConnections = 256;
constexpr unsigned kIdleConnectionSeconds = 120;

/// libmicrohttpd, which brings a TLS library with it.
struct Microhttpd : Library {
  Microhttpd() : Library("libmicrohttpd.so.12") {}

  SMITH_IMPORT(MHD_, add_response_header);
  SMITH_IMPORT(MHD_, create_response_from_buffer);
  SMITH_IMPORT(MHD_, create_response_from_callback);
  SMITH_IMPORT(MHD_, destroy_response);
  SMITH_IMPORT(MHD_, get_connection_info);
  SMITH_IMPORT(MHD_, get_connection_values);
  SMITH_IMPORT(MHD_, queue_response);
  SMITH_IMPORT(MHD_, set_connection_option);
  SMITH_IMPORT(MHD_, start_daemon);
  SMITH_IMPORT(MHD_, stop_daemon);
};

const Microhttpd& mhd() {
  static const Microhttpd library;
  return library;
}

/// The library pulls a body, and a producer pushes one. A socket pair joins them.
class Production {
 public:
  Production(std::function<void(const Stream&)> produce, SocketPair sockets, int client)
      : produced_(std::move(sockets.ours)),
        client_(client),
        thread_([produce = std::move(produce), sink = std::move(sockets.theirs), gone = client_gone_] {
          produce({[&](std::string_view bytes) { ignore(write_all(sink.get(), bytes, Deadline{})); }, gone});
        }) {}

  ~Production() {
    client_gone_.request();
    produced_.reset();
  }

  static ssize_t read(void* self, uint64_t /*position*/, char* buffer, size_t size) {
    const auto& production = *static_cast<Production*>(self);
    std::array<pollfd, 2> fds{{{production.produced_.get(), POLLIN, 0}, {production.client_, POLLRDHUP, 0}}};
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

/// One request, from its headers to the end of its response.
struct Visit {
  Incoming request;
  std::optional<Outgoing> refusal;
  size_t body_bytes = 0;
  std::unique_ptr<Production> production;
};

Outgoing too_large(const Site& site) {
  return {413, {{"Content-Type", "text/plain"}}, fmt::format("the body is over {} bytes\n", site.max_body_bytes)};
}

MHD_Result collect_header(void* headers, MHD_ValueKind /*kind*/, const char* name, const char* value) {
  static_cast<Headers*>(headers)->emplace_back(name, value == nullptr ? "" : value);
  return MHD_YES;
}

MHD_Result respond(MHD_Connection* connection, Visit& visit, Outgoing outgoing) {
  MHD_Response* response = nullptr;
  if (outgoing.produce) {
    Result<SocketPair> sockets = make_socket_pair();
    if (!sockets) return MHD_NO;
    const int client = mhd().get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    visit.production = std::make_unique<Production>(std::move(outgoing.produce), std::move(*sockets), client);
    response =
        mhd().create_response_from_callback(MHD_SIZE_UNKNOWN, 16384, Production::read, visit.production.get(), nullptr);
    mhd().set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);  // Work may be silent for long.
  } else {
    response = mhd().create_response_from_buffer(outgoing.body.size(), outgoing.body.data(), MHD_RESPMEM_MUST_COPY);
  }
  if (response == nullptr) return MHD_NO;
  for (const auto& [name, value] : outgoing.headers) mhd().add_response_header(response, name.c_str(), value.c_str());
  const MHD_Result queued = mhd().queue_response(connection, static_cast<unsigned>(outgoing.status), response);
  mhd().destroy_response(response);
  return queued;
}

/// The library calls it with the headers, with each piece of the body, and at the body's end.
MHD_Result on_request(void* context, MHD_Connection* connection, const char* path, const char* method,
                      const char* /*version*/, const char* piece, size_t* piece_size, void** state) try {
  const Site& site = *static_cast<const Site*>(context);
  // A refused body is still read, up to a point, because a client that is cut off while sending misses the response.
  const size_t most_to_read = 2 * site.max_body_bytes;
  if (*state == nullptr) {
    auto* visit = new Visit{.request = {method, path}};
    *state = visit;
    mhd().get_connection_values(connection, MHD_HEADER_KIND, collect_header, &visit->request.headers);
    visit->refusal = site.screen(visit->request);
    if (std::strtoull(visit->request.header("Content-Length").c_str(), nullptr, 10) <= most_to_read) return MHD_YES;
    return respond(connection, *visit, visit->refusal.value_or(too_large(site)));
  }
  Visit& visit = *static_cast<Visit*>(*state);
  if (*piece_size == 0) return respond(connection, visit, visit.refusal ? *visit.refusal : site.handle(visit.request));
  const size_t size = std::exchange(*piece_size, 0);
  visit.body_bytes += size;
  if (!visit.refusal && visit.body_bytes > site.max_body_bytes) visit.refusal = too_large(site);
  if (!visit.refusal) visit.request.body.append(piece, size);
  return visit.body_bytes <= most_to_read ? MHD_YES : MHD_NO;
} catch (const std::exception&) {
  return MHD_NO;  // No memory or no thread to be had. An exception may not pass through the library's C.
}

void on_completed(void* /*context*/, MHD_Connection* connection, void** state, MHD_RequestTerminationCode /*why*/) {
  delete static_cast<Visit*>(std::exchange(*state, nullptr));
  mhd().set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, kIdleConnectionSeconds);
}

}  // namespace

std::string Incoming::header(std::string_view name) const { return std::string(trim(find_header(headers, name))); }

Result<> serve(const Listener& listener, const Site& site, const Deadline& until) {
  const int socket = ::fcntl(listener.fd(), F_DUPFD_CLOEXEC, 0);  // The library closes it.
  if (socket < 0) return fail_errno("cannot serve {}", listener.address());
  MHD_Daemon* daemon =
      mhd().start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_POLL | MHD_USE_ITC,
                         0, nullptr, nullptr, on_request, const_cast<Site*>(&site), MHD_OPTION_LISTEN_SOCKET, socket,
                         MHD_OPTION_CONNECTION_LIMIT, kMaxConnections, MHD_OPTION_CONNECTION_TIMEOUT,
                         kIdleConnectionSeconds, MHD_OPTION_NOTIFY_COMPLETED, on_completed, nullptr, MHD_OPTION_END);
  if (daemon == nullptr) return fail_errno("cannot serve {}", listener.address());
  const Result<> ended = until.wait({});
  mhd().stop_daemon(daemon);
  return ended;
}

}  // namespace smith::http
