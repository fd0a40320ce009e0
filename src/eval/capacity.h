#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace smith::eval {

/// How much one process does at once.
struct Capacity {
  size_t jobs = 1;        ///< Tasks in flight.
  size_t requests = 1;    ///< Tasks that are waiting for the model.
  size_t test_runs = 1;   ///< Tasks that are running code or being graded.
  size_t workspaces = 1;  ///< Tasks that hold an interpreter or a working tree.
  bool has_trees = true;  ///< If false, a workspace is only an interpreter and needs fewer descriptors.
  std::optional<double> requests_per_minute;
};

/// One for each core that this process may use, or fewer if `bytes_each` would not fit in the memory.
size_t usual_test_runs(uint64_t bytes_each = 0);

/// Raises the limit on open files as far as it goes, and lowers `capacity` to what that allows. If it had to, gives a
/// warning.
std::optional<std::string> fit_to_open_files(Capacity& capacity);

}  // namespace smith::eval
