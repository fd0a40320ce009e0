#pragma once

#include "base/environment.h"
#include "base/files.h"

namespace smith::cli {

/// A run is named by its folder, by a file in that folder, or by its name in the state folder.
inline Result<fs::path> folder_of_run(const fs::path& run) {
  std::error_code error;
  if (fs::is_regular_file(run, error)) return fs::absolute(run, error).parent_path();
  for (const fs::path& folder : {run, state_folder() / "runs" / run}) {
    if (!run.empty() && fs::is_directory(folder, error)) return folder;
  }
  return fail(Cause::input, "there is no run at {}. Give the folder that `smith run` printed.", run.string());
}

}  // namespace smith::cli
