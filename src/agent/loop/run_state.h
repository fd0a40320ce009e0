#pragma once

#include <optional>
#include <string>

#include "agent/context/context_window.h"
#include "agent/context/conversation.h"
#include "agent/formats/reply.h"
#include "agent/loop/budget.h"
#include "agent/loop/seen.h"
#include "agent/tactics/pacing.h"
#include "agent/tactics/strategy.h"

namespace smith::agent {

/// All that a run has come to know, and each way in which that changes. A resumed run gets back to where it was through
/// the same calls as it first did, so none of them records anything or touches a seam.
struct RunState {
  const Problem& problem;
  const Limits& limits;
  Budget budget{limits};
  Conversation conversation{problem};
  Strategy strategy{problem.fresh_attempts};
  ContextWindow window;
  Pacing pacing;
  std::optional<Verdict> best;
  int64_t step = 1;
  int replies_without_code = 0;  ///< In a row.

  /// Charges a request. Gives its usage, with its cost where that is known.
  Usage charge(const ModelInfo& model, const Usage& reported);
  /// Takes the action out of a reply. `ran_away` is for one that we ended.
  Action read(const Reply& reply, const Usage& usage, bool ran_away);
  /// Keeps the best answer, and tells the strategy how the step went.
  void weigh(const Action& action, const Seen& seen);
  /// Adds the step to the conversation. Gives the run's outcome, if the step ends it.
  std::optional<Outcome> close_step(const Action& action, const Seen& seen, const std::string& observation);
  void forget_attempt();

  /// Whether the server is asked to end the reply at its closing fence.
  [[nodiscard]] bool stops_at_fence() const;
  [[nodiscard]] std::string best_answer() const { return best ? best->answer : ""; }
  [[nodiscard]] Outcome unsolved(const Stop& stop) const { return {stop.reason, false, best_answer(), stop.message}; }
};

/// Stands for a reply that the server refused: it has no code, and tells the model why.
Action correction(const std::string& refusal);

}  // namespace smith::agent
