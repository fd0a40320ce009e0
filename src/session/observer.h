#pragma once

#include "agent/state/session_state.h"

namespace smith::session {

/// How a front end follows a session. The calls come on the session's own thread.
class Observer {
 public:
  virtual ~Observer() = default;

  /// Sees each new event before it is journalled, and may block. If it fails for an event that announces a request,
  /// code or a tool call, that is neither journalled nor done.
  virtual Result<> admit(const Event& /*event*/) { return {}; }
  /// Gets each new event, and the state with that event applied.
  virtual void on_event(const Event& event, const agent::SessionState& state) = 0;
  /// A piece of the reply that is arriving. It is only for show, since `ReplyReceived` has the whole.
  virtual void on_text(std::string_view /*text*/) {}
  /// The same for its reasoning, where the server sends that apart.
  virtual void on_reasoning(std::string_view /*text*/) {}
};

}  // namespace smith::session
