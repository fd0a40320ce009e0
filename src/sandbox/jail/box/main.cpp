// smith-box: builds one jail, or holds one shared tree, for as long as its socket to smith is open.
// It has one thread, because a process with more cannot enter a user namespace.

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <cstdio>

#include "base/standard_streams.h"
#include "sandbox/jail/box/fork_loop.h"
#include "sandbox/jail/box/program.h"
#include "sandbox/jail/box/shared_tree.h"
#include "sandbox/jail/box/supervisor.h"

namespace smith::jail {
namespace {

// This is descriptor 3, or in a container a connection to the socket file that the argument names.
Fd control_socket(int argc, char** argv) {
  if (argc == 1) return Fd(::fcntl(3, F_SETFD, FD_CLOEXEC) == 0 ? 3 : -1);
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string_view(argv[1]).copy(address.sun_path, sizeof address.sun_path - 1);
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) return {};
  return socket;
}

Result<> serve(int control) {
  std::vector<Fd> fds;
  BoxRequest request = SMITH_TRY(receive_request(control, fds, Deadline{}));
  if (request.kind == BoxRequest::Kind::share_tree) return share_tree(control, request);
  if (request.kind == BoxRequest::Kind::serve_forks) return serve_forks_in_container(control, request);
  return supervise_jail(control, std::move(request), std::move(fds));
}

}  // namespace
}  // namespace smith::jail

int main(int argc, char** argv) {
  using namespace smith::jail;
  smith::open_closed_standard_streams();
  std::signal(SIGPIPE, SIG_IGN);
  if (argc > 2 && std::string_view(argv[1]) == kForkServerFlag) return exec_fork_server(argv + 2) ? 0 : 1;
  ignore_termination_signals();
  const smith::Fd control = control_socket(argc, argv);
  if (!control) {
    std::fputs("smith-box builds the sandbox for smith, and is not run by hand.\n", stderr);
    return 2;
  }
  const smith::Result<> served = serve(control.get());
  if (!served) send_failure(control.get(), served.error());
  return served ? 0 : 1;
}
