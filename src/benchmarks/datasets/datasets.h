#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "base/files.h"
#include "base/progress.h"
#include "fetch/download.h"

namespace smith::datasets {

struct Split {
  std::string name;
  /// If the data set is one file, the split is the rows whose `task_id` is in this range.
  int64_t first_id = 0;
  int64_t last_id = INT64_MAX;
};

/// A data set that can be downloaded, from a Hugging Face repository or as a file on GitHub.
struct DataSet {
  std::string name;
  std::vector<std::string> aliases;
  std::vector<Split> splits;  ///< The first is the default.
  std::string repository;
  std::string revision;       ///< The repository's commit, so that scores of different days compare.
  std::string github_folder;  ///< The file's URL without the host and the file's name.
  fetch::RemoteFile file;
};

/// Finds data sets by NAME or NAME:SPLIT, in upper or lower case.
class Catalog {
 public:
  explicit Catalog(std::vector<DataSet> sets) : sets_(std::move(sets)) {}

  /// The file for what the user gave as --data. A file that exists is returned as it is, and a named data set is
  /// downloaded once. Anything else is an input error that lists the names.
  [[nodiscard]] Result<fs::path> locate(const std::string& name_or_file, const Progress& progress,
                                        const Deadline& deadline) const;

  /// Whether `name` is a data set's, with or without a split.
  [[nodiscard]] bool has(const std::string& name) const;

  /// The folder that holds a data set with all its splits. It may not exist yet.
  [[nodiscard]] Result<fs::path> folder_of(const std::string& name) const;

  /// The names of all data sets, separated by commas.
  [[nodiscard]] std::string names() const;

 private:
  std::vector<DataSet> sets_;
};

}  // namespace smith::datasets
