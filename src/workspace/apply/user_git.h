#pragma once

#include "base/child.h"
#include "base/files.h"

namespace smith::workspace {

/// Git's plumbing in the user's own repository, with the user's settings. It starts no hook, filter or file monitor,
/// since any of those may be a file that a patch has changed, or may run the project's code.
class UserGit {
 public:
  /// For the work tree that holds `folder`. It is an input error if there is none.
  static Result<UserGit> open(const fs::path& folder, const Deadline& deadline);

  [[nodiscard]] const fs::path& top() const { return top_; }
  /// The same with the file `index` in place of the repository's own.
  [[nodiscard]] UserGit with_index(const fs::path& index) const;
  [[nodiscard]] UserGit with_deadline(Deadline deadline) const;

  /// Gives git's output. Its complaint is an input error.
  [[nodiscard]] Result<std::string> run(std::vector<std::string> arguments, std::string_view input = {}) const;
  /// The same for an answer of one line, without its end.
  [[nodiscard]] Result<std::string> ask(std::vector<std::string> arguments, std::string_view input = {}) const;

 private:
  UserGit(fs::path top, Deadline deadline);
  void set(const std::string& name, const std::string& value);

  fs::path top_;
  Deadline deadline_;
  std::vector<std::string> options_;
  std::vector<std::string> variables_;
};

}  // namespace smith::workspace
