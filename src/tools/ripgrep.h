#pragma once

#include <string>
#include <vector>

#include "base/deadline.h"
#include "tools/path_map.h"

namespace smith::tools {

/// A search stops past this many results, so that its time and memory are bounded.
inline constexpr size_t kMaxFound = 20'000;

using Words = std::vector<std::string>;

struct Hit {
  std::string path;  ///< Relative to the repository, or absolute.
  size_t line = 0;
  std::string text;
  bool is_utf8 = true;  ///< Whether the line was, as it is stored.
};

template <class T>
struct Found {
  std::vector<T> items;
  bool is_whole = true;  ///< If not, there are more, and long lines are cut short.
};

/// Runs ripgrep in the repository, over hidden files too, but not over ignored ones, installed packages or git's own.
/// An error message of ripgrep's, such as one about a pattern, is an input error. The results are in no order.
Result<Found<Hit>> grep_lines(const PathMap& paths, Words options, const Words& operands, const Deadline& deadline);
/// The same, for options that make it list files.
Result<Found<std::string>> grep_files(const PathMap& paths, const Words& options, const Words& operands,
                                      const Deadline& deadline);

/// Orders paths as `rg --sort=path` does, component by component.
bool is_walked_before(std::string_view left, std::string_view right);

}  // namespace smith::tools
