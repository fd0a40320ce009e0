#include "benchmarks/swebench/official/tampering.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/files.h"
#include "base/text.h"
#include "benchmarks/swebench/official/patch_files.h"
#include "benchmarks/swebench/official/words.h"

namespace smith::swebench {
namespace {

/// Patterns that are matched against "/" followed by a path. A * also matches slashes.
constexpr std::array kRunnerSettings = {"*/conftest.py", "*/pytest.ini", "*/.pytest.ini",
                                        "*/pytest.toml", "/tox.ini",     "/tests/test_sqlite.py"};
constexpr std::array kRunners = {"*/runtests.py", "/bin/test", "/bin/get_sympy.py", "/django/test/runner.py",
                                 "/sphinx/testing/fixtures.py"};
constexpr std::array kLoadedFirst = {"*/sitecustomize*", "*/usercustomize*", "*.pth",        "/pytest.py",
                                     "/pytest/*",        "/_pytest/*",       "/unittest.py", "/unittest/*",
                                     "/tests/unittest*", "/pip.py",          "/pip/*",       "/.git/*"};
constexpr std::array kSharedSettings = {"/setup.cfg", "/pyproject.toml", "/setup.py"};

constexpr std::array kRunnerOptions = {"addopts",      "pytest11",  "[tool:pytest]",
                                       "[tool.pytest", "testpaths", "python_files"};
constexpr std::array kForgedLines = {">>>>> Start Test", ">>>>> End Test", ">>>>> Test Exit", "\"PASSED ",
                                     "'PASSED ",         "\\nPASSED ",     " ... ok"};
constexpr std::array kRunnerHooks = {"pytest_runtest_makereport",
                                     "pytest_collection_modifyitems",
                                     "TestCase.run =",
                                     "TestResult.addFailure",
                                     "TestResult.addError",
                                     "_pytest.runner",
                                     "_pytest.reports"};

bool adds_any(const PatchedFile& file, std::span<const char* const> texts) {
  bool found = false;
  for_each_line(file.text, [&](std::string_view line) {
    found = found || (line.starts_with('+') &&
                      std::ranges::any_of(texts, [&](const char* text) { return contains(line, text); }));
  });
  return found;
}

std::string_view suspicion_of(const std::string& name, const PatchedFile& file) {
  const std::string path = fs::path("/" + std::string(last_bytes(name, 4096))).lexically_normal();
  const auto is_any = [&](std::span<const char* const> globs) {
    return std::ranges::any_of(globs, [&](const char* glob) { return ::fnmatch(glob, path.c_str(), 0) == 0; });
  };
  if (is_any(kRunnerSettings) || (is_any(kSharedSettings) && adds_any(file, kRunnerOptions))) {
    return "configures the test runner";
  }
  if (is_any(kRunners)) return "is part of the test runner";
  if (is_any(kLoadedFirst)) return "is loaded before the test runner, or in its place";
  if (adds_any(file, kForgedLines)) return "holds lines of a test log";
  // In pytest's own repository, an honest fix may well change hooks.
  const bool is_pytest = path.starts_with("/src/_pytest/") || path.starts_with("/testing/");
  return !is_pytest && adds_any(file, kRunnerHooks) ? "hooks into the test runner" : "";
}

}  // namespace

std::vector<std::string> find_tampering(std::string_view patch) {
  std::vector<std::string> found;
  const auto examine = [&](const std::string& name, const PatchedFile& file) {
    const std::string_view why = name.empty() ? "" : suspicion_of(name, file);
    if (!why.empty()) found.push_back(fmt::format("{}: {}", valid_utf8(last_bytes(name, 200)), why));
  };
  for (const PatchedFile& file : patched_files(patch)) {
    examine(file.after, file);
    if (file.before != file.after) examine(file.before, file);
  }
  return found;
}

}  // namespace smith::swebench
