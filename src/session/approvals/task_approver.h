#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "session/task.h"

namespace smith::session {

/// What a task's tools ask. While steps are only being run again there is no user, and it allows just what the user
/// has allowed before.
class TaskApprover : public Approver {
 public:
  /// There is no user for as long as it lasts.
  class Unattended {
   public:
    explicit Unattended(TaskApprover& approver) : approver_(approver), user_(std::exchange(approver.user, nullptr)) {}
    Unattended(const Unattended&) = delete;
    Unattended& operator=(const Unattended&) = delete;
    ~Unattended() { approver_.user = user_; }

   private:
    TaskApprover& approver_;
    Approver* user_;
  };

  Approver* user = nullptr;
  GrantList granted;

  Result<bool> ask(const ApprovalRequest& request, const Deadline& deadline) override {
    if (user != nullptr) return user->ask(request, deadline);
    if (!granted || !request.is_grant()) return false;
    const std::vector<std::string> subjects = SMITH_TRY(granted(request.kind));
    return std::ranges::count(subjects, request.subject) > 0;
  }
};

}  // namespace smith::session
