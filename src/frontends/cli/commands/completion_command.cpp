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
  flags.add("shell", "bash|zsh|fish", *shell, "The shell", {"bash", "zsh", "fish"});
  flags.require("shell");
  flags.footer(
      "An installation in /usr or /usr/local needs none of this. For another, put a line in the shell's start-up "
      "file, in zsh after compinit:\n"
      "  source <(smith completion bash)\n"
      "  source <(smith completion zsh)\n"
      "  smith completion fish | source");
  flags.action([shell](const Deadline& /*until*/) -> Result<int> {
    const std::string_view script = *shell == "bash"  ? embedded::for_bash
                                    : *shell == "zsh" ? embedded::for_zsh
                                                      : embedded::for_fish;
    write_to_stdout(script);
    return 0;
  });
}

}  // namespace smith::cli
