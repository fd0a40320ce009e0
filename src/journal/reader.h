#pragma once

#include <string>
#include <vector>

#include "journal/journal.h"

namespace smith::journal {

/// A line of a journal.
struct Entry {
  Event event;
  std::string time;  ///< See `timestamp`.
  /// The seconds of the time budget spent so far. It never decreases, and does not advance while the run is stopped.
  double clock = 0;
};

using LineReader = std::function<void(const Json& line)>;

/// Reads a journal's events in order. The first is a `RunStarted`, unless the writer was killed before it and there are
/// none. An incomplete last line is left out, as are unknown event types and fields. A file that is missing, over
/// `max_bytes` or of a newer version is an input error, and so is a bad line, which the error names. A run has ended if
/// it has a `RunFinished` with no `RunResumed` after it. Otherwise, `has_writer` tells whether it is alive. `on_line`
/// sees each line as it was written, including those of unknown types.
Result<std::vector<Entry>> read(const fs::path& path, uint64_t max_bytes = kMaxBytes, const LineReader& on_line = {});

/// The events that can still be read from a journal that `read` refuses. Any event may be missing.
std::vector<Entry> salvage(const fs::path& path);

}  // namespace smith::journal
