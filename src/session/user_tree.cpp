// How a session's work reaches the user's tree.

#include "session/session.h"

namespace smith::session {

Result<> Session::perform(const operation::Apply& /*operation*/) { return fail(Cause::input, "this is not built yet"); }

Result<> Session::perform(const operation::Commit& /*operation*/) {
  return fail(Cause::input, "this is not built yet");
}

}  // namespace smith::session
