#pragma once

#include "sandbox/jail/jail.h"
#include "sandbox/python/frames.h"
#include "sandbox/python/python.h"

namespace smith::sandbox {

/// The jail and the command line of an interpreter, without its descriptors.
jail::Launch interpreter_launch(const Setup& setup, const Surroundings& surroundings);

/// The command line of the fork server that those interpreters are forked from.
jail::Program fork_server_program(const Installation& python);
/// The same for `Use::library`. It first imports what those interpreters need, and `setup.preload`.
jail::Program library_fork_server_program(const Setup& setup);

/// The first frame for a runner that `interpreter_launch` has started.
Frame runner_settings(const Setup& setup, const Surroundings& surroundings, const jail::Places& places);

/// The kernel's walls, with Python's own added.
jail::Walls with_python_walls(jail::Walls walls, const Config& config);

}  // namespace smith::sandbox
