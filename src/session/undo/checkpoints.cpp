#include "session/undo/checkpoints.h"

namespace smith::session {

Checkpoints::Id Checkpoints::keep_workspace(const Deadline& deadline) {
  std::vector<Id> others;
  for (const auto& [id, why_no_files] : kept_) others.push_back(id);
  const Id id = ++last_id_;
  const Result<> kept = task_.keep_checkpoint(id, others, deadline);
  kept_[id] = kept ? "" : kept.error().message;
  return id;
}

void Checkpoints::keep_fresh_workspace(const Deadline& deadline) { fresh_ = keep_workspace(deadline); }

Checkpoints::Id Checkpoints::keep(const Deadline& deadline) {
  const Id id = keep_workspace(deadline);
  // Variables are of no use without the files that they may name.
  if (scratch_.keep(id, deadline)) ignore(python_.keep_checkpoint(id, deadline));
  return id;
}

void Checkpoints::drop(Id id) {
  kept_.erase(id);
  scratch_.drop(id);
  python_.drop_checkpoint(id);
}

std::string Checkpoints::why_no_files(Id id) const {
  const auto found = kept_.find(id);
  return found == kept_.end() ? "it is no longer kept" : found->second;
}

bool Checkpoints::restore_scratch_files(Id id, const Deadline& deadline) {
  return scratch_.has(id) && scratch_.roll_back(id, deadline);
}

Result<> Checkpoints::start_afresh(const Deadline& deadline) {
  python_.reset();
  return fresh_ && why_no_files(*fresh_).empty() ? restore_files(*fresh_, deadline) : Result<>();
}

}  // namespace smith::session
