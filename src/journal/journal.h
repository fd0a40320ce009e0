#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "base/fd.h"
#include "base/files.h"
#include "protocol/event.h"

namespace smith::journal {

inline constexpr int kFormatVersion = 1;
/// Code that calls tools in a loop must not be able to fill the user's disk.
inline constexpr uint64_t kMaxBytes = 1'000'000'000;

/// In a run's folder.
inline constexpr const char* kFileName = "journal.jsonl";

/// ISO 8601, in UTC, to the millisecond.
std::string timestamp(std::chrono::system_clock::time_point time = std::chrono::system_clock::now());

/// Adds a signature to a line, just before it is written.
using LineSigner = std::function<void(Json& line)>;

/// Appends events to a file, a line of JSON for each: see docs/runs.md. A line is with the kernel when `append`
/// returns, so it outlives a killed process. It holds a lock on the file, which ends with it or with its process. One
/// thread uses it.
class Writer {
 public:
  /// A file that holds a whole line is an input error: it is another run's.
  static Result<Writer> create(const fs::path& path, uint64_t max_bytes = kMaxBytes);
  /// Goes on with a journal, or begins it. A torn last line is cut off as the next is written. One that another
  /// writer holds is an input error.
  static Result<Writer> open(const fs::path& path, uint64_t max_bytes = kMaxBytes);

  /// After one failure every call fails, so only the last line can be torn and no event is missing in the middle.
  /// `clock` is the time that the run has spent of its budget.
  Result<> append(const Event& event, const std::string& time, double clock = 0, const LineSigner& sign = {});

 private:
  Writer(fs::path path, Fd file, uint64_t max_bytes)
      : path_(std::move(path)), file_(std::move(file)), max_bytes_(max_bytes) {}
  Result<> write(std::string_view line);

  fs::path path_;
  Fd file_;
  uint64_t max_bytes_;
  uint64_t size_ = 0;  ///< Of its whole lines.
  bool torn_ = false;
  std::optional<Error> failure_;
};

/// Whether a living process is writing it.
bool has_writer(const fs::path& path);

}  // namespace smith::journal
