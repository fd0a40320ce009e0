#pragma once

#include <string>
#include <string_view>

namespace smith {

/// What a file says of its own encoding.
struct DeclaredEncoding {
  std::string name;       ///< As `iconv_name` gives it. Empty if the file declares none.
  std::string_view mark;  ///< The byte order mark that the file starts with, if it has one.
};

/// Reads a byte order mark, and nothing else.
DeclaredEncoding marked_encoding(std::string_view bytes);

/// Reads a byte order mark, an XML declaration, or a coding line as Python, Ruby and Emacs have it. Nothing is guessed
/// from the rest of the file.
DeclaredEncoding declared_encoding(std::string_view bytes);

/// iconv's name for an encoding as Python or Emacs spells it: "LATIN1" for "latin_1". Empty if it cannot be a name.
std::string iconv_name(std::string_view name);

}  // namespace smith
