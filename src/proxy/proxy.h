#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "base/fd.h"
#include "proxy/connection.h"

namespace smith::proxy {

/// An HTTP proxy that reaches only the hosts which its owner allows. It serves up to 128 connections at once, each on a
/// thread of its own, and they all end with it.
///
/// A connection to a new host waits until the owner has called `decide`. So only the owner's thread asks the user.
class Proxy {
 public:
  /// A socket that listens. Its clients speak to a proxy, unless they have dialled `target` as their server.
  struct Entrance {
    Fd listener;
    std::optional<Endpoint> target;
  };

  /// `rules` must outlive it.
  explicit Proxy(const Rules& rules);
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;
  ~Proxy();

  /// Call it once.
  void start(std::vector<Entrance> entrances);

  /// Readable while a host waits for `decide`.
  [[nodiscard]] int fd() const { return wake_.get(); }
  /// Asks `is_allowed` about each host that waits. It is asked once for each, and about 32 at most.
  Result<> decide(const std::function<Result<bool>(const Endpoint&)>& is_allowed);

  /// The first 32 so far, without repeats.
  [[nodiscard]] std::vector<Failure> failures() const;

 private:
  void accept_connections(const std::vector<Entrance>& entrances);
  bool await_decision(const Endpoint& target);
  void note(Failure failure);

  ConnectionContext context_;
  Fd wake_;
  Cancellation stop_;
  mutable std::mutex mutex_;  ///< For the next two.
  std::map<Endpoint, std::optional<bool>> decisions_;
  std::vector<Failure> failures_;
  std::condition_variable decided_;
  std::thread acceptor_;
};

}  // namespace smith::proxy
