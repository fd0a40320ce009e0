#include "mcp/stdio_transport.h"

#include <fcntl.h>

#include "base/io.h"
#include "base/text.h"
#include "rpc/peer.h"

namespace smith::mcp {
namespace {

/// The stdio transport's client, over descriptors that a derived class owns.
class PeerTransport : public Transport {
 public:
  explicit PeerTransport(rpc::Peer::Streams streams)
      : peer_(std::move(streams),
              {.on_request = [](rpc::Peer&, const Message& request, const Deadline&) { return answer_server(request); },
               .cancellation_of = cancellation_of}) {}

  Result<Message> exchange(const Message& request, const Deadline& deadline) override {
    Result<Message> response = peer_.call(request, deadline);
    // After a message that is malformed or too large, the lines that follow can still be read.
    if (!response && response.error().cause == Cause::system) set_broken();
    return response;
  }

  Result<> notify(const Message& notification, const Deadline& /*deadline*/) override {
    peer_.notify(notification);
    return {};
  }

 private:
  rpc::Peer peer_;
};

class SocketTransport : public PeerTransport {
 public:
  SocketTransport(Fd socket, std::shared_ptr<void> server)
      : PeerTransport({socket.get(), socket.get()}), server_(std::move(server)), socket_(std::move(socket)) {}

 private:
  std::shared_ptr<void> server_;
  Fd socket_;
};

class ChildTransport : public PeerTransport {
 public:
  ChildTransport(Child child, Fd from_server, Fd to_server, Fd log)
      : PeerTransport({from_server.get(), to_server.get(), child.fd(), log.get(), [this] { return read_log(); }}),
        child_(std::move(child)),
        from_server_(std::move(from_server)),
        to_server_(std::move(to_server)),
        log_(std::move(log)) {
    ::fcntl(to_server_.get(), F_SETFL, O_NONBLOCK);
  }

  ~ChildTransport() override {
    from_server_.reset();
    to_server_.reset();
    if (child_.wait(Deadline::after(kExitTimeout))) return;
    child_.signal(SIGTERM);
    ignore(child_.wait(Deadline::after(kExitTimeout)));
  }

  Result<Message> exchange(const Message& request, const Deadline& deadline) override {
    Result<Message> response = PeerTransport::exchange(request, deadline);
    if (response || response.error().cause == Cause::timeout || response.error().cause == Cause::cancelled) {
      return response;
    }
    set_broken();  // After any other failure, the client starts the server again.
    if (response.error().code != rpc::kConnectionClosed) return response;
    const Result<Exit> exit = child_.wait(Deadline::after(kExitTimeout));
    read_log();
    const std::string log(trim(printable(log_tail_)));
    return fail(Cause::system, "it {}{}{}", exit ? exit->describe() : "closed its output", log.empty() ? "" : ": ",
                log);
  }

 private:
  static constexpr Seconds kExitTimeout{0.5};
  static constexpr size_t kLogTailBytes = 1000;

  bool read_log() {
    const Result<size_t> count = read_some(log_.get(), log_tail_, Deadline::after(Seconds(0.05)));
    log_tail_ = std::string(last_bytes(log_tail_, kLogTailBytes));
    return count != size_t{0};
  }

  Child child_;
  Fd from_server_;
  Fd to_server_;
  Fd log_;
  std::string log_tail_;
};

class InProcessTransport : public Transport {
 public:
  explicit InProcessTransport(Server server) : server_(std::move(server)) {}

  Result<Message> exchange(const Message& request, const Deadline& deadline) override {
    SMITH_TRY(deadline.check());
    const Message numbered{1, request.method, request.params};  // Only one request is open at a time.
    const Json response = server_.answer(numbered, {.deadline = deadline}, [](const Message& /*notification*/) {});
    SMITH_TRY(deadline.check());
    // Going through text makes a handler's output valid UTF-8, as every other transport does.
    auto message = rpc::parse_message(to_text(response));
    if (!message) return fail(Cause::input, "it sent a bad message: {}", message.error().reason());
    return std::move(*message);
  }

  Result<> notify(const Message& /*notification*/, const Deadline& /*deadline*/) override { return {}; }

 private:
  Server server_;
};

}  // namespace

std::unique_ptr<Transport> over_socket(Fd socket, std::shared_ptr<void> server) {
  return std::make_unique<SocketTransport>(std::move(socket), std::move(server));
}

Result<std::unique_ptr<Transport>> over_child(Command command) {
  Pipe input = SMITH_TRY(make_pipe());
  Pipe output = SMITH_TRY(make_pipe());
  Pipe log = SMITH_TRY(make_pipe());
  command.fds = {{0, input.read.get()}, {1, output.write.get()}, {2, log.write.get()}};
  Child child = SMITH_TRY(Child::spawn(command));
  return std::make_unique<ChildTransport>(std::move(child), std::move(output.read), std::move(input.write),
                                          std::move(log.read));
}

std::unique_ptr<Transport> in_process(Server server) { return std::make_unique<InProcessTransport>(std::move(server)); }

Opener only_once(std::unique_ptr<Transport> transport) {
  return [held = std::make_shared<std::unique_ptr<Transport>>(std::move(transport))](
             const Deadline& /*deadline*/) -> Result<std::unique_ptr<Transport>> {
    if (!*held) return fail(Cause::system, "it has stopped");
    return std::move(*held);
  };
}

}  // namespace smith::mcp
