#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "protocol/outcome.h"
#include "schema/json.h"

namespace smith::session {

/// The answer of one attempt. The candidates of a ranking are all solved, or else they all need review.
struct Candidate {
  int64_t attempt = 0;  ///< From 1.
  Outcome outcome;      ///< Its solution has the exact bytes.
  bool is_patch = false;
  Json details;  ///< See `TaskEnvironment::details`.
};

struct Ranking {
  /// The positions of the candidates that come first: one, or one from each of the groups that tie. It is never empty.
  /// The first wins if nothing breaks the tie.
  std::vector<size_t> best;
  /// Why those come first, as a clause for the user: "3 of the 5 answers agree on it".
  std::string reason;
  /// Empty, or a few words for each candidate on how it did: "the same answer as attempt 2".
  std::vector<std::string> notes;
};

/// Candidates with equal `keys` form a group. The largest groups come first, each by its earliest candidate.
Ranking rank_by_votes(std::span<const Candidate> candidates, std::span<const std::string> keys);
/// The same for answers that are equal but for case, white space and a full stop at the end.
Ranking rank_by_votes(std::span<const Candidate> candidates);

}  // namespace smith::session
