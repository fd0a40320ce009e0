#pragma once

#include <string>
#include <string_view>

namespace smith::report {

/// Returns valid UTF-8 in which invisible characters, direction overrides and control characters are written out, as in
/// "⟨U+202E⟩". Newlines and tabs stay.
std::string visible(std::string_view bytes);

/// The same on one line: newlines and tabs become spaces.
std::string visible_line(std::string_view bytes);

/// Like `visible`, and escaped for an element's content or a quoted attribute.
std::string html_text(std::string_view bytes);

/// Like `visible_line`, and escaped for a paragraph, a heading or a table's cell. No part becomes markup or a link.
std::string markdown_text(std::string_view bytes);

/// A relative address for a file's path. It never has a scheme or a host.
std::string file_address(std::string_view path);

}  // namespace smith::report
