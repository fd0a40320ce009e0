#include "tools/process.h"

#include <sys/epoll.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <span>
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

struct Outlet {
  Pipe pipe;
  const Sink* sink;
};

/// Reads only what the pipe holds now, because a background process may go on writing for ever.
Result<> pass_rest(const Outlet& outlet, const Deadline& deadline) {
  int waiting = 0;
  ::ioctl(outlet.pipe.read.get(), FIONREAD, &waiting);
  std::string rest;
  while (rest.size() < static_cast<size_t>(waiting)) {
    const size_t count = SMITH_TRY(read_some(outlet.pipe.read.get(), rest, deadline));
    if (count == 0) break;
  }
  (*outlet.sink)(rest);
  return {};
}

/// The first sink gets standard output, and the last gets standard error.
Result<Exit> stream_to(std::vector<std::string> argv, const std::string& folder,
                       std::initializer_list<const Sink*> sinks, const Deadline& deadline) {
  // Unlike poll, epoll lists the pipes in the order in which they were written to.
  const Fd written(::epoll_create1(EPOLL_CLOEXEC));
  if (!written) return fail_errno("cannot watch a program's output");
  std::vector<Outlet> outlets;
  for (const Sink* sink : sinks) {
    Pipe pipe = SMITH_TRY(make_pipe());
    epoll_event event{.events = EPOLLIN, .data = {.u64 = outlets.size()}};
    if (::epoll_ctl(written.get(), EPOLL_CTL_ADD, pipe.read.get(), &event) != 0)
      return fail_errno("cannot watch a pipe");
    outlets.push_back({std::move(pipe), sink});
  }
  const Command command{std::move(argv),
                        whole_environment(),
                        folder,
                        {{1, outlets.front().pipe.write.get()}, {2, outlets.back().pipe.write.get()}}};
  Child child = SMITH_TRY(Child::spawn(command));
  for (Outlet& outlet : outlets) outlet.pipe.write.reset();

  std::array<pollfd, 2> watched{{{written.get(), POLLIN, 0}, {child.fd(), POLLIN, 0}}};
  while (watched[1].revents == 0) {
    SMITH_TRY(deadline.wait(watched));
    std::array<epoll_event, 2> ready{};
    const int count = ::epoll_wait(written.get(), ready.data(), ready.size(), 0);
    for (const epoll_event& event : std::span(ready).first(static_cast<size_t>(std::max(count, 0)))) {
      const Outlet& outlet = outlets[event.data.u64];
      std::string bytes;
      const size_t size = SMITH_TRY(read_some(outlet.pipe.read.get(), bytes, deadline));
      if (size == 0) ::epoll_ctl(written.get(), EPOLL_CTL_DEL, outlet.pipe.read.get(), nullptr);
      if (!(*outlet.sink)(bytes)) return Exit{};
    }
  }
  for (const Outlet& outlet : outlets) SMITH_TRY(pass_rest(outlet, deadline));
  const Exit exit = SMITH_TRY(child.wait(deadline));
  child.detach();
  for (Outlet& outlet : outlets) keep_draining(std::move(outlet.pipe.read));
  return exit;
}

}  // namespace

Result<Exit> stream(std::vector<std::string> argv, const std::string& folder, const Sink& sink,
                    const Deadline& deadline) {
  return stream_to(std::move(argv), folder, {&sink}, deadline);
}

Result<Exit> stream(std::vector<std::string> argv, const std::string& folder, const Sink& out, const Sink& err,
                    const Deadline& deadline) {
  return stream_to(std::move(argv), folder, {&out, &err}, deadline);
}

}  // namespace smith::tools
