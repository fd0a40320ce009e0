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

/// The journal's name in a run's folder.
inline constexpr const char* kFileName = "journal.jsonl";

/// ISO 8601, in UTC, to the millisecond.
std::string timestamp(std::chrono::system_clock::time_point time = std::chrono::system_clock::now());

/// Adds a signature to a line, just before it is written.
using LineSigner = std::function<void(Json& line)>;

/// An event's line, without the newline.
std::string line_of(const Event& event, const std::string& time, double clock, const LineSigner& sign = {});

/// Appends events to a file, one line of JSON for each: see docs/reference/formats.md. When `append` returns, the
/// kernel has the line, so it survives if the process is killed. The writer locks the file until it is destroyed or its
/// process ends. It is not thread-safe.
class Writer {
 public:
  /// Starts a new journal. If the file already holds a whole line, it belongs to another run, which is an input error.
  static Result<Writer> create(const fs::path& path, uint64_t max_bytes = kMaxBytes);
  /// Opens a journal to append to it, or starts one. An incomplete last line is removed when the next is written. A
  /// journal that another writer has locked is an input error.
  static Result<Writer> open(const fs::path& path, uint64_t max_bytes = kMaxBytes);

  /// After one failure every call fails, so only the last line can be torn and no event is missing in the middle.
  /// `clock` is the time that the run has spent of its budget.
  Result<> append(const Event& event, const std::string& time, double clock = 0, const LineSigner& sign = {});

 private:
  Writer(fs::path path, Fd file, uint64_t max_bytes)
      : path_(std::move(path)), file_(std::move(file)), max_bytes_(max_bytes) {}
  Result<> write(std::string line);

  fs::path path_;
  Fd file_;
  uint64_t max_bytes_;
  uint64_t size_ = 0;  ///< The size of the file's complete lines.
  bool torn_ = false;
  bool lacks_newline_ = false;  ///< The last line is whole, but for its newline.
  std::optional<Error> failure_;
};

/// Whether a living process is writing it.
bool has_writer(const fs::path& path);

}  // namespace smith::journal
