#pragma once

#include <span>

#include "agent/state/session_state.h"
#include "protocol/image_store.h"
#include "protocol/model.h"
#include "protocol/verifier.h"
#include "sandbox/interpreter.h"

namespace smith::agent {

/// All that the loop touches. It does no I/O of its own.
struct Seams {
  Model& model;
  Interpreter& interpreter;
  Verifier& verifier;
  /// Applies each event to the state before it returns. That is the only way in which the loop changes the state.
  EventSink& events;
  ImageStore& images;
  /// Ways to begin a reply. A model that takes a prefill gets each in turn.
  std::span<const std::string> prefills;
};

/// Makes one step: it asks the model, runs its code, has the verifier look for an answer, and tells the model what
/// happened. If the state has a reply whose step has not finished, it runs that code and asks for nothing.
///
/// Gives the turn's outcome if the turn is over. No request is sent that could pass one of the state's limits.
/// `deadline` is the ceiling on time (see `working_time`) and the user's interruption.
std::optional<Outcome> make_step(const SessionState& state, const Seams& seams, const Deadline& deadline);

/// The outcome of a turn that `error` ended, outside a request to the model.
Outcome outcome_of(const Error& error, const Limits& limits, const Deadline& deadline);

}  // namespace smith::agent
