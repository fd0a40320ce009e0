#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/fd.h"
#include "base/files.h"
#include "contract/event.h"

namespace smith::journal {

inline constexpr int kFormatVersion = 1;
/// Code that calls tools in a loop must not be able to fill the user's disk.
inline constexpr uint64_t kMaxBytes = 1'000'000'000;

/// ISO 8601, in UTC, to the millisecond.
std::string timestamp(std::chrono::system_clock::time_point time = std::chrono::system_clock::now());

/// Appends events to a file, a line of JSON for each: see docs/runs.md. A line is with the kernel when `append`
/// returns, so it outlives a killed process. One thread uses it.
class Writer {
 public:
  /// A file that exists is an input error: it is another run's.
  static Result<Writer> create(const fs::path& path, uint64_t max_bytes = kMaxBytes);

  /// After one failure every call fails, so only the last line can be torn and no event is missing in the middle.
  Result<> append(const Event& event, const std::string& time);

 private:
  Writer(fs::path path, Fd file, uint64_t room) : path_(std::move(path)), file_(std::move(file)), room_(room) {}

  fs::path path_;
  Fd file_;
  uint64_t room_;
  std::optional<Error> failure_;
};

}  // namespace smith::journal
