// smith-box: builds one jail, or holds one shared tree, for as long as its socket to smith is open.
// It has one thread, because a process with more cannot enter a user namespace.

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <cstdio>

#include "base/standard_streams.h"
#include "sandbox/jail/box/brancher.h"
#include "sandbox/jail/box/forks.h"
#include "sandbox/jail/box/holder.h"
#include "sandbox/jail/box/keeper.h"
#include "sandbox/jail/box/program.h"

namespace smith::jail {
namespace {

// Descriptor 3, or in a container a call to the socket file that is named.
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
  Order order = SMITH_TRY(receive_order(control, fds, Deadline{}));
  if (order.kind == Order::Kind::hold) return hold_tree(control, order);
  if (order.kind == Order::Kind::branch) return serve_branches(control, order);
  return Keeper().keep(control, std::move(order), std::move(fds));
}

}  // namespace
}  // namespace smith::jail

int main(int argc, char** argv) {
  using namespace smith::jail;
  smith::open_closed_standard_streams();
  std::signal(SIGPIPE, SIG_IGN);
  if (argc > 2 && std::string_view(argv[1]) == kTemplateFlag) return become_template(argv + 2) ? 0 : 1;
  ignore_requests_to_end();
  const smith::Fd control = control_socket(argc, argv);
  if (!control) {
    std::fputs("smith-box builds the sandbox for smith, and is not run by hand.\n", stderr);
    return 2;
  }
  const smith::Result<> served = serve(control.get());
  if (!served) smith::ignore(send(control.get(), Report{Report::Kind::failed, served.error().message}));
  return served ? 0 : 1;
}
