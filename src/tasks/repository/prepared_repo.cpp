#include "tasks/repository/prepared_repo.h"

#include <algorithm>

#include "base/text.h"
#include "checks/usual_check.h"
#include "sandbox/jail/remedy.h"
#include "workspace/view/jailed.h"

namespace smith::tasks {

Result<std::unique_ptr<PreparedRepo>> PreparedRepo::open(workspace::Options options, std::string check,
                                                         checks::Tell tell, const Deadline& deadline) {
  const bool in_image = options.image.has_value();
  checks::Allowances allowances{.ports = options.ports, .has_setup = !options.setup.empty()};
  for (const auto& [name, value] : options.variables) allowances.variables.insert(name);
  options.check = check;
  std::unique_ptr<workspace::Project> project = SMITH_TRY(workspace::Project::open(std::move(options), deadline));
  workspace::Workspace place = SMITH_TRY(workspace::Workspace::make(*project, deadline));
  allowances.root = project->root();
  allowances.hidden = project->survey().secrets;
  std::unique_ptr<PreparedRepo> repo(
      new PreparedRepo(std::move(project), std::move(place), std::move(check), std::move(tell)));
  repo->allowances_ = std::move(allowances);
  repo->in_image_ = in_image;
  return repo;
}

std::unique_ptr<PreparedRepo> PreparedRepo::copy_for_attempt() const {
  std::unique_ptr<PreparedRepo> copy(
      new PreparedRepo(project_, std::nullopt, check(), [](std::string_view /*line*/) {}));
  if (baseline()) copy->runner_.set_baseline(*baseline());
  copy->runner_.set_limit(runner_.limit());
  copy->checker_ = checker_;
  copy->in_image_ = in_image_;
  copy->allowances_ = allowances_;
  copy->hints_ = hints_;
  copy->by_products_ = by_products_;
  copy->ignored_by_products_ = ignored_by_products_;
  return copy;
}

std::string PreparedRepo::command_for_tests(const std::vector<std::string>& paths) const {
  if (test_command_) return test_command_(paths);
  return checks_by_command() ? check() : checks::usual_check(project_->root());
}

Result<checks::CheckResult> PreparedRepo::run_first_check(const workspace::Workspace& clean, const Deadline& deadline) {
  if (checker_) return checker_(clean, runner_.limit(), deadline);
  const workspace::Ran ran = SMITH_TRY(runner_.run_in(clean, "before any change", runner_.limit(), deadline));
  checks::CheckResult result = checks::judge_check(ran, runner_.limit(), std::nullopt);
  if (result.passed) return result;
  SMITH_TRY(checks::require_started(check(), ran, result.log, allowances_));
  allowances_.listening = checks::listening_ports();
  // An overlay shows that there are namespaces, and a container's limits are the user's choice.
  if (const workspace::Options& options = project_->options();
      !project_->why_copied().empty() && options.container.empty()) {
    const std::string why = SMITH_TRY(workspace::why_no_namespaces(options.disabled_walls, deadline));
    if (!why.empty()) allowances_.namespaces_fix = jail::namespaces_fix(why);
  }
  hints_ = checks::hints_for(check(), ran.output, allowances_, true);
  return result;
}

Result<> PreparedRepo::take_baseline(const Deadline& deadline) {
  // The budget must have room for the work and for the verification as well.
  runner_.set_limit(deadline.remaining() / 3);
  const workspace::Workspace* clean = SMITH_TRY(runner_.workspace_with("", deadline));
  const Clock::time_point start = deadline.now();
  checks::CheckResult first = SMITH_TRY(run_first_check(*clean, deadline));
  // A run that passed was a whole one, so one that takes far longer has hung.
  if (first.passed) runner_.set_limit(std::min(runner_.limit(), Seconds(120) + 5 * Seconds(deadline.now() - start)));
  runner_.set_baseline(std::move(first));

  const workspace::diff::Changes left = SMITH_TRY(clean->changes({}, deadline));
  for (const workspace::diff::ChangedFile& file : left.files) {
    std::string path = workspace::diff::decode_path(file.path);
    if (file.before.empty() && !file.from_setup && std::ranges::count(by_products_, path) == 0)
      by_products_.push_back(std::move(path));
  }
  ignored_by_products_.insert(left.ignored.begin(), left.ignored.end());
  return {};
}

void PreparedRepo::forget_baseline() {
  runner_.forget_results();
  hints_.clear();
}

void PreparedRepo::set_check(std::string command) {
  runner_.set_command(std::move(command));
  forget_baseline();
}

Result<checks::CheckResult> PreparedRepo::check_patch(const std::string& patch, const Deadline& deadline) {
  const workspace::Workspace* clean = SMITH_TRY(runner_.workspace_with(patch, deadline));
  return checker_(*clean, runner_.limit(), deadline);
}

Result<checks::PatchedFiles> PreparedRepo::read_patched(const workspace::diff::Changes& changes,
                                                        const Deadline& deadline) {
  if (in_image_ || changes.files.empty()) return checks::PatchedFiles();
  // A process of the model's could change a link in its own workspace after the patch was made. Git's mode for a link
  // is 120000.
  if (checks_by_command() || contains(changes.patch, " 120000\n")) return runner_.read_patched(changes, deadline);
  checks::PatchedFiles files;
  for (const workspace::diff::ChangedFile& file : changes.files)
    files.after[workspace::diff::decode_path(file.path)] = {workspace::diff::Kind::file};
  return files;
}

Result<workspace::diff::Changes> PreparedRepo::changes_in(const workspace::Workspace& place,
                                                          const Deadline& deadline) const {
  workspace::diff::Changes changes = SMITH_TRY(place.changes(by_products_, deadline));
  std::erase_if(changes.ignored, [&](const std::string& path) { return ignored_by_products_.contains(path); });
  return changes;
}

Result<workspace::Workspace> PreparedRepo::new_workspace(const Deadline& deadline) {
  if (!first_workspace_) return workspace::Workspace::make(*project_, deadline);
  return *std::exchange(first_workspace_, std::nullopt);
}

}  // namespace smith::tasks
