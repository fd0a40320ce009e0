#include "tasks/repo_work.h"

#include <algorithm>

namespace smith::tasks {

Result<std::unique_ptr<RepoWork>> RepoWork::open(workspace::Options options, std::string check,
                                                 const Deadline& deadline) {
  std::unique_ptr<workspace::Project> project = SMITH_TRY(workspace::Project::open(std::move(options), deadline));
  workspace::Workspace place = SMITH_TRY(workspace::Workspace::make(*project, deadline));
  return std::unique_ptr<RepoWork>(new RepoWork(std::move(project), std::move(place), std::move(check)));
}

Result<CheckResult> RepoWork::run_check(const workspace::Workspace& place, const Deadline& deadline) const {
  const workspace::Ran ran = SMITH_TRY(place.run(check_, check_limit_, deadline));
  return judge_check(ran, check_limit_, baseline_);
}

Result<> RepoWork::take_baseline(const Deadline& deadline) {
  // The bug may be a hang, and the budget must have room for the work and for the verification as well.
  check_limit_ = deadline.remaining() / 3;
  clean_ = SMITH_TRY(workspace::Workspace::make(*project_, deadline));
  const Clock::time_point start = Clock::now();
  baseline_ = SMITH_TRY(run_check(*clean_, deadline));
  // A run that passed was a whole one, so one that takes far longer has hung.
  if (baseline_->passed) check_limit_ = std::min(check_limit_, Seconds(120 + 5 * seconds_since(start)));

  const workspace::diff::Changes left = SMITH_TRY(clean_->changes({}, deadline));
  for (const workspace::diff::ChangedFile& file : left.files) {
    if (file.before.empty()) by_products_.push_back(workspace::diff::decode_path(file.path));
  }
  ignored_by_products_.insert(left.ignored.begin(), left.ignored.end());
  return {};
}

Result<CheckResult> RepoWork::check_workspace(const Deadline& deadline) const {
  return run_check(workspace_, deadline);
}

Result<CheckResult> RepoWork::check_patch(const std::string& patch, const Deadline& deadline) {
  SMITH_TRY(clean_->reset(deadline));
  if (!patch.empty()) SMITH_TRY(clean_->apply(patch, deadline));
  return run_check(*clean_, deadline);
}

Result<workspace::diff::Changes> RepoWork::changes(const Deadline& deadline) const {
  workspace::diff::Changes changes = SMITH_TRY(workspace_.changes(by_products_, deadline));
  std::erase_if(changes.ignored, [&](const std::string& path) { return ignored_by_products_.contains(path); });
  return changes;
}

}  // namespace smith::tasks
