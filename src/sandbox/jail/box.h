#pragma once

#include <memory>
#include <optional>

#include "base/child.h"
#include "sandbox/jail/wire.h"

namespace smith::jail {

/// The socket to a running `smith-box`. Closing it ends that box's jail.
class Box {
 public:
  /// Whether the destructor waits until the box has ended its jail and cleaned up.
  enum class OnClose { wait, detach };

  /// `command` has what to add to its arguments, variables and descriptors.
  static Result<std::unique_ptr<Box>> spawn(Command command = {});

  /// `process` is `smith-box`, or the container engine that runs it. The destructor waits for it.
  Box(Child process, Fd socket) : process_(std::move(process)), socket_(std::move(socket)) {}
  /// A box that another one has forked.
  Box(Fd socket, OnClose on_close) : socket_(std::move(socket)), on_close_(on_close) {}
  Box(const Box&) = delete;
  ~Box();

  /// Sends a request, and returns the reply. Its descriptors go to `received`. A reply of failure is an error.
  Result<BoxReply> ask(const BoxRequest& request, std::span<const int> fds, std::vector<Fd>& received,
                       const Deadline& deadline);
  /// Asks this box, which must be a fork server, for a new box.
  [[nodiscard]] Result<std::unique_ptr<Box>> fork(OnClose on_close, const Deadline& deadline) const;
  [[nodiscard]] int socket() const { return socket_.get(); }

 private:
  std::optional<Child> process_;
  Fd socket_;
  OnClose on_close_ = OnClose::wait;
};

}  // namespace smith::jail
