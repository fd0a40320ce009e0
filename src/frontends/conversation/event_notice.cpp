#include "frontends/conversation/event_notice.h"

#include "base/first_few.h"
#include "base/text.h"
#include "report/figures.h"

namespace smith::conversation {
namespace {

constexpr size_t kUndoneMessageBytes = 60;

std::string words_for(const event::Warning& warning) { return "Warning: " + warning.text; }

std::string words_for(const event::TurnUndone& undone) {
  std::string text = fmt::format("Undone: {}", report::gist_of(undone.message, kUndoneMessageBytes));
  if (!undone.files.empty()) text += "\nChanged back: " + first_few(undone.files);
  for (const std::string& difference : undone.differences) text += "\n" + difference;
  if (!undone.outside_effects.empty()) text += "\nNot undone, since it happened outside the sandbox:";
  for (const std::string& effect : undone.outside_effects) text += "\n  " + effect;
  return text;
}

std::string words_for(const event::StepUndone& /*undone*/) { return "The unfinished step is undone."; }

std::string words_for(const event::PatchApplied& applied) {
  const std::string files = first_few(applied.files);
  if (applied.is_reversal) return "Taken back in your tree: " + files;
  std::string text = "Applied to your tree: " + files;
  if (!applied.commit.empty()) {
    text = fmt::format("Committed on {}{}: {} {}\n  {}", applied.is_new_branch ? "the new branch " : "",
                       applied.branch.empty() ? "a detached HEAD" : applied.branch, applied.commit.substr(0, 8),
                       applied.subject, files);
    if (applied.is_new_branch) text += "\nYour files and your current branch are as they were.";
  }
  if (!applied.doubt.empty()) text += fmt::format("\nThe changes are not verified: {}.", applied.doubt);
  for (const ReviewReason& reason : applied.review) text += "\n  " + reason.detail;
  return text;
}

std::string words_for(const event::TreeChanged& changed) {
  std::vector<std::string> lines;
  if (!changed.head.empty()) lines.push_back(fmt::format("Your repository is now on {}.", changed.head));
  if (!changed.applied.empty()) lines.push_back("Already in your tree: " + first_few(changed.applied));
  if (!changed.files.empty()) lines.push_back("Took in your edits: " + first_few(changed.files));
  if (!changed.conflicts.empty())
    lines.push_back(
        fmt::format("Conflict between your edits and the pending changes: {}. {}", first_few(changed.conflicts),
                    changed.advice.empty() ? "Neither is overwritten." : "The model's copy has both versions."));
  return join(lines, "\n");
}

std::string words_for(const event::SettingsChanged& changed) {
  std::vector<std::string> lines;
  if (changed.plan_mode)
    lines.emplace_back(*changed.plan_mode ? "Plan mode is on: no change is kept until you accept a plan."
                                          : "Plan mode is off.");
  if (changed.check) lines.push_back("The check is now: " + *changed.check);
  if (changed.limits) lines.emplace_back("The budget is raised.");
  return join(lines, "\n");
}

std::string words_for(const event::CheckFinished& finished) { return finished.is_requested ? finished.text : ""; }

std::string words_for(const event::HistorySummarised& summarised) {
  if (summarised.summary.empty()) return "The model gave no summary, so the history stays as it is.";
  return fmt::format("Replaced {} with a summary.", counted(summarised.replaced_steps, "step"));
}

}  // namespace

std::optional<Notice> notice_of(const Event& event) {
  const auto words = [](const auto& each) -> std::string {
    if constexpr (requires { words_for(each); }) return words_for(each);
    return {};
  };
  std::string text = std::visit(words, event);
  if (text.empty()) return std::nullopt;
  return Notice{Notice::Kind::text, std::move(text)};
}

}  // namespace smith::conversation
