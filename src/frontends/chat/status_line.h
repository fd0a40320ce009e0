#pragma once

#include <optional>
#include <string>

#include "agent/state/session_state.h"
#include "frontends/chat/text/line.h"

namespace smith::chat {

struct Status {
  std::string model;
  bool is_open = false;  ///< Until then, only the model is known.
  std::string download;  ///< How far one has come, while it lasts.
  int64_t context_tokens = 0;
  std::optional<int64_t> context_window;
  int64_t spent_tokens = 0;
  double spent_usd = 0;
  CheckState check = CheckState::none;
  bool is_planning = false;

  void update(const agent::SessionState& state);
};

/// On a narrow screen the words get shorter, and then the model's name.
Line status_line(const Status& status, size_t columns);

}  // namespace smith::chat
