#pragma once

#include "checks/reproduction.h"
#include "protocol/outcome.h"

namespace smith::checks {

/// What the check says of one patch. It is verified if it is neither rejected nor has a reason for review.
struct Verification {
  CheckResult result;                         ///< With the whole patch.
  std::optional<CheckResult> with_old_tests;  ///< With the tests put back as they were, if the patch changes them.
  std::vector<std::string> changed_tests;     ///< Through `encode_path`.
  bool is_rejected = false;                   ///< It fails in a way that more work can mend.
  std::vector<ReviewReason> review;
  std::optional<Reproduction> reproduction;
};

struct VerificationRules {
  bool allows_test_changes = false;
  /// There is a reason to doubt a single pass, so a pass must be repeated.
  bool repeats_pass = false;
  /// This very patch was rejected before. It runs once more, if it has failed only once.
  bool is_resubmitted = false;
};

/// Judges a patch that changes something, after the runner has its baseline.
Result<Verification> verify(CheckRunner& runner, const PatchedFiles& files, const VerificationRules& rules,
                            const Deadline& deadline);

}  // namespace smith::checks
