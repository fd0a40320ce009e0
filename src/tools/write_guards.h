#pragma once

#include <string_view>
#include <unordered_set>

#include "base/result.h"

/// Checks that keep what a tool gave from damaging a file when it is written back.
namespace smith::tools {

/// Fails if `content`, which is to replace the text `old`, was made from a tool's result as it is shown: with line
/// numbers, an exit code or a mark where text was left out. A kind of mark that `old` has too is the file's own.
Result<> refuse_display_marks(std::string_view old, std::string_view content);

/// The lines that tools gave as Latin-1 for want of an encoding. Stored as UTF-8, they would have other bytes, and most
/// likely the wrong letters.
class Latin1Lines {
 public:
  /// Notes the lines of `bytes` that are not UTF-8.
  void add(std::string_view bytes);
  /// Fails if a file's new bytes have such a line in UTF-8, and its old ones do not.
  [[nodiscard]] Result<> refuse_as_utf8(std::string_view before, std::string_view after) const;

 private:
  std::unordered_set<size_t> hashes_;
};

}  // namespace smith::tools
