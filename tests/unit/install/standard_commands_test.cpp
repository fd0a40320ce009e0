#include "install/standard_commands.h"

#include <gmock/gmock.h>

#include "support/results.h"

namespace smith::install {
namespace {

using Tree = std::map<std::string, std::string>;

std::string planned(const Tree& tree, const std::string& command, const std::vector<std::string>& changed = {}) {
  Needs needs;
  needs.add_command(command);
  for (const std::string& path : changed) needs.add_changed_file(path);
  const auto read = [&](const std::vector<std::string>& paths) -> Result<workspace::diff::Files> {
    workspace::diff::Files files;
    for (const std::string& path : paths) {
      if (tree.contains(path)) files[path] = {workspace::diff::Kind::file, tree.at(path)};
    }
    return files;
  };
  return testing::must(standard_commands(needs, read)).command;
}

TEST(StandardCommands, TheNearestLockFileNamesThePackageManager) {
  EXPECT_EQ(planned({{"package.json", ""}}, "npm i left-pad"), "npm install");
  EXPECT_EQ(planned({{"web/a/package.json", ""}, {"web/pnpm-lock.yaml", ""}, {"package-lock.json", ""}}, "true",
                    {"web/a/package.json"}),
            "(cd web && pnpm install)");
  EXPECT_EQ(planned({{"a/Cargo.toml", ""}, {"Cargo.lock", ""}}, "cd /testbed/a && cargo add b"), "cargo fetch");
  EXPECT_EQ(planned({{"a b/go.mod", ""}, {"go.sum", ""}}, "true", {"a b/go.mod"}), "(cd 'a b' && go mod download)");
}

TEST(StandardCommands, PipInstallsOnlyWhatAManifestDeclares) {
  const Tree tree = {{"pyproject.toml",
                      "\xEF\xBB\xBF[project]\r\ndependencies = ['a>=1', '--target=x']\r\n"
                      "[project.optional-dependencies]\r\ntest = ['B_c', 'd']\r\ndocs = ['e']\r\n"}};
  EXPECT_EQ(planned(tree, "pip install undeclared b-c"), "python3 -m pip install 'a>=1' B_c");
  EXPECT_EQ(planned(tree, "pip install -e '.[test]'"), "python3 -m pip install -e '.[test]'");
  EXPECT_EQ(planned(tree, "uv add --optional docs f --group none"), "uv sync --inexact --extra docs");
  EXPECT_EQ(planned({{"requirements/dev.txt", ""}}, "uv pip install a", {"requirements/dev.txt"}),
            "uv pip install -r requirements/dev.txt");
  EXPECT_EQ(planned({}, "pip install undeclared"), "");
}

TEST(StandardCommands, TheLatestChoiceBetweenPipAndUvCounts) {
  const Tree tree = {{"pyproject.toml", "[project]\ndependencies = ['a']\n"}};
  for (const char* command : {"uv add a || pip install a", "uv pip install a | tail; pip3.12 install a",
                              "pip install uv a", "pip install a; uv --version; which uv pip"})
    EXPECT_EQ(planned(tree, command), "python3 -m pip install a") << command;
  EXPECT_EQ(planned(tree, "pip install a || uv pip install a; pip list"), "uv pip install a");
}

TEST(StandardCommands, AnOptionOrASubshellMayNameTheFolder) {
  const Tree tree = {
      {"web/package.json", ""}, {"core/Cargo.toml", ""}, {"api/setup.py", ""}, {"setup.py", ""}, {"dev.txt", ""}};
  EXPECT_EQ(planned(tree, "npm --prefix web ci"), "(cd web && npm install)");
  EXPECT_EQ(planned(tree, "pnpm --dir=/testbed/web install"), "(cd web && pnpm install)");
  EXPECT_EQ(planned(tree, "cargo fetch --manifest-path core/Cargo.toml"), "(cd core && cargo fetch)");
  EXPECT_EQ(planned(tree, "(cd web && npm ci) && pip install -rdev.txt"),
            "(cd web && npm install) && python3 -m pip install -r dev.txt");
  EXPECT_EQ(planned(tree, "pip install --requirement=dev.txt"), "python3 -m pip install -r dev.txt");
  EXPECT_EQ(planned(tree, "pip install -e /testbed"), "python3 -m pip install -e .");
  EXPECT_EQ(planned(tree, "pip install -e './api[test]'"), "(cd api && python3 -m pip install -e '.[test]')");
}

TEST(StandardCommands, NothingOutsideTheProjectCounts) {
  const Tree tree = {{"tests/fixtures/a/package.json", ""}, {"package.json", ""}, {"/tmp/r.txt", ""}, {"../r.txt", ""}};
  EXPECT_EQ(planned(tree, "cd /tmp && npm i a; pip install -r /tmp/r.txt", {"tests/fixtures/a/package.json"}), "");
  EXPECT_EQ(planned(tree, "pip install -r ../r.txt -r /tmp/r.txt"), "");
}

}  // namespace
}  // namespace smith::install
