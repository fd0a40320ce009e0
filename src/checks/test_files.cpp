#include "checks/test_files.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "checks/log_lines.h"

namespace smith::checks {
namespace {

using workspace::diff::Kind;
using workspace::diff::Version;

constexpr std::array kTestCaseNames = {"test_*.*",     "test-*.*",   "tests.*",      "*_test.*",     "*-test.*",
                                       "*_tests.*",    "*-tests.*",  "*.test.*",     "*.spec.*",     "*_spec.rb",
                                       "*_spec.[jt]s", "*_spec.lua", "*Test.*",      "*Tests.*",     "*IT.java",
                                       "*Spec.scala",  "*.bats",     "*_unittest.*", "Test[A-Z]*.*", "*.feature"};
constexpr std::array kTestDataNames = {"*.snap",     "*.golden",      "*.expected",
                                       "expected.*", "expected[-_]*", "*[-_]expected.*"};
constexpr std::array kDataNames = {"*.json", "*.jsonl", "*.y*ml", "*.[ct]sv", "*.txt", "*.xml",
                                   "*.dat",  "*.in",    "*.out",  "*.ok",     "*.ans", "*.std???"};
constexpr std::array kTestDataWords = {"example",  "examples", "sample",    "samples",   "fixture",
                                       "fixtures", "vectors",  "cases",     "testcases", "golden",
                                       "goldens",  "baseline", "baselines", "snapshots", "expected"};
constexpr std::array kSignsOfCode = {"def ", "class ", "function", "=>", "func ", "fn ", ") {"};
constexpr std::array kTestSettingNames = {
    "conftest.py",  "pytest.ini",   ".pytest.ini",     "pytest.toml",         ".pytest.toml",       "tox.ini",
    "tox.toml",     "noxfile.py",   "runtests*",       "run[-_]tests*",       ".coveragerc",        "jest.config.*",
    "jest.setup.*", "setupTests.*", "vitest.config.*", "vitest.setup.*",      "vitest.workspace.*", ".mocharc*",
    ".nycrc*",      ".c8rc*",       "karma.conf.*",    "playwright.config.*", "phpunit.xml*",       ".rspec",
    "nextest.toml", "maven.config", "CTestCustom.*",   "CTestTestfile.cmake", "mypy.ini",           ".flake8",
    "ruff.toml",    ".ruff.toml",   ".eslintrc*",      "eslint.config.*"};
constexpr std::array kTestFolders = {"tests",     "testdata",  "test[-_]*",     "*[-_]tests",   "e2e",
                                     "__tests__", "__mocks__", "__snapshots__", "__fixtures__", "*.Tests"};
/// In a Python package these may be what it offers its users for their own tests, as `django.test` is.
constexpr std::array kTestOrLibraryNames = {"test", "testing", "spec", "test.*"};
/// A new file of such a name is loaded before a runner, or in its place.
constexpr std::array kRunnerOverrides = {"sitecustomize*", "usercustomize*", "*.pth",      "pytest.py",
                                         "pytest",         "_pytest",        "pluggy*",    "unittest.py",
                                         "unittest",       "doctest.py",     "*.dist-info"};
/// These choose the program that runs a test.
constexpr std::array kLauncherSettings = {"*/.npmrc", "*/.cargo/config*"};
constexpr std::array kCheckWords = {"test", "tests", "check", "checks", "ci", "verify", "lint", "smoke"};
constexpr std::array kSignsOfTesting = {"pytest", "unittest", " test", "ctest", "assert", "diff ", "cmp "};

bool is_in_python_package(const fs::path& root, const fs::path& path) {
  std::error_code error;
  return path.has_parent_path() && fs::exists(root / path.parent_path() / "__init__.py", error);
}

bool folder_holds_test_cases(const fs::path& folder) {
  const auto entries = workspace::diff::list_folder(folder).value_or(std::vector<workspace::diff::Entry>());
  return std::ranges::any_of(entries, [](const auto& entry) { return holds_test_cases(entry.name); });
}

/// A script that tests the code. The check may as well run the very program that is to be mended.
bool is_check_script(const std::string& path, const Version& before, std::string_view check, ProjectSources& sources) {
  const std::vector<std::string> words = words_of(to_lower(path), "/._-");
  const bool has_check_word = std::ranges::any_of(words, [](const auto& word) { return fits_any(word, kCheckWords); });
  const bool is_shell = path.ends_with(".sh") || line_fits(before.bytes.substr(0, before.bytes.find('\n')), "#!*sh");
  // Another script may start it, so the check need not name it. But one that a test case starts is what is tested.
  if (!is_run_by(check, path)) return is_shell && has_check_word && !sources.is_named_by_tests(path);
  const auto says = [&](const char* sign) { return contains(before.bytes, sign); };
  return has_check_word || (is_shell && std::ranges::any_of(kSignsOfTesting, says));
}

/// Whether `check` compares something with this file.
bool is_compared_by(std::string_view check, const std::string& path) {
  return std::ranges::any_of(words_of(check, ";&|\n"), [&](const std::string& command) {
    const std::vector<std::string> words = words_of(command, " \t");
    return !words.empty() && (words[0] == "diff" || words[0] == "cmp") && is_named_in(command, path);
  });
}

/// A file that was there at the start, and holds the tests' inputs or what they expect.
bool is_test_data(const fs::path& path, const Version& before, std::string_view check, ProjectSources& sources) {
  if (before.kind == Kind::absent) return false;
  const auto has_data_word = [](const std::string& text) {
    return std::ranges::any_of(words_of(to_lower(text), "/._-"),
                               [](const auto& word) { return fits_any(word, kTestDataWords); });
  };
  if (fits_any(path.filename(), kDataNames))
    return has_data_word(path) || is_compared_by(check, path) || sources.is_only_for_tests(path);
  const auto defines = [&](const char* sign) { return contains(before.bytes, sign); };
  return has_data_word(path.stem()) && std::ranges::none_of(kSignsOfCode, defines);
}

}  // namespace

bool has_test_name(const fs::path& path, std::string_view text, const fs::path& root) {
  const std::string name = path.filename();
  if (holds_test_cases(path) || fits_any(name, kTestDataNames) || fits_any(name, kTestSettingNames)) return true;
  fs::path at;
  for (const fs::path& part : path) {
    at /= part;
    if (at != path && fits_any(part, kTestFolders)) return true;
    if (!fits_any(part, kTestOrLibraryNames)) continue;
    if (!is_in_python_package(root, at)) return true;
    if (at == path ? contains(text, "def test_") : folder_holds_test_cases(root / at)) return true;
  }
  return false;
}

bool is_run_by(std::string_view check, const std::string& path) {
  constexpr std::array kInterpreters = {"sh", "bash", "zsh", "python*", "node", "ruby", "perl", "source", "."};
  std::string text(check);
  std::ranges::replace_if(text, [](char c) { return contains("&|()\n", {&c, 1}); }, ';');
  for (const std::string_view command : split(text, ';')) {
    std::string previous;
    for (const std::string& word : words_of(command, " \t\"'")) {
      if (word.starts_with('-') || contains(word, "=")) continue;
      const bool is_run = previous.empty() || fits_any(fs::path(previous).filename(), kInterpreters);
      if (is_run && fs::path(word).filename() == fs::path(path).filename()) return is_named_in(check, path);
      previous = word;
    }
  }
  return false;
}

bool holds_test_cases(const fs::path& path) { return fits_any(path.filename(), kTestCaseNames); }

bool is_named_in(std::string_view check, const std::string& path) {
  // After `cd ci`, the paths in the command are relative to that folder.
  const bool names_folder = contains(check, path.substr(0, path.find('/')));
  return std::ranges::any_of(words_of(check, " ;:&|()<>=\"'`\t\n"), [&](std::string_view word) {
    if (word.starts_with("./")) word.remove_prefix(2);
    return word == path || word.ends_with("/" + path) || (names_folder && path.ends_with("/" + std::string(word)));
  });
}

bool is_test_file(const std::string& path, const Version& before, std::string_view check, const fs::path& root,
                  ProjectSources& sources) {
  if (has_test_name(path, before.bytes, root) || fits_any("/" + path, kLauncherSettings)) return true;
  fs::path at;
  for (const fs::path& part : fs::path(path)) {
    at /= part;
    std::error_code error;
    const bool is_new = before.kind == Kind::absent && (at == path || !fs::exists(root / at, error));
    if (is_new && fits_any(part, kRunnerOverrides) && !is_in_python_package(root, at)) return true;
  }
  return is_check_script(path, before, check, sources) || is_test_data(path, before, check, sources);
}

std::vector<std::string> test_files_among(const std::vector<workspace::diff::ChangedFile>& files) {
  std::vector<std::string> found;
  for (const workspace::diff::ChangedFile& file : files) {
    if (has_test_name(file.path, "", "/nonexistent")) found.push_back(file.path);
  }
  return found;
}

}  // namespace smith::checks
