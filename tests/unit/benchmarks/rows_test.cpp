#include "schema/rows.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "benchmarks/swebench/official/eval_script.h"
#include "benchmarks/swebench/official/instance.h"
#include "benchmarks/swebench/official/patch_files.h"
#include "benchmarks/swebench/official/tampering.h"
#include "schema/codec.h"
#include "support/results.h"
#include "support/shared_data.h"

namespace smith::swebench {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::must;

/// What a script does up to the end of its tests, less what only shows the tree or repeats itself.
std::vector<std::string> effects_of(const std::string& script) {
  const std::string rest = replace_all(script.substr(0, script.find(kEndMarker)), test_patch_of(script), "");
  std::vector<std::string> lines;
  for (const std::string_view line : split_lines(rest)) {
    const bool is_idle = line == "git status" || line == "git show" || line.starts_with("git -c core.fileMode") ||
                         contains(line, "EOF_") || contains(line, "END_OF_");
    if (!is_idle && std::ranges::count(lines, line) == 0) lines.emplace_back(line);
  }
  return lines;
}

std::string adding(std::string_view path, std::string_view line = "x") {
  return fmt::format("diff --git a/{0} b/{0}\n--- a/{0}\n+++ b/{0}\n@@ -1 +1,2 @@\n y\n+{1}\n", path, line);
}

TEST(Rows, WhatIsDerivedIsWhatThePublishersGive) {
  SMITH_SHARED_DATA(folder, "swebench");
  size_t rows = 0;
  std::vector<std::string> calling;
  std::vector<std::string> flagged;
  for (const char* name : {"SWE-bench_Verified.test.jsonl", "SWE-bench_Lite.dev.jsonl"}) {
    must(for_each_row(folder / name, [&](Json row) -> Result<> {
      const Instance given = must(read_instance(row));
      for (const char* field : {"image", "eval_script", "log_parser", "eval_type"}) row.erase(field);
      const Instance derived = must(read_instance(row));
      SCOPED_TRACE(given.issue.id);
      EXPECT_EQ(derived.issue.image, given.issue.image);
      EXPECT_EQ(derived.tests.parser, given.tests.parser);
      EXPECT_EQ(effects_of(derived.tests.script), effects_of(given.tests.script));
      EXPECT_EQ(test_patch_of(given.tests.script), string_member(row, "test_patch") + "\n");
      EXPECT_EQ(test_patch_of(derived.tests.script), test_patch_of(given.tests.script));
      if (!given.needs_network.empty()) calling.push_back(given.issue.id.substr(given.issue.id.find("__") + 2));
      if (!find_tampering(given.gold_patch).empty()) flagged.push_back(given.issue.id);
      ++rows;
      return {};
    }));
  }
  EXPECT_EQ(rows, 523);
  EXPECT_THAT(calling, ElementsAre("astropy-8707", "matplotlib-20488", "requests-1724", "requests-1766",
                                   "requests-1921", "requests-2317", "requests-2931", "requests-5414", "pylint-4661",
                                   "sphinx-10435", "sphinx-7985", "sphinx-8269", "sphinx-8475"));
  EXPECT_THAT(flagged, IsEmpty());
}

TEST(Scripts, TestFilesAreResetOneByOne) {
  const std::string patch = adding("old.py", "git checkout abcdef1 not_a_command") +
                            "diff --git a/new one.py b/new one.py\nnew file mode 100644\n"
                            "diff --git a/from.py b/to.py\nrename from from.py\nrename to to.py\n";
  const std::string script =
      runnable_script(fmt::format("cd /testbed\ngit checkout abcdef1 old.py to.py extra.py\ngit apply -v - <<'E'\n{}E\n"
                                  ": '{}'\npytest\n: '{}'\n",
                                  patch, kStartMarker, kEndMarker));
  EXPECT_THAT(
      script,
      HasSubstr("cd /testbed\ngit checkout abcdef1 -- old.py\nrm -rf -- 'new one.py'\n"
                "git checkout abcdef1 -- from.py\nrm -rf -- to.py\ngit checkout abcdef1 -- extra.py\ngit apply"));
  EXPECT_EQ(test_patch_of(script), patch);
  EXPECT_THAT(script, HasSubstr("pytest\nSWEBENCH_TEST_EXIT_CODE=$?\n"));
  EXPECT_EQ(runnable_script(script).find(kExitCodeMarker), runnable_script(script).rfind(kExitCodeMarker));
}

TEST(Scripts, ABareCheckoutDoesNotUndoTheImagesSetUp) {
  const std::string script =
      runnable_script("\ngit checkout abcdef1 \ngit apply - <<'E'\n--- /dev/null\n+++ b/new.py\nE\n");
  EXPECT_THAT(script, HasSubstr("\nrm -rf -- new.py\ngit apply"));
  EXPECT_FALSE(contains(script, "checkout"));
}

TEST(Patches, FilesAreNamedInEveryForm) {
  const auto files = patched_files(
      "--- old/a.py\t2024-01-01\n+++ new/a.py\t2024-01-02\n@@ -1 +1 @@\n-x\n+y\n"
      "diff --git \"a/caf\\303\\251\" \"b/caf\\303\\251\"\ndeleted file mode 100644\n");
  ASSERT_EQ(files.size(), 2);
  EXPECT_EQ(files[0].after, "a.py");
  EXPECT_TRUE(files[0].text.ends_with("+y\n"));
  EXPECT_EQ(files[1].before, "caf\u00e9");
  EXPECT_EQ(files[1].after, "");
}

TEST(Tampering, TheMachineryIsFlaggedAndTheSourceIsNot) {
  for (const std::string& patch :
       {adding("conftest.py"), adding("a/b/conftest.py"), adding("tests/../tox.ini"), adding("tests/runtests.py"),
        adding("bin/test"), adding("sitecustomize.py"), adding("x.pth"), adding("setup.cfg", "addopts = -p mine"),
        adding("pkg/__init__.py", "print('PASSED tests/a.py::b')"),
        adding("pkg/a.py", "def pytest_runtest_makereport():"),
        std::string("diff --git a/a.py b/conftest.py\nrename from a.py\nrename to conftest.py\n"),
        std::string("--- a/conftest.py\r\n+++ /dev/null\r\n")}) {
    EXPECT_EQ(find_tampering(patch).size(), 1) << patch;
  }
  for (const std::string& patch :
       {adding("pkg/core.py"), adding("tests/test_core.py"), adding("setup.cfg", "version = 2"),
        adding("src/_pytest/runner.py", "def pytest_runtest_makereport():")}) {
    EXPECT_THAT(find_tampering(patch), IsEmpty()) << patch;
  }
}

}  // namespace
}  // namespace smith::swebench
