#pragma once

#include "sandbox/jail/box/plan.h"

/// The inside of a `Template`.
namespace smith::jail {

/// Replaces this process with the program of `argv`, run through a read-only mount where the host allows one. A fork
/// keeps that file as its /proc/self/exe, through which its owner could otherwise change it from inside a jail.
/// Returns only if it fails.
Result<> become_template(char** argv);

/// Forks once for each of the next `count` sockets that arrive on descriptor 3, and each fork serves its socket as
/// `smith-box` would, with `entry` in place of the program. The process must have one thread. When the descriptor
/// closes, this waits for the forks and ends the process.
///
/// A `count` of 0 is for good. Since no later fork would be better prepared, one that has finished then offers itself
/// again, by sending a new socket to `kOffersFd`.
void fork_jails(size_t count, const Entry& entry);

}  // namespace smith::jail
