#pragma once

#include "frontends/cli/arguments/flags.h"

/// The commands below `smith cache`.
namespace smith::cli {

void add_cache_list_command(Flags& cache);
void add_cache_pull_command(Flags& cache);
void add_cache_prune_command(Flags& cache);

}  // namespace smith::cli
