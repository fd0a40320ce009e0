#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/fd.h"

namespace smith::jail {

/// A process that waits in a system call for the answer to a seccomp notification. A failure here sets `errno`.
class Caller {
 public:
  explicit Caller(uint32_t pid);

  [[nodiscard]] bool read(uint64_t address, void* to, size_t size) const;
  [[nodiscard]] std::optional<std::string> read_path(uint64_t address) const;
  /// Its descriptor `number`, or its current folder for AT_FDCWD, opened with O_PATH.
  [[nodiscard]] Fd open(int number) const;
  /// What it would find at `path` from there.
  [[nodiscard]] Fd open(int number, std::string path, int flags) const;

 private:
  std::string process_;  ///< Its folder in /proc, with a slash.
  Fd memory_;
};

/// Whether an open file is one of `folders` or lies below one.
bool lies_under(int file, const std::vector<std::string>& folders);

}  // namespace smith::jail
