#pragma once

#include <functional>
#include <memory>

#include "contract/interpreter.h"
#include "contract/toolbox.h"
#include "jail/jail.h"
#include "sandbox/setup.h"

namespace smith::sandbox {

class Guest;

/// What one task adds to its interpreter. What it points to must outlive the interpreter.
struct Surroundings {
  Toolbox* tools = nullptr;
  /// If set, it is the interpreter's /testbed and its current folder.
  const jail::SharedTree* workspace = nullptr;
  /// The size of a step's output, unless the config sets one. The head and the tail are kept.
  size_t output_bytes = 8000;
  /// If set, gets the output as it comes, up to that size, and `Execution::output` leaves it out.
  std::function<void(std::string_view)> on_output;
};

/// CPython in a jail, with a checkpoint between steps. It starts on first use.
class Python : public Interpreter {
 public:
  /// `setup` must outlive it.
  Python(const Setup& setup, Surroundings surroundings);
  ~Python() override;

  /// Starts the interpreter now, unless it runs, and gives every wall around it: the kernel's and Python's.
  Result<jail::Walls> start(const Deadline& deadline);

  Result<Execution> run(const std::string& code, const Deadline& deadline) override;
  void reset() override;

 private:
  const Setup& setup_;
  Surroundings surroundings_;
  std::unique_ptr<Guest> guest_;
};

/// One line for the user about each wall whose lack weakens the sandbox. Usually there is none.
std::vector<std::string> warnings_about(const jail::Walls& walls);

}  // namespace smith::sandbox
