#pragma once

#include <set>
#include <string>
#include <vector>

#include "workspace/view/project_files.h"

namespace smith::tasks {

/// The AGENTS.md files that one attempt is given, each once. A folder that has none may have a CLAUDE.md.
class Instructions {
 public:
  /// `files` must outlive it.
  explicit Instructions(const workspace::ProjectFiles& files) : files_(files) {}

  /// For the prompt: the user's own if `with_own`, then those from the top of the work tree down to the root.
  std::string at_start(bool with_own);
  /// Those of the folders that are or hold `paths`, which start at the root, unless they have been given.
  std::string for_paths(const std::set<std::string>& paths);
  /// As a run is resumed: takes a note that the model has had, so that its files are not given again.
  void recall(std::string_view note) { earlier_notes_ += note; }
  /// Lets `for_paths` give each file again, unless it is recalled.
  void forget_nested();

  /// For the user: the files that were cut or left out.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct File {
    std::string name;  ///< As the model and the user are told it.
    std::string title;
    std::string text;
  };

  void add_own(std::vector<File>& found);
  void add_of(const fs::path& folder, std::vector<File>& found);
  std::string text_or_warn(const std::string& name, const Result<std::optional<std::string>>& bytes);
  std::string show(const std::vector<File>& found);

  const workspace::ProjectFiles& files_;
  std::set<fs::path> visited_;
  std::string earlier_notes_;
  std::vector<std::string> warnings_;
};

}  // namespace smith::tasks
