#include "tasks/repo_work.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "workspace/diff/request.h"

namespace smith::tasks {

Result<std::unique_ptr<RepoWork>> RepoWork::open(workspace::Options options, std::string check,
                                                 const Deadline& deadline) {
  const bool in_image = options.image.has_value();
  Allowances allowances{.ports = options.ports, .has_setup = !options.setup.empty()};
  for (const auto& [name, value] : options.variables) allowances.variables.insert(name);
  std::unique_ptr<workspace::Project> project = SMITH_TRY(workspace::Project::open(std::move(options), deadline));
  workspace::Workspace place = SMITH_TRY(workspace::Workspace::make(*project, deadline));
  allowances.root = project->root();
  allowances.hidden = project->survey().secrets;
  std::unique_ptr<RepoWork> work(new RepoWork(std::move(project), std::move(place), std::move(check)));
  work->allowances_ = std::move(allowances);
  work->in_image_ = in_image;
  return work;
}

Result<CheckResult> RepoWork::run_check(const workspace::Workspace& place, const Deadline& deadline) const {
  if (checker_) return checker_(place, check_limit_, deadline);
  const workspace::Ran ran = SMITH_TRY(place.run(check_, check_limit_, deadline));
  CheckResult result = judge_check(ran, check_limit_, baseline_);
  if (result.passed) return result;
  if (!baseline_ && &place != &workspace_) SMITH_TRY(require_started(check_, ran, result.log, allowances_));
  result.hints = hints_for(check_, ran.output, allowances_, !baseline_);
  return result;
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

Result<CheckResult> RepoWork::check_workspace(const Deadline& deadline) {
  if (!checker_) return run_check(workspace_, deadline);
  const workspace::diff::Changes now = SMITH_TRY(changes(deadline));
  return check_patch(now.patch, deadline);
}

Result<> RepoWork::fill_clean(const std::string& patch, const Deadline& deadline) {
  if (clean_) {
    SMITH_TRY(clean_->reset(deadline));
  } else {
    clean_ = SMITH_TRY(workspace::Workspace::make(*project_, deadline));
  }
  return patch.empty() ? Result<>() : clean_->apply(patch, deadline);
}

Result<CheckResult> RepoWork::check_patch(const std::string& patch, const Deadline& deadline) {
  SMITH_TRY(fill_clean(patch, deadline));
  return run_check(*clean_, deadline);
}

Result<std::string> RepoWork::keep_only_tests(const std::string& patch, const std::vector<std::string>& tests,
                                              const Deadline& deadline) {
  SMITH_TRY(fill_clean(patch, deadline));
  return clean_->compare("revert-code", tests, deadline);
}

Result<CheckResult> RepoWork::check_clean(Seconds limit, const Deadline& deadline) const {
  const workspace::Ran ran = SMITH_TRY(clean_->run(check_, limit, deadline));
  return judge_check(ran, limit, std::nullopt);
}

Result<workspace::diff::Changes> RepoWork::changes(const Deadline& deadline) const {
  workspace::diff::Changes changes = SMITH_TRY(workspace_.changes(by_products_, deadline));
  std::erase_if(changes.ignored, [&](const std::string& path) { return ignored_by_products_.contains(path); });
  return changes;
}

Result<> RepoWork::restore(const std::string& patch, const Deadline& deadline) {
  const workspace::diff::Changes now = SMITH_TRY(changes(deadline));
  if (now.patch == patch) return {};
  if (!now.patch.empty()) SMITH_TRY(workspace_.compare("revert", by_products_, deadline));
  return patch.empty() ? Result<>() : workspace_.apply(patch, deadline);
}

Result<std::string> RepoWork::base(const Deadline& deadline) const {
  const std::string lines = SMITH_TRY(workspace_.compare("base", {}, deadline).context("reading the repository"));
  return fmt::format("{}@{}", lines.substr(0, lines.find('\n')), workspace::diff::now_ns());
}

Result<> RepoWork::check_base(const std::string& earlier, const Deadline& deadline) const {
  const std::string lines = SMITH_TRY(workspace_.compare("base", {}, deadline).context("reading the repository"));
  const size_t mark = std::min(earlier.find('@'), earlier.size());
  if (lines.starts_with(earlier.substr(0, mark) + "\n")) return {};
  const auto time_at = [](std::string_view text) {
    int64_t time = 0;
    std::from_chars(text.begin(), text.end(), time);
    return time;
  };
  const int64_t since = time_at(last_bytes(earlier, earlier.size() - std::min(mark + 1, earlier.size())));
  std::vector<std::string> written;
  for (const std::string_view line : split_lines(lines)) {
    if (contains(line, " ") && time_at(line) > since) written.emplace_back(line.substr(line.find(' ') + 1));
  }
  return fail(Cause::input, "{} has changed since the run began ({}). Undo that to go on, or start a new run.",
              project_->root().string(),
              written.empty() ? "a file was removed, moved or emptied" : "written last: " + join(written, ", "));
}

}  // namespace smith::tasks
