#pragma once

#include <functional>

#include "sandbox/jail/jail.h"

namespace smith::workspace {

/// The system's folders, and the limits and system calls that compilers and test suites need.
jail::Policy command_policy(const std::vector<std::string>& disabled_walls);

/// A descriptor to watch while a jail runs, and what to do each time that it is readable.
struct Watched {
  int fd = -1;
  std::function<Result<>()> on_ready;
};

/// Runs a jail's program to its end, and then ends whatever it left running. Both of its streams go to `sink`.
Result<Exit> run_jailed(jail::Launch launch, std::string_view input, const std::function<void(std::string_view)>& sink,
                        const Deadline& deadline, const std::vector<Watched>& others = {});

/// Why a jail has no namespaces here, found by starting one. Empty if it has them.
Result<std::string> why_no_namespaces(const std::vector<std::string>& disabled_walls, const Deadline& deadline);

/// Runs `smith-diff` with `arguments`, and gives its output. Its complaint is an error, an input error if it is about
/// a patch that does not apply.
Result<std::string> run_differ(jail::Launch launch, std::vector<std::string> arguments, std::string_view input,
                               const Deadline& deadline);

}  // namespace smith::workspace
