#include "agent/state/turn_notes.h"

#include "base/text.h"
#include "embedded/prompts/plan_mode.txt.h"

namespace smith::agent {

std::string message_for_model(const event::UserMessage& message, const SessionState& state) {
  if (message.steers) return "The user says, while you work:\n" + message.text + message.named_files;
  const Turn& before = state.current_turn;
  std::vector<std::string> notes = state.tree.untold_notes();
  notes.insert(notes.end(), state.undo_notes.begin(), state.undo_notes.end());
  if (const std::string check = state.check_command(); check != before.check)
    notes.push_back(fmt::format("From now on your changes must pass the check `{}`. run_tests() runs it.", check));
  if (before.is_plan && !state.is_planning)
    notes.emplace_back("Plan mode is off. Any changes that you made in it were discarded, and new ones are kept.");
  if (state.is_planning) notes.emplace_back(trim(embedded::plan_mode));

  std::string text;
  for (const std::string& note : notes) text += fmt::format("[note from smith] {}\n\n", note);
  // Without a label, the model would take the words for more of the output or the notes that they follow.
  if (!text.empty() || !state.conversation.awaits_user()) text += "The user says:\n";
  return text + message.text + message.named_files;
}

}  // namespace smith::agent
