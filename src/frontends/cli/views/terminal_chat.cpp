#include "frontends/cli/views/terminal_chat.h"

#include <unistd.h>

#include "base/environment.h"
#include "base/text.h"
#include "frontends/chat/chat.h"
#include "frontends/chat/model_picker.h"
#include "frontends/cli/options/model_options.h"
#include "frontends/cli/options/settings.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/output.h"
#include "frontends/cli/terminal/terminal.h"
#include "frontends/runs/run_list.h"
#include "journal/journal.h"

namespace smith::cli {

bool has_user_at_terminal() { return ::isatty(STDIN_FILENO) != 0 && ::isatty(STDOUT_FILENO) != 0; }

Result<bool> make_sure_of_model(llm::ModelOptions& typed, const Deadline& until) {
  const llm::ModelOptions resolved = SMITH_TRY(resolve_model_options(typed));
  if (!resolved.model.empty() || !resolved.base_url.empty()) return true;
  const std::vector<llm::ModelChoice> choices = SMITH_TRY(llm::find_model_choices(resolved, until));
  const auto check = [&](const std::string& name) { return llm::check_model_choice(name, resolved); };
  SMITH_TRY(finish_output(until));
  const std::optional<std::string> model = SMITH_TRY(chat::ask_for_model(choices, check, until));
  if (!model) return false;
  typed.model = *model;
  const Result<> saved = remember_model(*model);
  tell_on_stderr(saved ? fmt::format("    Saved in {}\n", settings_file().string())
                       : fmt::format("    It is not remembered: {}\n", saved.error().message));
  return true;
}

Result<int> chat_on_terminal(conversation::Options options, std::string first_message, const Deadline& until) {
  // Warnings about the flags must be out before the screen is drawn.
  SMITH_TRY(finish_output(until));
  const chat::ChatEnding ending =
      chat::hold_chat({std::move(options), std::move(first_message), state_folder() / "history.jsonl"}, until);
  SMITH_TRY(ending.result);
  if (std::error_code ignored; !ending.folder.empty() && fs::exists(ending.folder / journal::kFileName, ignored))
    tell_on_stderr("To go on: smith resume " + as_shell_word(frontends::name_of_run(ending.folder)));
  return until.cancelled() ? interrupted_exit_code() : kExitSolved;
}

}  // namespace smith::cli
