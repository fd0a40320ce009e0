#pragma once

#include "session/attempts/ranking.h"
#include "tasks/function/assert_runner.h"

namespace smith::functions {

/// Runs each candidate on further inputs, which are made from the task's visible tests alone, and ranks first the
/// largest group that gives the same values for all of them. Right answers agree, and wrong ones are wrong in many
/// ways.
Result<session::Ranking> rank_by_agreement(const FunctionSpec& task, std::span<const session::Candidate> candidates,
                                           AssertRunner& runner, const Deadline& deadline);

}  // namespace smith::functions
