#include "tasks/repo_usual_check.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "workspace/git_folder.h"
#include "workspace/user_places.h"

namespace smith::tasks {
namespace {

struct UsualCheck {
  const char* command;
  const char* file;            ///< A glob.
  const char* text = "";       ///< What that file must hold.
  const char* also = nullptr;  ///< Another file that must be there.
};

constexpr std::array kUsualChecks = std::to_array<UsualCheck>({
    {"cargo test", "Cargo.toml"},
    {"go test ./...", "go.mod"},
    {"uv run pytest", "uv.lock"},
    {"poetry run pytest", "poetry.lock"},
    {"pnpm test", "package.json", "\"test\"", "pnpm-lock.yaml"},
    {"yarn test", "package.json", "\"test\"", "yarn.lock"},
    {"npm test", "package.json", "\"test\""},
    {"mvn test", "pom.xml"},
    {"cmake -B build && cmake --build build && ctest --test-dir build --output-on-failure", "CMakeLists.txt"},
    {"python3 manage.py test", "manage.py"},
    {"pytest", "{pytest.ini,conftest.py,tests/conftest.py}"},
    {"pytest", "{pyproject.toml,setup.cfg,tox.ini}", "pytest"},
    {"make test", "Makefile", "\ntest:"},
    {"make check", "Makefile", "\ncheck:"},
    {"python3 -m unittest", "test*.py", "unittest.TestCase"},
    {"pytest", "{,test/,tests/}test_*.py"},
    {"node --test", "{,test/}*.test.{js,mjs,cjs}"},
});

constexpr std::array kBuiltPlaces = {"build/", "target/", "out/build/", "cmake-build-"};

bool runs_built_program(std::string_view command) {
  std::string_view program = command.substr(0, command.find(' '));
  if (program == "ctest") return !contains(command, "--build-and-test") && !contains(command, " -S");
  if (program.starts_with("./")) program.remove_prefix(2);
  // A script or a Python environment in such a folder reads the sources.
  if (contains(program, ".") || contains(program, "/py")) return false;
  return std::ranges::any_of(kBuiltPlaces, [&](const char* place) { return program.starts_with(place); });
}

bool builds_nothing(std::string_view command) {
  const std::string_view program = command.substr(0, command.find(' '));
  if (program == "cmake") return !contains(command, "--build") && !contains(command, "--workflow");
  return program.empty() || program == "cd" || program == "tee" || program == "tail" || runs_built_program(command);
}

}  // namespace

std::string stale_check_warning(std::string_view check) {
  std::string text = replace_all(replace_all(check, "2>&1", ""), "\t", " ");
  std::ranges::replace_if(text, [](char c) { return contains("&|()\n", {&c, 1}); }, ';');
  std::vector<std::string_view> commands = split(text, ';');
  for (std::string_view& command : commands) command = trim(command);
  if (std::ranges::none_of(commands, runs_built_program) || !std::ranges::all_of(commands, builds_nothing)) return {};
  return "the check builds nothing, so it tests the programs that were built before the patch. Begin it with your "
         "build, such as: cmake --build build &&";
}

std::string usual_check(const fs::path& root) {
  for (const UsualCheck& row : kUsualChecks) {
    if (row.also != nullptr && workspace::matches_in(root, row.also).empty()) continue;
    for (const fs::path& file : workspace::matches_in(root, row.file)) {
      if (*row.text == '\0') return row.command;
      const std::string text = "\n" + workspace::read_plain(root, file.lexically_relative(root), 1 << 20);
      if (contains(text, row.text)) return row.command;
    }
  }
  return {};
}

}  // namespace smith::tasks
