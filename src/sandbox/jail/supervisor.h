#pragma once

namespace smith::jail {

/// In `Order::fds`, this marks a descriptor that is for the keeper and not for the program: the `stat` file of `smith`
/// under /proc. The keeper reads from it whether `smith` is suspended, which also works from inside a container.
inline constexpr int kSupervisorStatFd = -1;

}  // namespace smith::jail
