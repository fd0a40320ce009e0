#pragma once

#include <string>
#include <vector>

#include "base/deadline.h"
#include "tools/path_map.h"

namespace smith::tools {

/// A search stops at this many results, so that its time and memory are bounded.
inline constexpr size_t kMaxFound = 5000;

struct Hit {
  std::string path;  ///< Relative to the repository, or absolute.
  size_t line = 0;
  std::string text;
};

/// Runs ripgrep in the repository, over hidden files too, but not over ignored ones, installed packages or git's own.
/// An error message of ripgrep's, such as one about a pattern, is an input error.
Result<std::vector<Hit>> grep_lines(const PathMap& paths, std::vector<std::string> arguments, const Deadline& deadline);
/// The same, for arguments that make it list files.
Result<std::vector<std::string>> grep_files(const PathMap& paths, std::vector<std::string> arguments,
                                            const Deadline& deadline);

/// Puts source before tests, and tests before prose, and otherwise keeps the order.
void rank_hits(std::vector<Hit>& hits);

/// `/testbed/path:N text` for the first hits, then where the rest are, and `advice` on how to see them.
std::string show_hits(const PathMap& paths, const std::vector<Hit>& hits, std::string_view advice);

}  // namespace smith::tools
