// What a user can change between turns.

#include "session/session.h"

namespace smith::session {

Result<> Session::prepare() { return {}; }

Result<> Session::perform(const operation::Compact& /*operation*/) {
  return fail(Cause::input, "this is not built yet");
}

Result<> Session::perform(const operation::SetPlanMode& /*operation*/) {
  return fail(Cause::input, "this is not built yet");
}

Result<> Session::perform(const operation::SetCheck& /*operation*/) {
  return fail(Cause::input, "this is not built yet");
}

Result<> Session::perform(const operation::SetModel& /*operation*/) {
  return fail(Cause::input, "this is not built yet");
}

}  // namespace smith::session
