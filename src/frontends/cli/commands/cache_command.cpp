#include "frontends/cli/commands/cache_commands.h"
#include "frontends/cli/commands/commands.h"

namespace smith::cli {

void add_cache_command(Flags& smith) {
  Flags cache = smith.command("cache", "List, pull or prune the models, data sets, images and runs on disk");
  add_cache_list_command(cache);
  add_cache_pull_command(cache);
  add_cache_prune_command(cache);
}

}  // namespace smith::cli
