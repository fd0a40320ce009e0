#pragma once

#include <string>
#include <vector>

#include "sandbox/python/python.h"

/// Saves the files that the code has left in its working folder in the user's --out-dir.
namespace smith::session {

struct SavedFile {
  std::string path;  ///< Absolute.
  int64_t bytes = 0;
  /// Empty if an equal file was there already. Such a file is the user's, and is never replaced.
  std::string sha256;

  static constexpr auto fields() {
    return std::tuple{schema::required("path", &SavedFile::path), schema::required("bytes", &SavedFile::bytes),
                      schema::optional("sha256", &SavedFile::sha256)};
  }
};

struct SavedFiles {
  std::vector<SavedFile> files;
  std::vector<std::string> warnings;  ///< About files that were left out, or got another name.
};

/// Only plain files are saved, and no unchanged copy of a --file. A name that is hidden, or that a shell or a terminal
/// would misread, is changed. If a name is taken the file gets a number, unless what is there is one of `earlier`,
/// unchanged. An error means that the sandbox failed, or that the folder could not be written.
Result<SavedFiles> save_left_files(sandbox::Python& python, const sandbox::Setup& setup,
                                   const std::vector<SavedFile>& earlier = {});
/// The same for the files that an attempt has saved in a `folder` of its own.
Result<SavedFiles> copy_left_files(const fs::path& folder, const sandbox::Setup& setup,
                                   const std::vector<SavedFile>& earlier);

}  // namespace smith::session
