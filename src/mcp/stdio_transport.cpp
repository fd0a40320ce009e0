#include "mcp/stdio_transport.h"

#include <fcntl.h>

#include <thread>

#include "base/io.h"
#include "base/text.h"
#include "mcp/lines.h"
#include "mcp/stdio_server.h"

namespace smith::mcp {
namespace {

/// It reads while it writes, so that a server which is busy talking cannot block us.
class StreamTransport : public Transport {
 public:
  /// `to_server` is empty where `from_server` is a socket.
  StreamTransport(Fd from_server, Fd to_server)
      : from_server_(std::move(from_server)), to_server_(std::move(to_server)) {
    if (to_server_) ::fcntl(to_server_.get(), F_SETFL, O_NONBLOCK);
  }

  Result<Message> exchange(const Message& request, const Deadline& deadline) override {
    SMITH_TRY(deadline.check());
    post(request.to_json());
    Result<Message> response = await(request.id, deadline);
    if (response) return response;
    if (response.error().cause != Cause::timeout && response.error().cause != Cause::cancelled) {
      // A server that has only said too much is still there, and the lines after that are still whole.
      broken_ = response.error().cause == Cause::system || restartable();
    }
    if (const std::optional<Message> cancellation = cancellation_of(request)) post(cancellation->to_json());
    return response;
  }

  Result<> notify(const Message& notification, const Deadline& /*deadline*/) override {
    post(notification.to_json());
    return {};
  }

  [[nodiscard]] bool broken() const override { return broken_; }

 protected:
  void hang_up() {
    from_server_.reset();
    to_server_.reset();
  }

  /// Two more descriptors to wait on: for the server's log, and for its end.
  [[nodiscard]] virtual std::pair<int, int> watched() const { return {-1, -1}; }
  virtual void read_log() {}
  virtual std::string describe_end() { return "it closed the connection"; }
  [[nodiscard]] virtual bool restartable() const { return false; }

 private:
  [[nodiscard]] int output() const { return (to_server_ ? to_server_ : from_server_).get(); }

  void post(const Json& message) {
    unsent_ += to_text(message) + '\n';
    flush();
  }

  /// Writes what the server will take now. The rest waits, so that a deadline never leaves half a line.
  void flush() {
    const ssize_t count = to_server_ ? ::write(output(), unsent_.data(), unsent_.size())
                                     : ::send(output(), unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) unsent_.erase(0, static_cast<size_t>(count));
    // A server that has gone shows as the end of its output, after its last words.
    if (count < 0 && errno != EAGAIN && errno != EINTR) unsent_.clear();
  }

  Result<Message> await(const Json& id, const Deadline& deadline) {
    for (size_t received = 0; received <= kMaxExchangeBytes;) {
      const size_t count = SMITH_TRY(receive(deadline));
      received += count;
      while (auto line = lines_.next()) {
        if (!*line) return fail(line->error());
        // Servers do print banners and logs here, against the rules.
        if (!trim(**line).starts_with('{') || !contains(**line, "\"jsonrpc\"")) continue;
        auto message = parse_message(**line);
        if (!message) return fail(Cause::input, "it sent a bad message: {}", message.error().reason());
        if (message->is_request() && unsent_.size() < kMaxMessageBytes) post(answer_server(*message));
        // An error with no id is about a request that the server could not read, and we have only one open.
        if (message->is_response() && (message->id == id || message->id.is_null())) return std::move(*message);
      }
      if (count == 0) return fail(Cause::system, "{}", describe_end());
    }
    return fail(Cause::input, "it sent over {} with no answer", format_bytes(kMaxExchangeBytes));
  }

  /// Gives the number of bytes that came: 0 once the server has gone.
  Result<size_t> receive(const Deadline& deadline) {
    while (true) {
      const auto [log, end] = watched();
      std::array<pollfd, 4> fds{{{from_server_.get(), POLLIN, 0},
                                 {unsent_.empty() ? -1 : output(), POLLOUT, 0},
                                 {log, POLLIN, 0},
                                 {end, POLLIN, 0}}};
      SMITH_TRY(deadline.wait(fds));
      if (fds[1].revents != 0) flush();
      if (fds[2].revents != 0) read_log();
      if (fds[0].revents != 0) return lines_.fill(from_server_.get(), deadline);
      if (fds[3].revents != 0) return size_t{0};
    }
  }

  Fd from_server_;
  Fd to_server_;
  LineReader lines_{kMaxMessageBytes};
  std::string unsent_;
  bool broken_ = false;
};

class ChildTransport : public StreamTransport {
 public:
  ChildTransport(Child child, Fd from_server, Fd to_server, Fd log)
      : StreamTransport(std::move(from_server), std::move(to_server)), child_(std::move(child)), log_(std::move(log)) {}

  ~ChildTransport() override {
    hang_up();
    if (child_.wait(Deadline::after(kMoment))) return;
    child_.signal(SIGTERM);
    ignore(child_.wait(Deadline::after(kMoment)));
  }

 private:
  static constexpr Seconds kMoment{0.5};
  static constexpr size_t kLogBytes = 1000;

  [[nodiscard]] std::pair<int, int> watched() const override { return {log_.get(), child_.fd()}; }
  [[nodiscard]] bool restartable() const override { return true; }

  void read_log() override {
    if (!log_) return;
    if (read_some(log_.get(), last_words_, Deadline::after(Seconds(0.05))) == size_t{0}) log_.reset();
    last_words_ = std::string(last_bytes(last_words_, kLogBytes));
  }

  std::string describe_end() override {
    const Result<Exit> exit = child_.wait(Deadline::after(kMoment));
    read_log();
    const std::string words(trim(printable(last_words_)));
    return fmt::format("it {}{}{}", exit ? exit->describe() : "closed its output", words.empty() ? "" : ": ", words);
  }

  Child child_;
  Fd log_;
  std::string last_words_;
};

class ThreadTransport : public StreamTransport {
 public:
  ThreadTransport(std::shared_ptr<const Server> server, SocketPair sockets)
      : StreamTransport(std::move(sockets.ours), {}),
        thread_([server = std::move(server), socket = std::move(sockets.theirs)] {
          ignore(serve(*server, socket.get(), socket.get(), Deadline{}));
        }) {}
  ~ThreadTransport() override { hang_up(); }

 private:
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Transport> over_socket(Fd socket) { return over_pipes(std::move(socket), {}); }

std::unique_ptr<Transport> over_pipes(Fd from_server, Fd to_server) {
  return std::make_unique<StreamTransport>(std::move(from_server), std::move(to_server));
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

Result<std::unique_ptr<Transport>> over_thread(std::shared_ptr<const Server> server) {
  SocketPair sockets = SMITH_TRY(make_socket_pair());
  return std::make_unique<ThreadTransport>(std::move(server), std::move(sockets));
}

Opener only_once(std::unique_ptr<Transport> transport) {
  return [held = std::make_shared<std::unique_ptr<Transport>>(std::move(transport))](
             const Deadline& /*deadline*/) -> Result<std::unique_ptr<Transport>> {
    if (!*held) return fail(Cause::system, "it has stopped");
    return std::move(*held);
  };
}

}  // namespace smith::mcp
