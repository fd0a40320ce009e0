#pragma once

#include <memory>
#include <optional>

#include "base/child.h"
#include "sandbox/jail/wire.h"

namespace smith::jail {

/// A running `smith-box`, and the socket to it. Destruction waits until it has ended its jail and tidied up.
class Box {
 public:
  /// `command` has what to add to its arguments, variables and descriptors.
  static Result<std::unique_ptr<Box>> spawn(Command command = {});

  /// `process` is `smith-box`, or the container engine that runs it. A template's fork has none: the template waits.
  Box(std::optional<Child> process, Fd socket) : process_(std::move(process)), socket_(std::move(socket)) {}
  /// One that `branch` made.
  explicit Box(Fd socket) : socket_(std::move(socket)), is_branch_(true) {}
  Box(const Box&) = delete;
  ~Box();

  /// Sends an order, and gives its report and descriptors. A report of failure is an error.
  Result<Report> ask(const Order& order, std::span<const int> fds, std::vector<Fd>& received, const Deadline& deadline);
  /// Another `smith-box` in the same container. See `Order::Kind::branch`.
  [[nodiscard]] Result<std::unique_ptr<Box>> branch() const;
  [[nodiscard]] int socket() const { return socket_.get(); }

 private:
  std::optional<Child> process_;
  Fd socket_;
  bool is_branch_ = false;
};

}  // namespace smith::jail
