#include "tasks/repository/work.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "workspace/diff/request.h"

namespace smith::tasks {
namespace {

/// In a larger tree git would take too long to tell which files are ignored. Its fingerprint is made of the stamps that
/// we have already, and begins with `kStampsMark`.
constexpr size_t kMostFilesListedByGit = 10'000;
constexpr std::string_view kStampsMark = "stamps-";

std::string fingerprint_of_stamps(const workspace::FileStamps& stamps) {
  std::string all;
  for (const auto& [path, stamp] : stamps) {
    // Our own output may be redirected to an empty file.
    if (stamp.size > 0) all += fmt::format("{}{}{} {} ", path, '\0', stamp.size, stamp.modified_ns);
  }
  return std::string(kStampsMark) + workspace::diff::hash_of(all);
}

}  // namespace

Result<checks::CheckResult> RepoWork::check_workspace(const Deadline& deadline) {
  const Result<workspace::diff::Changes> now = changes(deadline);
  if (repo_.has_checker()) return now ? repo_.check_patch(now->patch, deadline) : fail(now.error());
  const workspace::Ran ran =
      SMITH_TRY(repo_.runner().run_in(workspace_, "for the model", repo_.runner().limit(), deadline));
  checks::CheckResult result = checks::judge_check(ran, repo_.runner().limit(), repo_.baseline());
  if (now && !result.runner_passed) failed_patch_ = now->patch;
  return result;
}

Result<> RepoWork::restore(const std::string& patch, const Deadline& deadline) {
  const workspace::diff::Changes now = SMITH_TRY(changes(deadline));
  if (now.patch == patch) return {};
  if (!now.patch.empty()) SMITH_TRY(workspace_.compare("revert", repo_.by_products(), deadline));
  return patch.empty() ? Result<>() : workspace_.restore(patch, deadline);
}

Result<std::string> RepoWork::base(const Deadline& deadline) const {
  if (const workspace::FileStamps& stamps = repo_.project().updates().stamps(); stamps.size() > kMostFilesListedByGit)
    return fmt::format("{}@{}", fingerprint_of_stamps(stamps), workspace::diff::now_ns());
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
        repo_.project().root().string(), first_bytes(join(outdated, ", "), 1000));
  }
  const bool is_of_stamps = earlier.starts_with(kStampsMark);
  if (is_of_stamps && earlier.starts_with(fingerprint_of_stamps(repo_.project().updates().stamps()) + "@"))
    return std::string();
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
  const std::string unnamed =
      fmt::format("a file was removed, moved or emptied{}", is_of_stamps ? ", or an ignored one has changed" : "");
  return fmt::format("The repository has changed since the run began ({}).",
                     written.empty() ? unnamed : "written last: " + join(written, ", "));
}

}  // namespace smith::tasks
