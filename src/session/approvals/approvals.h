#pragma once

#include <mutex>
#include <optional>

#include "protocol/operation.h"
#include "session/approvals/project_grants.h"
#include "session/recorder.h"

namespace smith::session {

/// A session's questions to its user. Each is an event, and its answer an operation.
class Approvals : public Approver {
 public:
  /// `clock` stands still while a question is open. Without one, there is nobody to ask.
  Approvals(Recorder& recorder, ProjectGrants project, std::optional<TaskClock> clock)
      : recorder_(recorder), project_(std::move(project)), clock_(std::move(clock)) {}

  Result<bool> ask(const ApprovalRequest& request, const Deadline& deadline) override;
  /// Any thread may call this.
  void answer(const operation::AnswerApproval& answer);

  /// The subjects that the user has allowed in this run, or for good in this project.
  [[nodiscard]] Result<std::vector<std::string>> granted(ApprovalRequest::Kind kind) const;

 private:
  struct OpenQuestion {
    int64_t id = 0;
    Cancellation answered;
    Decision decision = Decision::no;
  };

  Result<Decision> wait_for_answer(const ApprovalRequest& request, const Deadline& deadline);

  Recorder& recorder_;
  ProjectGrants project_;
  std::optional<TaskClock> clock_;
  std::mutex mutex_;
  std::optional<OpenQuestion> open_;
};

}  // namespace smith::session
