#pragma once

#include "session/attempts/ranking.h"
#include "tasks/repository/prepared_repo.h"

namespace smith::tasks {

/// Groups the patches whose code is the same, runs each patch's new tests on every group, and ranks the groups by:
///
/// 1. not needing review for a change to the tests;
/// 2. failing the fewest sets of new tests that fail on the old code too, and then the fewest others;
/// 3. removing no assertion;
/// 4. their size.
///
/// New tests are often wrong themselves, so failing them rules no patch out.
Result<session::Ranking> rank_patches(PreparedRepo& repo, std::span<const session::Candidate> candidates,
                                      const Deadline& deadline);

}  // namespace smith::tasks
