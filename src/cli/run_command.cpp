#include "cli/commands.h"

namespace smith::cli {

void add_run_command(Flags& smith) { smith.command("run", "Solve one task"); }

}  // namespace smith::cli
