#pragma once

#include <optional>
#include <string_view>

#include "frontends/chat/text/line.h"

namespace smith::chat {

/// "Edited calc.py (+3 -1)", "Added logo.png (binary)". `kind` is as `report::kind_of_change` gives it, or "restored".
Line edit_title(std::string_view path, std::string_view kind, std::string_view hunks);

/// The lines of the hunks, numbered and coloured. With `max_lines`, so many at most, each cut to a few rows.
Lines hunk_lines(std::string_view hunks, size_t columns, std::optional<size_t> max_lines = {});

}  // namespace smith::chat
