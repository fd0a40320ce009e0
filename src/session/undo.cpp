// How a session takes back a turn.

#include "session/session.h"

namespace smith::session {

Result<> Session::perform(const operation::Undo& /*undo*/) { return fail(Cause::input, "this is not built yet"); }

}  // namespace smith::session
