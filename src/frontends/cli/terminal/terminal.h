#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace smith::cli {

/// Whether `fd` is a terminal that takes colours and redrawn lines, and its user wants them.
bool is_styled_terminal(int fd);

/// Nothing where `fd` is no terminal, or one that does not say.
std::optional<size_t> terminal_columns(int fd);

/// Writes a line on standard error, with control characters made harmless.
void tell_on_stderr(std::string_view line);

}  // namespace smith::cli
