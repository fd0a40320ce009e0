#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace smith::chat {

/// What a reader takes for one character, such as a letter with its accents.
struct Grapheme {
  std::string_view bytes;
  size_t columns = 0;  ///< Of its `visible` form.
};

/// `text` must be valid UTF-8. The result points into it.
std::vector<Grapheme> graphemes_of(std::string_view text);

size_t width_of(std::string_view text);

/// Text that a terminal can only display: ESC becomes ^[, a direction override <U+202E>, and a tab four spaces.
std::string visible(std::string_view bytes);

enum class Breaks { between_words, anywhere };

/// The index at which each row begins, where a row has `columns` columns. There is always one row. A space at which a
/// row breaks stays at the end of that row, and may make it one column wider.
std::vector<size_t> row_starts(std::span<const Grapheme> graphemes, size_t columns, Breaks breaks);

}  // namespace smith::chat
