// How a conversation asks for what its check needs, and the sandbox keeps from it.

#include "session/session.h"

namespace smith::session {

Result<> Session::ask_about_walls() {
  for (const Wall& wall : environment_->prepared().walls()) {
    if (told_warnings_.contains(wall.text)) continue;
    const bool is_allowed = wall.request && SMITH_TRY(approvals_.ask(*wall.request, deadline_));
    needs_new_environment_ = needs_new_environment_ || is_allowed;
    if (is_allowed) told_warnings_.insert(wall.text);
    if (!is_allowed) warn_once(wall.text);
  }
  return {};
}

Result<> Session::replace_environment() {
  needs_new_environment_ = false;
  recorder_.stop_clock();
  deadline_ = until_;
  is_ready_ = false;
  options_.resume = true;
  interpreter_.reset();
  environment_.reset();
  const Result<std::optional<Outcome>> ended = resume();
  recorder_.stop_clock();
  deadline_ = renewed_deadline();
  if (!ended) return fail(ended.error());
  if (*ended) return fail(Cause::system, "{}", (*ended)->error.value_or(""));
  return {};
}

}  // namespace smith::session
