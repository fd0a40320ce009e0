#pragma once

#include <optional>
#include <string>

#include "protocol/event.h"

namespace smith::conversation {

/// Something to show besides the model's steps. Its text is not yet safe for a terminal.
struct Notice {
  enum class Kind { text, error, diff, progress };  // Progress is a line of a set-up or a check.
  Kind kind = Kind::text;
  std::string text;
};

/// The words for a warning, or for what came of the user's command or edit. Nothing for any other event.
std::optional<Notice> notice_of(const Event& event);

}  // namespace smith::conversation
