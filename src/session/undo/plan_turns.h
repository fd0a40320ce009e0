#pragma once

#include <optional>

#include "session/environment.h"

namespace smith::session {

/// While a run's steps are run again: drops the files that each turn in plan mode writes, as was done at its end.
class PlanTurns {
 public:
  /// Both must outlive it.
  PlanTurns(const agent::SessionState& state, Environment& environment) : state_(state), environment_(environment) {}

  /// Call it before each piece of code, and at the end with null. Gives the turn that `next` begins, if it begins one.
  Result<const agent::Turn*> leave_for(const agent::CodeRun* next, const Deadline& deadline);
  /// Call it after that, once the workspace is as the code first found it.
  void enter(const Deadline& deadline);

 private:
  const agent::SessionState& state_;
  Environment& environment_;
  const agent::Turn* turn_ = nullptr;
  std::optional<Checkpoints::Id> start_;
};

}  // namespace smith::session
