#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fetch/download.h"

namespace smith::datasets {

struct Split {
  std::string name;
  /// Of a data set that is one file: the split is the rows with these values of `task_id`.
  int64_t first_id = 0;
  int64_t last_id = INT64_MAX;
};

/// A data set that we know where to get: from a repository of Hugging Face's, or as a file on GitHub.
struct DataSet {
  std::string name;
  std::vector<std::string> aliases;
  std::vector<Split> splits;  ///< The first is the default.
  std::string repository;
  std::string github_folder;  ///< The file's URL, less the host and its name.
  fetch::RemoteFile file;
};

struct Choice {
  const DataSet& set;
  const Split& split;
};

/// Reads NAME or NAME:SPLIT, in any case. An input error lists what there is.
Result<Choice> choose(const std::string& name);

}  // namespace smith::datasets
