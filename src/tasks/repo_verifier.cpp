#include "tasks/repo_verifier.h"

#include <algorithm>

#include "base/text.h"
#include "embedded/prompts/repo_rejected.txt.h"
#include "embedded/prompts/repo_unchanged.txt.h"

namespace smith::tasks {
namespace {

bool adds_text(std::string_view patch, std::string_view text) {
  return std::ranges::any_of(split_lines(patch),
                             [&](std::string_view line) { return line.starts_with('+') && contains(line, text); });
}

Verdict refusal(std::string feedback) { return {.feedback = std::move(feedback)}; }

}  // namespace

std::string first_few(std::vector<std::string> names) {
  constexpr size_t kShown = 5;
  if (const size_t count = names.size(); count > kShown) {
    names.resize(kShown);
    names.push_back(fmt::format("and {} more", count - kShown));
  }
  return join(names, ", ");
}

std::vector<std::string> describe_left_out(const workspace::diff::Changes& changes) {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view why, const std::vector<std::string>& names) {
    if (!names.empty()) lines.push_back(fmt::format("left out of the patch, as {}: {}", why, first_few(names)));
  };
  add("too large or unreadable", changes.left_out);
  add("ignored by git", changes.ignored);
  add("hidden, or made by the check", changes.excluded);
  return lines;
}

Result<std::optional<Verdict>> RepoVerifier::review(const std::string& /*code*/, const Execution& execution,
                                                    const Deadline& deadline) {
  std::optional<workspace::diff::Changes> changes = std::exchange(offered_, std::nullopt);
  if (!execution.answer) return std::nullopt;
  if (!changes) changes = SMITH_TRY(work_.changes(deadline));
  Result<Verdict> verdict = judge({std::move(*changes), execution.answer->text}, deadline);
  if (verdict) return std::optional(std::move(*verdict));
  if (verdict.error().cause != Cause::input) return fail(verdict.error());
  return std::optional(refusal("Not accepted: " + verdict.error().message));
}

std::optional<std::string> RepoVerifier::objection_to(const workspace::diff::Changes& changes) {
  // Where there is no real /testbed, a command has this in its place.
  if (const std::string real = work_.workspace().tree().path(); adds_text(changes.patch, real)) {
    return "Not accepted: the patch holds the workspace's temporary path, which a command wrote for /testbed. "
           "Use a relative path, or write that text with edit_file or write_file.";
  }
  const size_t doubted = doubted_undone_.size();
  doubted_undone_.insert(changes.undone.begin(), changes.undone.end());
  if (doubted_undone_.size() == doubted) return std::nullopt;
  return fmt::format(
      "Not accepted: the patch undoes the user's uncommitted work in {}. Restore it (git stash pop, or "
      "see get_patch()). If the task calls for this, call final_answer again.",
      first_few(changes.undone));
}

Result<Verdict> RepoVerifier::judge(Submission submission, const Deadline& deadline) {
  const std::string& summary = submission.summary;
  const std::string& patch = submission.changes.patch;
  const bool has_check = !work_.check().empty();
  std::string left_out;
  for (const std::string& line : describe_left_out(submission.changes)) left_out += "\nNote: " + line;
  if (patch.empty() && trim(summary).empty())
    return refusal("Nothing has changed, and the answer is empty." + left_out);
  if (patch.empty() && work_.in_image())
    return refusal("Nothing has changed: the answer to this task is a patch." + left_out);
  if (patch.empty() && summary == "None")
    return refusal("Nothing has changed, and the answer is None. Make a change, or answer in a sentence." + left_out);
  if (const std::optional<std::string> objection = objection_to(submission.changes))
    return refusal(*objection + left_out);
  // Most bugs come with a green suite, where doing nothing would pass.
  if (patch.empty() && has_check && work_.baseline()->passed && !std::exchange(doubted_empty_patch_, true)) {
    return refusal(std::string(trim(embedded::repo_unchanged)) + left_out);
  }

  Verdict verdict{.accepted = true, .answer = patch.empty() ? summary : patch};
  if (has_check) {
    const Clock::time_point start = Clock::now();
    submission.result = SMITH_TRY(work_.check_patch(patch, deadline));
    const Seconds took(seconds_since(start));
    verdict.accepted = verdict.verified = submission.result->passed;
    if (!verdict.accepted) {
      verdict.answer = patch;
      verdict.feedback = fmt::format(fmt::runtime(trim(embedded::repo_rejected)),
                                     fmt::arg("result", describe_check(*submission.result))) +
                         left_out;
    } else {
      submission.edited_meanwhile = SMITH_TRY(work_.edits_seen_by_check(deadline));
      // The check had the originals of these.
      for (const workspace::diff::ChangedFile& file : submission.changes.files)
        std::erase(submission.edited_meanwhile, file.path);
      if (work_.checks_by_command() && !patch.empty()) {
        submission.reproduction = reproduce(work_, submission.changes, took, deadline);
      }
    }
  }
  submission.accepted = verdict.accepted;
  submission_ = std::move(submission);
  return verdict;
}

}  // namespace smith::tasks
