#include "checks/usual_check.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "workspace/secrets/git_folder.h"
#include "workspace/toolchains/user_places.h"

namespace smith::checks {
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

}  // namespace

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

}  // namespace smith::checks
