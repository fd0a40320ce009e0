#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

/// Text that is UTF-8 except perhaps for some stray bytes, and changes to it that leave every other byte alone.
namespace smith::tools {

/// Whether text has LF where its bytes have CRLF.
enum class LineEnds { folded, exact };

bool is_utf8(std::string_view bytes);

/// Bytes as the model reads and writes them. A byte that is not part of a UTF-8 character is read as Latin-1.
/// Where such stray bytes outnumber the other characters beyond ASCII, all is read as Latin-1.
std::string readable(std::string_view bytes, LineEnds ends = LineEnds::folded);

/// A part of some readable text, and what it is to read instead.
struct Change {
  size_t start = 0;
  size_t length = 0;
  std::string_view replacement;
};

/// `bytes` with the changes made to `readable(bytes, ends)`. They must be in order, and not overlap.
///
/// Each line and each character that stays keeps its bytes. A new line gets the ending of the one that it replaces.
/// Where all is read as Latin-1, new text is written so too, and a character that Latin-1 lacks is an input error.
Result<std::string> splice(std::string_view bytes, const std::vector<Change>& changes,
                           LineEnds ends = LineEnds::folded);

/// The lines, each with its ending.
std::vector<std::string_view> lines_with_ends(std::string_view text);

/// For each line of `after`, the index of the line of `before` that it equals or replaces. `before` must not be empty.
std::vector<size_t> pair_lines(const std::vector<std::string_view>& before, const std::vector<std::string_view>& after);

/// The size of what two UTF-8 texts have in common at their starts, or at their ends, in whole characters.
size_t common_prefix(std::string_view left, std::string_view right);
size_t common_suffix(std::string_view left, std::string_view right);

/// The first character of UTF-8 text. Empty if the text is.
std::string_view first_character_of(std::string_view text);

/// A line for a result: at most `max_bytes` of it, with a mark if it was cut.
std::string shorten(std::string_view line, size_t max_bytes);

}  // namespace smith::tools
