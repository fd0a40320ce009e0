#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "agent/state/session_state.h"

/// Divides one budget among attempts. Each keeps to its share as any run keeps to its limits, and the shares never add
/// up to more than the budget. So attempts that run side by side need not consult each other.
namespace smith::session {

/// Steps, input tokens, output tokens and dollars.
using Amounts = std::array<double, 4>;

Amounts spent_by(const agent::SessionState& run);
/// The least that an attempt must be given for it to get any further.
Amounts needed_by(const agent::SessionState& run);
/// What to keep from the attempts, for the request that breaks a tie.
Amounts tie_break_reserve(const Limits& budget);

struct Claim {
  Amounts spent{};
  std::optional<Amounts> needed;  ///< Nothing if it will not go on.
};

/// New limits for those of `claims` that can go on, which include what they have spent. They are as equal as that
/// allows. If there is too little for all, the last claims get nothing. Their seconds are left at 0.
std::vector<std::optional<Limits>> divide_budget(const Limits& budget, std::span<const Claim> claims,
                                                 const Amounts& reserve = {});

}  // namespace smith::session
