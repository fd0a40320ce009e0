#include "sandbox/jail/box/brancher.h"

#include <sys/prctl.h>

#include <csignal>

#include "sandbox/jail/box/keeper.h"
#include "sandbox/jail/box/kernel_files.h"

namespace smith::jail {

Result<> serve_branches(int control, const Order& order) {
  // The image's programs have our uid.
  if (::prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0) return fail_errno("cannot protect the container's first process");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
  std::signal(SIGCHLD, SIG_IGN);
  SMITH_TRY(send(control, Report{}));
  for (std::vector<Fd> sockets; receive_descriptors(control, sockets, Deadline{}); sockets.clear()) {
    if (sockets.size() != 1 || ::fork() != 0) continue;
    ::close(control);
    Keeper().serve(sockets.front().get());
    ::_exit(0);
  }
  kill_descendants();
  // Under an engine that runs as root, our user could not remove what was written here.
  remove_tree(order.folder);
  return {};
}

}  // namespace smith::jail
