#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace smith::conversation {

struct SlashCommand {
  std::string_view name;      ///< Without the slash.
  std::string_view argument;  ///< Such as "[BRANCH]". Empty if it takes none.
  std::string_view summary;
};

inline constexpr std::array kSlashCommands = std::to_array<SlashCommand>({
    {"undo", "", "Take back the last turn: its files, messages and variables"},
    {"diff", "", "Show the changes that are not yet in your tree"},
    {"apply", "", "Write the changes to your tree"},
    {"commit", "[BRANCH]", "Apply and commit the changes, or commit them on a new branch"},
    {"check", "[CMD]", "Run the check, or set a new one and run it"},
    {"plan", "[MESSAGE]", "Turn plan mode on or off: no change is kept until you accept the plan"},
    {"model", "[NAME]", "Show the model, or change it"},
    {"compact", "", "Replace the history with a summary"},
    {"status", "", "Show the model, the spending, the check and the run's folder"},
    {"help", "", "List these commands"},
    {"quit", "", "Leave; the conversation is saved"},
});

struct TypedCommand {
  std::string name;
  std::string argument;
};

/// Nothing if `text` is a message. One that begins with a path, such as "/etc/hosts is missing", is a message.
std::optional<TypedCommand> typed_command(std::string_view text);

/// What /help shows.
std::string help_text();

}  // namespace smith::conversation
