#pragma once

#include "agent/loop/step.h"

namespace smith::agent {

/// On a server that the user runs, a step of a task with one short answer may draw several replies, since steps would
/// otherwise run out long before tokens do. This has the verifier judge the reply that has just come, if the step may
/// draw another, and records its rejection if it fails. The step's last reply is run as usual.
Result<> screen_sample(const SessionState& state, const Seams& seams, const Deadline& deadline);

}  // namespace smith::agent
