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

std::string words_for(const event::PatchApplied& applied) {
  return "Applied to your tree: " + first_few(applied.files);
}

std::string words_for(const event::TreeChanged& changed) {
  std::vector<std::string> lines;
  if (!changed.files.empty()) lines.push_back("Took in your edits: " + first_few(changed.files));
  if (!changed.conflicts.empty()) lines.push_back("Conflict with the pending changes: " + first_few(changed.conflicts));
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

std::string words_for(const event::HistorySummarised& summarised) {
  if (summarised.summary.empty()) return "The model gave no summary, so the history stays as it is.";
  return fmt::format("Replaced {} with a summary.", report::counted(summarised.replaced_steps, "step"));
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
