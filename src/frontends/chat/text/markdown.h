#pragma once

#include <string_view>

#include "frontends/chat/text/line.h"

namespace smith::chat {

/// Markdown with GitHub's tables and task lists, as rows of at most `columns` columns. HTML stays text, a line break
/// stays one, and so do underscores: in a talk about code, `__init__` is more often a name than an emphasis.
Lines markdown_lines(std::string_view markdown, size_t columns);

}  // namespace smith::chat
