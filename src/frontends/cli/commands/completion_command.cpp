#include <memory>

#include "embedded/packaging/completion/for_bash.bash.h"
#include "embedded/packaging/completion/for_fish.fish.h"
#include "embedded/packaging/completion/for_zsh.zsh.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/terminal/output.h"

namespace smith::cli {

void add_completion_command(Flags& smith) {
  const auto shell = std::make_shared<std::string>();
  Flags flags = smith.command("completion", "Print the script that completes smith's arguments in a shell");
  flags.examples({"# For ~/.bashrc", "source <(smith completion bash)", "# For ~/.zshrc, after compinit",
                  "source <(smith completion zsh)", "# For ~/.config/fish/config.fish",
                  "smith completion fish | source"});
  flags.add("shell", "bash|zsh|fish", *shell, "The shell", {"bash", "zsh", "fish"});
  flags.require("shell");
  flags.footer("An installation in /usr or /usr/local needs none of this.");
  flags.action([shell](const Deadline& /*until*/) -> Result<int> {
    const std::string_view script = *shell == "bash"  ? embedded::for_bash
                                    : *shell == "zsh" ? embedded::for_zsh
                                                      : embedded::for_fish;
    write_to_stdout(script);
    return 0;
  });
}

}  // namespace smith::cli
