#include "frontends/cli/options/run_folder.h"

#include "frontends/runs/run_list.h"
#include "journal/journal.h"

namespace smith::cli {

Result<fs::path> folder_of_run(const fs::path& run) {
  std::error_code error;
  if (run == "last" && !fs::exists(run / journal::kFileName, error)) {
    const frontends::RunList newest = frontends::list_runs({.project = "."});
    if (!newest.runs.empty()) return newest.runs.front().folder;
    return fail(Cause::input, "this project has no run, so `last` names none. `smith runs --all` lists the others.");
  }
  if (fs::is_regular_file(run, error)) return fs::absolute(run, error).parent_path();
  for (const fs::path& folder : {run, frontends::folder_of_listed_run(run)}) {
    if (!run.empty() && fs::is_directory(folder, error)) return folder;
  }
  return fail(Cause::input,
              "there is no run at {}. Give the folder that `smith run` printed, or a name from `smith runs`.",
              run.string());
}

}  // namespace smith::cli
