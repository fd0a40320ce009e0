#pragma once

#include <string>

#include "base/deadline.h"
#include "base/files.h"
#include "base/progress.h"

namespace smith::datasets {

/// A split of a data set on Hugging Face, as JSON Lines. It is downloaded as Parquet. If that fails, it comes from
/// Hugging Face's rows service, which answers in JSON. `scratch` is a folder to write in.
Result<std::string> rows_from_hub(const std::string& repository, const std::string& revision, const std::string& split,
                                  const fs::path& scratch, const Progress& progress, const Deadline& deadline);

}  // namespace smith::datasets
