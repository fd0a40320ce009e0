#pragma once

#include <span>

#include "protocol/event.h"
#include "protocol/interpreter.h"
#include "protocol/model.h"
#include "protocol/outcome.h"
#include "protocol/problem.h"
#include "protocol/verifier.h"

namespace smith::agent {

/// All that the loop touches. It does no I/O of its own.
struct Seams {
  Model& model;
  Interpreter& interpreter;
  Verifier& verifier;
  EventSink& events;
};

/// Works on a problem until an answer is accepted or something stops it. No request is sent that could pass one of
/// `limits`. `deadline` is the ceiling on time (see `working_time`) and the user's interruption.
///
/// With `past`, the events of a run so far, it goes on from there, and asks for no reply that they hold. The caller has
/// brought the interpreter and the verifier to the end of the last finished step. `past` ends with a `RunResumed`.
Outcome solve(const Problem& problem, const Limits& limits, const Seams& seams, const Deadline& deadline,
              std::span<const Event> past = {});

/// The outcome of a run that `error` ended, outside a request to the model.
Outcome outcome_of(const Error& error, const Limits& limits, const Deadline& deadline);

}  // namespace smith::agent
