#pragma once

#include <string_view>

#include "frontends/chat/text/line.h"

namespace smith::chat {

/// The lines of Python code, with colours for its keywords, strings and comments.
Lines python_lines(std::string_view code);

}  // namespace smith::chat
