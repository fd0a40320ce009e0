#pragma once

#include "agent/loop/step.h"

namespace smith::agent {

/// If the conversation nears the model's window, blanks its old outputs. If too much would be left, it has the model
/// summarise the old steps instead. `wanted_output` is the cap of the request that is to follow. Gives whether it made
/// a request, after which the model and the budget may have changed. An `Error` is the journal's or the deadline's.
Result<bool> make_room(const SessionState& state, const Seams& seams, const ModelInfo& model, int64_t wanted_output,
                       const Deadline& deadline);

/// Makes one request for a summary, which then replaces all but the latest steps. It needs no full window, so a user
/// can ask for it between steps. Gives false, and asks nothing, if there are no old steps or if the budget or the
/// window has no room for the request. After a failure that may pass, it waits as the server asks, and can be called
/// again.
Result<bool> summarise_history(const SessionState& state, const Seams& seams, const Deadline& deadline);

/// For a user who asks: has the model summarise all of its steps, or gives the reason why it did not.
Result<std::optional<Stop>> summarise_all(const SessionState& state, const Seams& seams, const Deadline& deadline);

/// Has a history of native calls rewritten as text, if `model` takes no tools.
Result<> suit_actions_to(const ModelInfo& model, const SessionState& state, EventSink& events);

}  // namespace smith::agent
