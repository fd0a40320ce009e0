#pragma once

#include "checks/reproduction.h"
#include "protocol/outcome.h"

namespace smith::checks {

/// The outcome of checking one patch. The patch is verified if it is not rejected and has no reason for review.
struct Verification {
  CheckResult result;                         ///< The check's result with the whole patch.
  std::optional<CheckResult> with_old_tests;  ///< The result with the original tests, if the patch changes them.
  std::vector<std::string> changed_tests;     ///< Encoded by `encode_path`.
  bool is_rejected = false;                   ///< The patch fails in a way that the model can fix.
  std::vector<ReviewReason> review;
  std::optional<Reproduction> reproduction;
};

struct VerificationRules {
  bool allows_test_changes = false;
  /// Whether a pass must be repeated, because there is a reason to doubt a single one.
  bool repeats_pass = false;
  /// This same patch was rejected before. If it has failed only once, it is run once more.
  bool is_resubmitted = false;
};

/// Splits a patch into code and tests, as the check of `runner` tells them apart.
PatchParts split_for(const CheckRunner& runner, const PatchedFiles& files);

/// Judges a patch that is not empty. The runner must already have its baseline.
Result<Verification> verify(CheckRunner& runner, const PatchedFiles& files, const VerificationRules& rules,
                            const Deadline& deadline);

}  // namespace smith::checks
