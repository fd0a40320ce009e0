#pragma once

#include <memory>

#include "base/child.h"
#include "jail/wire.h"

namespace smith::jail {

/// A running `smith-box`, and the socket to it. Destruction waits until it has ended its jail and tidied up.
class Box {
 public:
  static Result<std::unique_ptr<Box>> spawn();

  /// `process` is `smith-box`, or the container engine that runs it.
  Box(Child process, Fd socket) : process_(std::move(process)), socket_(std::move(socket)) {}
  Box(const Box&) = delete;
  ~Box();

  /// Sends an order, and gives its report and descriptors. A report of failure is an error.
  Result<Report> ask(const Order& order, std::span<const int> fds, std::vector<Fd>& received, const Deadline& deadline);
  [[nodiscard]] int socket() const { return socket_.get(); }

 private:
  Child process_;
  Fd socket_;
};

}  // namespace smith::jail
