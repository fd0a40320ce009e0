#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>

#include "base/io.h"
#include "base/text.h"
#include "support/results.h"

namespace smith::testing {

/// The exact bytes of an HTTP response.
struct Canned {
  std::string bytes;
  bool then_close = false;  ///< Otherwise the connection stays open, so a response that is not whole stalls.

  static Canned with(int status, std::string_view body, std::string_view headers = "") {
    return {fmt::format("HTTP/1.1 {} X\r\nContent-Length: {}\r\n{}\r\n{}", status, body.size(), headers, body)};
  }
};

/// An HTTP server on loopback. `answer` gets each request's whole text, and how many came before it.
class CannedServer {
 public:
  using Answerer = std::function<Canned(const std::string& request, size_t number)>;

  explicit CannedServer(Answerer answer) : answer_(std::move(answer)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* any = reinterpret_cast<sockaddr*>(&address);
    if (::bind(listener_.get(), any, size) != 0 || ::listen(listener_.get(), 16) != 0 ||
        ::getsockname(listener_.get(), any, &size) != 0) {
      throw std::runtime_error("cannot listen");
    }
    url = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
    acceptor_ = std::jthread([this] {
      std::vector<std::jthread> threads;
      while (until_.wait(listener_.get(), POLLIN)) {
        ++connections;
        threads.emplace_back([this](Fd peer) { serve(peer.get()); },
                             Fd(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)));
      }
    });
  }
  /// The last response repeats.
  explicit CannedServer(std::vector<Canned> script)
      : CannedServer(Answerer([script = std::move(script)](const std::string&, size_t number) {
          return script[std::min(number, script.size() - 1)];
        })) {}
  ~CannedServer() { stop_.request(); }

  std::vector<std::string> requests() {
    const std::lock_guard lock(mutex_);
    return requests_;
  }

  std::string url;
  std::atomic<int> connections = 0;

 private:
  static bool is_whole(const std::string& request) {
    const size_t head = request.find("\r\n\r\n");
    const size_t length = request.find("Content-Length: ");
    return head != std::string::npos &&
           request.size() >= head + 4 + (length < head ? std::stoul(request.substr(length + 16)) : 0);
  }

  void serve(int peer) {
    for (std::string request; read_some(peer, request, until_).value_or(0) > 0;) {
      if (!is_whole(request)) continue;
      std::unique_lock lock(mutex_);
      requests_.push_back(std::exchange(request, {}));
      const Canned response = answer_(requests_.back(), requests_.size() - 1);
      lock.unlock();
      if (!write_all(peer, response.bytes, until_) || response.then_close) return;
    }
  }

  Answerer answer_;
  Fd listener_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  Cancellation stop_;
  Deadline until_ = Deadline{}.or_when(stop_);
  std::mutex mutex_;
  std::vector<std::string> requests_;
  std::jthread acceptor_;
};

}  // namespace smith::testing
