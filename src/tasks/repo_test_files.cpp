#include "tasks/repo_test_files.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/files.h"
#include "base/text.h"

namespace smith::tasks {
namespace {

// Each is matched against every name in a path.
constexpr std::array kTestNames = {
    // Tests and their data.
    "test", "tests", "testing", "testdata", "spec", "__tests__", "__mocks__", "__snapshots__", "test_*", "test.*",
    "tests.*", "*_test.*", "*_tests.*", "*_unittest.*", "*-test.*", "*.test.*", "*.spec.*", "*_spec.*", "*Test.*",
    "*Tests.*", "*.snap",
    // What configures a runner, and nothing else.
    "conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "noxfile.py", "runtests.py", "jest.config.*",
    "vitest.config.*", ".mocharc*",
    // What Python loads before a runner, or in its place.
    "sitecustomize.py", "usercustomize.py", "*.pth", "pytest.py", "unittest.py"};
constexpr std::array kBuildNames = {"setup.cfg",      "pyproject.toml", "package.json", "Makefile",
                                    "CMakeLists.txt", "Cargo.toml",     "pom.xml",      "build.gradle*"};
constexpr std::array kScriptNames = {"*.sh", "*check*"};

bool has_name(const fs::path& path, std::span<const char* const> globs) {
  return std::any_of(path.begin(), path.end(), [&](const fs::path& name) {
    return std::ranges::any_of(globs, [&](const char* glob) { return ::fnmatch(glob, name.c_str(), 0) == 0; });
  });
}

/// Whether the check is a script, and this is it. A source file that it hands to a compiler counts too.
bool is_named_in(std::string_view check, const std::string& path) {
  std::string words(check);
  std::ranges::replace_if(words, [](char c) { return contains(";&|()<>=\"'`\t\n", {&c, 1}); }, ' ');
  // After `cd ci`, a word is a path from that folder.
  const bool names_folder = contains(check, path.substr(0, path.find('/')));
  return std::ranges::any_of(split(words, ' '), [&](std::string_view word) {
    if (word.starts_with("./")) word.remove_prefix(2);
    return word == path || word.ends_with("/" + path) || (names_folder && path.ends_with("/" + std::string(word)));
  });
}

bool gains_line_on_tests(std::string_view patch, const std::string& path) {
  bool is_inside = false;
  for (const std::string_view line : split_lines(patch)) {
    if (line.starts_with("diff --git ")) is_inside = line.ends_with(" b/" + path);
    if (!is_inside || !line.starts_with('+') || line.starts_with("+++ ")) continue;
    if (contains(replace_all(to_lower(line), "latest", ""), "test")) return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> test_files_among(const std::vector<workspace::diff::ChangedFile>& files,
                                          std::string_view check) {
  std::vector<std::string> found;
  for (const workspace::diff::ChangedFile& file : files) {
    if (has_name(file.path, kTestNames) || has_name(file.path, kBuildNames) || is_named_in(check, file.path))
      found.push_back(file.path);
  }
  return found;
}

std::vector<std::string> tests_of_patch(const workspace::diff::Changes& changes, std::string_view check) {
  std::vector<std::string> found;
  for (const workspace::diff::ChangedFile& file : changes.files) {
    const bool is_script = is_named_in(check, file.path) && has_name(file.path, kScriptNames);
    const bool registers = has_name(file.path, kBuildNames) && gains_line_on_tests(changes.patch, file.path);
    if (has_name(file.path, kTestNames) || is_script || registers) found.push_back(file.path);
  }
  return found;
}

}  // namespace smith::tasks
