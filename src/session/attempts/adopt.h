#pragma once

#include "session/out_dir.h"
#include "session/recorder.h"

namespace smith::session {

/// In an attempt's folder. It stands in for --out-dir, which gets only the files of the chosen attempt.
inline constexpr const char* kAttemptFilesFolder = "files";

/// Makes the attempt in `folder` the run: copies its steps into the run's journal, with the files that they name.
Result<> adopt_attempt(const fs::path& folder, Recorder& run);

}  // namespace smith::session
