#include "session/approvals/approvals.h"

#include <algorithm>
#include <utility>

namespace smith::session {

Result<std::vector<std::string>> Approvals::granted(ApprovalRequest::Kind kind) const {
  return project_.allowed(kind, recorder_.trusts_grants() ? recorder_.state().grants : std::vector<ApprovalRequest>());
}

Result<bool> Approvals::ask(const ApprovalRequest& request, const Deadline& deadline) {
  if (request.is_grant()) {
    const std::vector<std::string> subjects = SMITH_TRY(granted(request.kind));
    if (std::ranges::count(subjects, request.subject) > 0) return true;
  }
  if (!clock_) return false;
  clock_->pause();
  const Result<Decision> decision = wait_for_answer(request, deadline);
  clock_->resume();
  if (!decision) return fail(decision.error());
  if (*decision == Decision::always) {
    if (const Result<> kept = project_.keep(request, deadline); !kept)
      SMITH_TRY(recorder_.record(event::Warning{"It is allowed in this run only: " + kept.error().message}));
  }
  return *decision != Decision::no;
}

Result<Decision> Approvals::wait_for_answer(const ApprovalRequest& request, const Deadline& deadline) {
  const event::ApprovalAsked asked{recorder_.state().questions + 1, request, request.is_grant() && project_.can_keep()};
  const Cancellation answered;
  {
    const std::scoped_lock lock(mutex_);
    open_ = OpenQuestion{asked.id, answered};
  }
  // A time limit that goes by another clock than ours must not hurry the user.
  Deadline until;
  for (const Cancellation& each : deadline.cancellations()) until = until.or_when(each);
  Result<> waited = recorder_.record(asked);
  if (waited) waited = until.wait(answered.fd(), POLLIN);

  Decision decision = Decision::no;
  {
    const std::scoped_lock lock(mutex_);
    if (waited) decision = open_->decision;
    open_.reset();
  }
  if (decision == Decision::always && !asked.offers_always) decision = Decision::once;
  SMITH_TRY(recorder_.record(event::ApprovalAnswered{asked.id, request, decision}));
  SMITH_TRY(waited);
  return decision;
}

void Approvals::answer(const operation::AnswerApproval& answer) {
  const std::scoped_lock lock(mutex_);
  if (!open_ || open_->id != answer.id || open_->answered.requested()) return;
  open_->decision = answer.decision;
  open_->answered.request();
}

}  // namespace smith::session
