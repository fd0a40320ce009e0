#pragma once

#include "base/files.h"
#include "protocol/approval.h"

namespace smith::session {

/// What the user has allowed for good in one project. It is kept in approvals.json, beside their config.toml.
class ProjectGrants {
 public:
  /// `project` is the top of its tree. If it is empty, nothing is kept.
  explicit ProjectGrants(fs::path project);

  /// False too if the user's settings lie in the project, where a clone or a patch could write them.
  [[nodiscard]] bool can_keep() const { return !project_.empty(); }
  /// The subjects that are allowed for good, or by the grants `of_run`. A damaged file is an input error.
  [[nodiscard]] Result<std::vector<std::string>> allowed(ApprovalRequest::Kind kind,
                                                         const std::vector<ApprovalRequest>& of_run) const;
  Result<> keep(const ApprovalRequest& request, const Deadline& deadline) const;

 private:
  fs::path project_;
};

}  // namespace smith::session
