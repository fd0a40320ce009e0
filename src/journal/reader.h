#pragma once

#include <string>
#include <vector>

#include "journal/journal.h"

namespace smith::journal {

/// A line of a journal.
struct Entry {
  Event event;
  std::string time;  ///< See `timestamp`.
  double clock = 0;  ///< Seconds of the time budget spent by then. It never falls, and stands still between processes.
};

using LineReader = std::function<void(const Json& line)>;

/// A journal's events, in order. The first is a `RunStarted`; there are none if the writer was killed before that.
///
/// A last line with no newline is a killed or a living writer's, and is left out, as are unknown types and fields.
/// A file that is missing, over `max_bytes` or of a newer version is an input error, and so is a bad line, which it
/// names. A run has ended if it has a `RunFinished` with no `RunResumed` after it; if not, see `has_writer`.
/// `on_line` sees each line as it stands, those of unknown types too.
Result<std::vector<Entry>> read(const fs::path& path, uint64_t max_bytes = kMaxBytes, const LineReader& on_line = {});

/// The events of those lines that can still be read, of a journal that `read` refuses. Any may be missing.
std::vector<Entry> salvage(const fs::path& path);

}  // namespace smith::journal
