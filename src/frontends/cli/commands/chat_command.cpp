#include "frontends/cli/commands/chat_command.h"

#include "frontends/cli/commands/commands.h"
#include "frontends/cli/options/conversation_options.h"
#include "frontends/cli/options/spec_flags.h"
#include "frontends/cli/views/piped_chat.h"
#include "frontends/cli/views/terminal_chat.h"

namespace smith::cli {

Result<int> open_conversation(const ChatFlags& flags, const Deadline& until) {
  SMITH_TRY(refuse_attempts(flags.spec));
  SMITH_TRY(check_output_spares_inputs(flags.output, flags.spec));
  const bool is_on_terminal = has_user_at_terminal() && !flags.shown.json && !flags.shown.quiet;
  ConversationFlags wanted{flags.spec, flags.shown.apply_to({flags.run_dir, flags.output}), flags.trust};
  if (is_on_terminal && flags.run.empty()) {
    const bool has_model = SMITH_TRY(make_sure_of_model(wanted.spec.model, until));
    if (!has_model) return 0;
  }
  conversation::Options options = SMITH_TRY(conversation_options(wanted, {.run = flags.run}, until));
  if (is_on_terminal) return chat_on_terminal(std::move(options), flags.message, until);
  return chat_on_pipe(std::move(options), flags.message, flags.shown, until);
}

void add_chat_command(Flags& smith) {
  const auto flags = std::make_shared<ChatFlags>();
  Flags command = smith.command("chat", "Hold a conversation about this project; `smith` alone does too");
  command.examples({"# Talk about the project that you are in", "smith",
                    "# Each turn that changes files must pass your tests", R"(smith chat --check "pytest -q")",
                    "# From a script",
                    R"(printf '%s\n' "fix the date parser" /diff /apply | smith chat --check "pytest -q")"});
  command.add("MESSAGE", "", flags->message, "The first message");
  command.add("--output", "FILE", flags->output, "Write the report here too");
  command.add("--run-dir", "DIR", flags->run_dir, "The conversation's folder, for its journal and report");
  add_output_flags(command, flags->shown);
  add_spec_flags(command, flags->spec);
  command.footer(
      "On a pipe, each line is a message or a slash command. /help lists the commands. "
      "The exit code is that of the last line: for a message as in `smith run`, and 2 for a command that "
      "was refused.");
  command.action([flags](const Deadline& until) { return open_conversation(*flags, until); });
}

}  // namespace smith::cli
