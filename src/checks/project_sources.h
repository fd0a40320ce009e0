#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace smith::checks {

/// Answers what a project's tests and its other sources say of a file. It reads the sources when it is first asked, and
/// no more than some thousands of them.
class ProjectSources {
 public:
  explicit ProjectSources(fs::path root) : root_(std::move(root)) {}

  /// Whether a file of test cases has this file's name in it.
  bool is_named_by_tests(const fs::path& path);
  /// Whether tests name this file along with some of the project's code, and none of that code names it. It then holds
  /// their inputs or what they expect.
  bool is_only_for_tests(const fs::path& path);

 private:
  struct Source {
    fs::path path;
    std::string text;
  };

  void read_once();

  fs::path root_;
  bool is_read_ = false;
  std::vector<Source> tests_;
  std::vector<Source> others_;
};

/// `check`, followed by the commands that it starts through the scripts of package.json and the rules of a Makefile.
std::string with_indirect_commands(const std::string& check, const fs::path& root);

}  // namespace smith::checks
