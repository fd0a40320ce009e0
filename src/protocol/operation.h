#pragma once

#include <string>
#include <variant>

namespace smith {

/// What a user can do to a session.
namespace operation {

/// Begins a turn with these words. If a turn is running, the message waits until that has ended.
struct SendMessage {
  std::string text;
};

/// Ends the turn that is running, and cuts short its request, code or check. Between turns it does nothing.
struct Interrupt {};

}  // namespace operation

using Operation = std::variant<operation::SendMessage, operation::Interrupt>;

}  // namespace smith
