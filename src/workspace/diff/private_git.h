#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/child.h"
#include "base/files.h"

namespace smith::workspace::diff {

/// Git with an empty repository of its own. It reads no config, hook or index of the user's or the model's, and no
/// attribute can make it convert or filter a file.
class PrivateGit {
 public:
  static Result<PrivateGit> make();

  /// An empty folder, which is the work tree unless a call names another.
  [[nodiscard]] fs::path scratch() const { return folder_.path() / "tree"; }
  /// Replaces a file of the repository, such as "info/exclude" or "index".
  [[nodiscard]] Result<> put(const std::string& name, std::string_view bytes) const;
  /// Lets git read the objects in these folders, which are given one a line.
  [[nodiscard]] Result<> borrow_objects(const std::string& folders) const {
    return put("objects/info/alternates", folders);
  }
  /// Makes `diff` treat these files as binary.
  [[nodiscard]] Result<> mark_binary(const std::vector<std::string>& paths) const;

  /// The id that git gives a file with these bytes.
  [[nodiscard]] Result<std::string> blob_id(std::string_view bytes) const;

  /// Returns git's output, or an error with git's message. Exit code 1 with no message does not count as a failure.
  [[nodiscard]] Result<std::string> run(std::vector<std::string> arguments, std::string_view input = {},
                                        const fs::path& work_tree = {}) const;

 private:
  explicit PrivateGit(TempFolder folder) : folder_(std::move(folder)) {}
  TempFolder folder_;
};

/// Takes one answer of `git cat-file --batch=%(objectsize)` off the front. Nothing for a missing object.
std::optional<std::string_view> take_object(std::string_view& answers);

}  // namespace smith::workspace::diff
