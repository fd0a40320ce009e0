#include "tasks/repository/work.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "workspace/diff/request.h"

namespace smith::tasks {

Result<std::unique_ptr<RepoWork>> RepoWork::open(workspace::Options options, std::string check, checks::Tell tell,
                                                 const Deadline& deadline) {
  const bool in_image = options.image.has_value();
  checks::Allowances allowances{.ports = options.ports, .has_setup = !options.setup.empty()};
  for (const auto& [name, value] : options.variables) allowances.variables.insert(name);
  options.check = check;
  std::unique_ptr<workspace::Project> project = SMITH_TRY(workspace::Project::open(std::move(options), deadline));
  workspace::Workspace place = SMITH_TRY(workspace::Workspace::make(*project, deadline));
  allowances.root = project->root();
  allowances.hidden = project->survey().secrets;
  std::unique_ptr<RepoWork> work(new RepoWork(std::move(project), std::move(place), std::move(check), std::move(tell)));
  work->allowances_ = std::move(allowances);
  work->in_image_ = in_image;
  return work;
}

Result<checks::CheckResult> RepoWork::run_first_check(const workspace::Workspace& clean, const Deadline& deadline) {
  if (checker_) return checker_(clean, runner_.limit(), deadline);
  const workspace::Ran ran = SMITH_TRY(runner_.run_in(clean, "before any change", runner_.limit(), deadline));
  checks::CheckResult result = checks::judge_check(ran, runner_.limit(), std::nullopt);
  if (result.passed) return result;
  SMITH_TRY(checks::require_started(check(), ran, result.log, allowances_));
  allowances_.listening = checks::listening_ports();
  hints_ = checks::hints_for(check(), ran.output, allowances_, true);
  return result;
}

Result<> RepoWork::take_baseline(const Deadline& deadline) {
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
    if (file.before.empty() && !file.from_setup) by_products_.push_back(workspace::diff::decode_path(file.path));
  }
  ignored_by_products_.insert(left.ignored.begin(), left.ignored.end());
  return {};
}

Result<checks::CheckResult> RepoWork::check_workspace(const Deadline& deadline) {
  const Result<workspace::diff::Changes> now = changes(deadline);
  if (checker_) return now ? check_patch(now->patch, deadline) : fail(now.error());
  const workspace::Ran ran = SMITH_TRY(runner_.run_in(workspace_, "for the model", runner_.limit(), deadline));
  checks::CheckResult result = checks::judge_check(ran, runner_.limit(), baseline());
  if (now && !result.runner_passed) failed_patch_ = now->patch;
  return result;
}

Result<checks::CheckResult> RepoWork::check_patch(const std::string& patch, const Deadline& deadline) {
  const workspace::Workspace* clean = SMITH_TRY(runner_.workspace_with(patch, deadline));
  return checker_(*clean, runner_.limit(), deadline);
}

Result<checks::PatchedFiles> RepoWork::read_patched(const workspace::diff::Changes& changes, const Deadline& deadline) {
  if (in_image_ || changes.files.empty()) return checks::PatchedFiles();
  // A process of the model's could change a link in its own workspace after the patch was made. Git's mode for a link
  // is 120000.
  if (checks_by_command() || contains(changes.patch, " 120000\n")) return runner_.read_patched(changes, deadline);
  checks::PatchedFiles files;
  for (const workspace::diff::ChangedFile& file : changes.files)
    files.after[workspace::diff::decode_path(file.path)] = {workspace::diff::Kind::file};
  return files;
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
  return patch.empty() ? Result<>() : workspace_.restore(patch, deadline);
}

Result<std::string> RepoWork::base(const Deadline& deadline) const {
  const std::string lines = SMITH_TRY(workspace_.compare("base", {}, deadline).context("reading the repository"));
  return fmt::format("{}@{}", lines.substr(0, lines.find('\n')), workspace::diff::now_ns());
}

Result<std::string> RepoWork::check_base(const std::string& earlier, const std::string& patch,
                                         const Deadline& deadline) const {
  const std::vector<std::string> outdated = SMITH_TRY(workspace_.outdated_files(patch, deadline));
  if (!outdated.empty()) {
    return fail(
        Cause::input,
        "in {}, files of the run's patch have changed since it began: {}. Undo that to go on, or start a new run.",
        project_->root().string(), first_bytes(join(outdated, ", "), 1000));
  }
  const std::string lines = SMITH_TRY(workspace_.compare("base", {}, deadline).context("reading the repository"));
  const size_t mark = std::min(earlier.find('@'), earlier.size());
  if (lines.starts_with(earlier.substr(0, mark) + "\n")) return std::string();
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
  return fmt::format("The repository has changed since the run began ({}).",
                     written.empty() ? "a file was removed, moved or emptied" : "written last: " + join(written, ", "));
}

}  // namespace smith::tasks
