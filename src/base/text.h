#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace smith {

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// Removes ASCII white space from both ends. `trim_end` removes it only from the end.
std::string_view trim(std::string_view text);
std::string_view trim_end(std::string_view text);

/// The pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The lines, without their LF or CRLF. A last line ending starts no further line.
std::vector<std::string_view> split_lines(std::string_view text);

std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view old_part, std::string_view new_part);
std::string to_lower(std::string_view text);

/// Replaces each byte that is not part of a UTF-8 character with U+FFFD.
std::string valid_utf8(std::string_view bytes);

/// At most `max_bytes` from the start, or from the end, cut between characters.
std::string_view first_bytes(std::string_view text, size_t max_bytes);
std::string_view last_bytes(std::string_view text, size_t max_bytes);

/// Makes text safe to write to a terminal: valid UTF-8 without escape sequences, direction overrides, or control
/// characters other than newline and tab. It is safe on pieces of a stream too. An escape sequence that is split
/// between two pieces leaves only harmless letters.
std::string printable(std::string_view bytes);

/// The number of characters in UTF-8 text.
size_t columns_of(std::string_view text);

/// `text` as one word of a POSIX shell, in quotes only where it needs them.
std::string as_shell_word(std::string_view text);

/// `with_commas` gives "1,234,567", and `format_bytes` gives "724 MB".
std::string with_commas(int64_t number);
std::string format_bytes(uint64_t bytes);
/// "1 step", "1,200 steps".
std::string counted(int64_t number, std::string_view noun);

}  // namespace smith
