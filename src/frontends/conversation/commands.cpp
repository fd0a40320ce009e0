#include "frontends/conversation/commands.h"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "base/text.h"

namespace smith::conversation {

std::optional<TypedCommand> typed_command(std::string_view text) {
  // A space before the slash makes it a message.
  if (!text.starts_with('/')) return std::nullopt;
  const std::string_view name = text.substr(1, text.find_first_of(" \t\r\n") - 1);
  if (name.empty() || !std::ranges::all_of(name, [](unsigned char c) { return std::isalpha(c) != 0; }))
    return std::nullopt;
  return TypedCommand{to_lower(name), std::string(trim(text.substr(1 + name.size())))};
}

std::string help_text() {
  std::string text;
  for (const SlashCommand& command : kSlashCommands)
    text += fmt::format("{:<18}{}\n", fmt::format("/{} {}", command.name, command.argument), command.summary);
  return text + fmt::format("{:<18}{}", "@PATH", "In a message: show the model this file or picture");
}

}  // namespace smith::conversation
