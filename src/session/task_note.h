#pragma once

#include <string>

namespace smith::session {

/// Comes between what a step printed and a note from its task. See `TaskEnvironment::take_note`.
inline constexpr const char* kTaskNoteStart = "\n[note from smith] ";

/// What the step itself printed, to compare with another run of it.
inline std::string without_task_note(const std::string& output) {
  return output.substr(0, output.rfind(kTaskNoteStart));
}

/// The note, with what comes before it. Empty if there is none.
inline std::string task_note_in(const std::string& output) { return output.substr(without_task_note(output).size()); }

}  // namespace smith::session
