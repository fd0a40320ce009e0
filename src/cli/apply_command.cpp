#include <memory>

#include "cli/commands.h"
#include "cli/exit_code.h"
#include "cli/repo_flags.h"
#include "cli/run_folder.h"

namespace smith::cli {
namespace {

struct ApplyFlags {
  std::string run;
  bool force = false;
};

}  // namespace

void add_apply_command(Flags& smith) {
  const auto flags = std::make_shared<ApplyFlags>();
  Flags command = smith.command("apply", "Write a run's patch to the tree that it was made for");
  command.add("run", "RUN", flags->run, "The run's folder");
  command.require("run");
  command.add("--force", flags->force, "Apply it even if it failed its check, is unfinished or was edited");
  command.footer("All of the patch is applied, or none. It is refused if one of its files has changed since the run.");
  command.action([flags](const Deadline& until) -> Result<int> {
    const fs::path folder = SMITH_TRY(folder_of_run(flags->run));
    SMITH_TRY(apply_and_tell(folder, flags->force, until));
    return kExitSolved;
  });
}

}  // namespace smith::cli
