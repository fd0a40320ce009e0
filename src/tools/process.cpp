#include "tools/process.h"

#include <sys/ioctl.h>

#include <array>
#include <thread>

#include "base/environment.h"
#include "base/io.h"

namespace smith::tools {
namespace {

/// A server in the background would die of SIGPIPE if its pipe were closed, and stall if the pipe were left full.
void keep_draining(Fd pipe) {
  pollfd state{pipe.get(), POLLIN, 0};
  if (::poll(&state, 1, 0) == 1 && (state.revents & POLLHUP) != 0) return;
  try {
    std::thread([pipe = std::move(pipe)] {
      for (std::string bytes; read_some(pipe.get(), bytes, Deadline{}).value_or(0) > 0;) bytes.clear();
    }).detach();
  } catch (const std::system_error&) {
    // The jail has no room for another thread, so the pipe closes.
  }
}

}  // namespace

Result<Exit> stream(std::vector<std::string> argv, const std::string& folder, const Sink& sink,
                    const Deadline& deadline) {
  Pipe pipe = SMITH_TRY(make_pipe());
  const Command command{std::move(argv), whole_environment(), folder, {{1, pipe.write.get()}, {2, pipe.write.get()}}};
  Child child = SMITH_TRY(Child::spawn(command));
  pipe.write.reset();

  std::array<pollfd, 2> watched{{{pipe.read.get(), POLLIN, 0}, {child.fd(), POLLIN, 0}}};
  while (true) {
    SMITH_TRY(deadline.wait(watched));
    if (watched[1].revents != 0) break;
    std::string bytes;
    if (SMITH_TRY(read_some(pipe.read.get(), bytes, deadline)) == 0) watched[0].fd = -1;
    if (!sink(bytes)) return Exit{};
  }

  // Read only what the pipe holds now, because a background process may go on writing for ever.
  int waiting = 0;
  ::ioctl(pipe.read.get(), FIONREAD, &waiting);
  std::string rest;
  while (rest.size() < static_cast<size_t>(waiting) && SMITH_TRY(read_some(pipe.read.get(), rest, deadline)) > 0) {
  }
  sink(rest);
  const Exit exit = SMITH_TRY(child.wait(deadline));
  child.detach();
  keep_draining(std::move(pipe.read));
  return exit;
}

}  // namespace smith::tools
