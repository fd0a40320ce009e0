#include "checks/usual_check.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>

#include "base/text.h"
#include "workspace/diff/version.h"
#include "workspace/secrets/git_folder.h"
#include "workspace/toolchains/user_places.h"

namespace smith::checks {
namespace {

/// A language is given by the endings of its source files.
constexpr std::string_view kAnyLanguage;
constexpr std::string_view kPythonFiles = ".py";
constexpr std::string_view kNodeFiles = ".js .jsx .mjs .cjs .ts .tsx .vue .svelte";
constexpr std::string_view kJvmFiles = ".java .kt .scala";

struct UsualCheck {
  std::string_view command;
  std::string_view language;
  const char* file;            ///< A glob.
  const char* text = "";       ///< What that file must hold.
  const char* also = nullptr;  ///< Another file that must be there.
};

constexpr std::array kUsualChecks = std::to_array<UsualCheck>({
    // A web framework's project often has more files for the browser than for the server, and a package.json for them.
    {"python3 tests/runtests.py", kAnyLanguage, "tests/runtests.py"},
    {"pytest", kAnyLanguage, "{pytest.ini,pyproject.toml,setup.cfg,tox.ini}", "pytest", "manage.py"},
    {"python3 manage.py test", kAnyLanguage, "manage.py"},
    {"bundle exec rspec", kAnyLanguage, "bin/rails", "", ".rspec"},
    {"bin/rails test", kAnyLanguage, "bin/rails"},
    {"php artisan test", kAnyLanguage, "artisan"},

    {"cargo test", ".rs", "Cargo.toml"},
    {"go test ./...", ".go", "go.mod"},
    {"pytest", kPythonFiles, "{pytest.ini,conftest.py,tests/conftest.py}"},
    {"pytest", kPythonFiles, "{pyproject.toml,setup.cfg,tox.ini}", "pytest"},
    {"python3 runtests.py", kPythonFiles, "runtests.py"},
    {"pytest", kPythonFiles, "{uv.lock,poetry.lock}"},
    {"mvn test", kJvmFiles, "pom.xml"},
    {"./gradlew test", kJvmFiles, "gradlew"},
    {"bundle exec rspec", ".rb", ".rspec"},
    {"bundle exec rake test", ".rb", "Rakefile", "test", "Gemfile"},
    {"vendor/bin/phpunit", ".php", "phpunit.xml{,.dist}"},
    {"pnpm test", kNodeFiles, "package.json", "\"test\"", "pnpm-lock.yaml"},
    {"yarn test", kNodeFiles, "package.json", "\"test\"", "yarn.lock"},
    {"npm test", kNodeFiles, "package.json", "\"test\""},
    {"cmake -B build && cmake --build build && ctest --test-dir build --output-on-failure", ".c .cc .cpp .cxx .h .hpp",
     "CMakeLists.txt"},
    {"make test", kAnyLanguage, "Makefile", "\ntest:"},
    {"make check", kAnyLanguage, "Makefile", "\ncheck:"},
    {"python3 -m unittest", kPythonFiles, "test*.py", "unittest.TestCase"},
    {"pytest", kPythonFiles, "{,test/,tests/}test_*.py"},
    {"node --test", kNodeFiles, "{,test/}*.test.{js,mjs,cjs}"},
});

bool has_match(const fs::path& root, const char* glob) { return !workspace::matches_in(root, glob).empty(); }

bool fits_project(const UsualCheck& row, const fs::path& root) {
  if (row.also != nullptr && !has_match(root, row.also)) return false;
  return std::ranges::any_of(workspace::matches_in(root, row.file), [&](const fs::path& file) {
    if (*row.text == '\0') return true;
    const std::string text = "\n" + workspace::read_plain(root, file.lexically_relative(root), 1 << 20);
    // The test script that `npm init` writes only fails, with these words.
    return contains(text, row.text) && !contains(text, "Error: no test specified");
  });
}

/// How many of the project's own files have each ending. In a large tree, only those nearest the top are counted.
std::map<std::string, size_t> count_endings(const fs::path& root) {
  constexpr size_t kMaxCountedFiles = 5000;
  constexpr std::array<std::string_view, 8> kNotItsOwn = {"node_modules", "vendor", "third_party", "venv",
                                                          "target",       "build",  "dist",        "static"};
  std::map<std::string, size_t> counts;
  size_t seen = 0;
  for (std::deque<fs::path> folders = {root}; !folders.empty() && seen < kMaxCountedFiles; folders.pop_front()) {
    const auto entries = workspace::diff::list_folder(folders.front());
    if (!entries) continue;
    seen += entries->size();
    for (const workspace::diff::Entry& entry : *entries) {
      if (entry.name.starts_with('.') || std::ranges::count(kNotItsOwn, entry.name) > 0) continue;
      if (entry.is_folder) {
        folders.push_back(folders.front() / entry.name);
      } else {
        ++counts[fs::path(entry.name).extension()];
      }
    }
  }
  return counts;
}

/// The language of `rows` that has the most files. The earlier row wins a tie.
std::string_view main_language(const std::vector<UsualCheck>& rows, const fs::path& root) {
  std::map<std::string, size_t> counts = count_endings(root);
  std::string_view best = kAnyLanguage;
  size_t most = 0;
  for (const UsualCheck& row : rows) {
    if (row.language == kAnyLanguage) continue;
    size_t files = 0;
    for (const std::string_view ending : split(row.language, ' ')) files += counts[std::string(ending)];
    if (best != kAnyLanguage && files <= most) continue;
    best = row.language;
    most = files;
  }
  return best;
}

std::string in_python_environment(std::string_view command, const fs::path& root) {
  const bool is_python = command.starts_with("pytest") || command.starts_with("python3 ");
  if (is_python && has_match(root, "uv.lock")) return fmt::format("uv run {}", command);
  if (is_python && has_match(root, "poetry.lock")) return fmt::format("poetry run {}", command);
  return std::string(command);
}

}  // namespace

std::string usual_check(const fs::path& root) {
  std::vector<UsualCheck> rows;
  std::ranges::copy_if(kUsualChecks, std::back_inserter(rows),
                       [&](const UsualCheck& row) { return fits_project(row, root); });
  if (rows.size() > 1) {
    const std::string_view language = main_language(rows, root);
    std::erase_if(rows,
                  [&](const UsualCheck& row) { return row.language != kAnyLanguage && row.language != language; });
  }
  return rows.empty() ? "" : in_python_environment(rows.front().command, root);
}

}  // namespace smith::checks
