#pragma once

#include <map>
#include <optional>
#include <set>

#include "tools/ripgrep.h"

namespace smith::tools {

/// The files to look at.
struct Scope {
  std::string path = ".";  ///< A file or a folder: relative to the repository, or absolute.
  std::string glob;        ///< As ripgrep takes it. Empty for every file.

  auto operator<=>(const Scope&) const = default;
};

struct Matches : Found<Hit> {
  std::set<std::string> converted;   ///< The files that were searched in an encoding other than UTF-8.
  std::set<std::string> undeclared;  ///< The files that are not UTF-8, and whose encoding is not known.
};

/// Searches as ripgrep does, and also what it would miss: tracked files that an ignore rule matches, and text in other
/// encodings. Results are ordered by path.
class Searcher {
 public:
  explicit Searcher(PathMap paths) : paths_(std::move(paths)) {}

  [[nodiscard]] const PathMap& paths() const { return paths_; }

  /// `options` are ripgrep's, with the pattern. `encoding` is for files that declare none and are not UTF-8.
  Result<Matches> lines(const Words& options, const Scope& scope, const std::string& encoding,
                        const Deadline& deadline);
  /// `options` must make ripgrep list files.
  Result<Found<std::string>> files(Words options, const Scope& scope, const Deadline& deadline);

  /// Finding those files takes as long as a search, so they are remembered. Call this when files may have changed.
  void forget();

 private:
  /// What a scope holds besides the UTF-8 that ripgrep would search.
  struct Unusual {
    std::optional<Words> ignored;  ///< Tracked, although an ignore rule matches.
    std::optional<Words> encoded;  ///< Text that is not plain UTF-8.
    Words binary;                  ///< With NUL bytes. They may be UTF-16 with no byte order mark.
  };

  Result<Words> operands_of(const Scope& scope, const Deadline& deadline);
  Result<> find_encoded(const Scope& scope, const Deadline& deadline);

  PathMap paths_;
  std::map<Scope, Unusual> known_;
};

}  // namespace smith::tools
