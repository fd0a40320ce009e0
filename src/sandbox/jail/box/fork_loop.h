#pragma once

#include "sandbox/jail/box/plan.h"

/// The inside of a fork server. It receives sockets, and forks a supervisor to serve each as `smith-box` would.
namespace smith::jail {

/// Replaces this process with the program of a `ForkServer`, and returns only if that fails. The program is run through
/// a read-only mount where the host allows one. Each fork keeps that file as its /proc/self/exe, through which jailed
/// code could otherwise change it.
Result<> exec_fork_server(char** argv);

/// Serves the next `count` sockets that arrive on descriptor 3, or all of them if `count` is 0. Each jail calls `entry`
/// in place of its program. The process must have one thread. When the descriptor closes, this waits for the forks and
/// ends the process.
void serve_forks(size_t count, const Entry& entry);

/// Carries out `BoxRequest::Kind::serve_forks` until `control` closes. The socket of every jail arrives over `control`,
/// so nothing in the container can pose as one of our boxes.
Result<> serve_forks_in_container(int control, const BoxRequest& request);

}  // namespace smith::jail
