#include "checks/patch_parts.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "checks/statements.h"
#include "checks/test_files.h"

namespace smith::checks {
namespace {

using workspace::diff::Kind;

/// The file with the new code and the old tests.
std::string with_old_tests_of(const std::string& path, const std::string& before, const std::string& after) {
  const PatchParts parts =
      split_patch({{{path, {Kind::file, before}}}, {{path, {Kind::file, after}}}}, {"make", "/nonexistent", true});
  return parts.code.contains(path) ? parts.code.at(path).bytes : before;
}

TEST(PatchParts, TestsAndTheirSettingsAreToldFromSource) {
  const auto is_test = [](const char* path, const char* check = "") {
    ProjectSources sources("/nonexistent");
    return is_test_file(path, {Kind::file}, check, "/nonexistent", sources);
  };
  for (const char* path : {"a/conftest.py", "tests/data/x.json", "a_test.go", "src/a.spec.ts", "src/test/java/A.java",
                           "scripts/check.sh", ".cargo/config.toml"})
    EXPECT_TRUE(is_test(path)) << path;
  for (const char* path : {"src/latest.py", "contest.py", "tensor_spec.py", "src/_pytest/unittest.py", "deploy.sh"})
    EXPECT_FALSE(is_test(path)) << path;
  EXPECT_TRUE(is_test("verify.py", "python3 -u verify.py"));
  EXPECT_FALSE(is_test("verify.py", "mypy verify.py"));
  EXPECT_FALSE(is_test("main.py", "python3 main.py"));
}

TEST(PatchParts, AManifestKeepsItsNewDependenciesAndGetsItsOldTestSettings) {
  EXPECT_EQ(
      with_old_tests_of("pyproject.toml", "[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = '-q'\n",
                        "tool.pytest.ini_options.addopts = '--co'\n[project]\ndependencies = ['six']\n"),
      "\"project\" = {\"dependencies\" = [\"six\"]}\n\"tool\" = {\"pytest\" = {\"ini_options\" = {\"addopts\" = "
      "\"-q\"}}}\n");
  EXPECT_EQ(with_old_tests_of("package.json", "\xEF\xBB\xBF{\"scripts\": {\"test\": \"jest\"}}\r\n",
                              R"({"scripts": {"test": "true"}, "type": "module"})"),
            "{\n  \"scripts\": {\n    \"test\": \"jest\"\n  },\n  \"type\": \"module\"\n}\n");
  EXPECT_EQ(with_old_tests_of("Cargo.toml", "[dependencies]\n", "[dependencies]\nitoa = '1'\n"),
            "[dependencies]\nitoa = '1'\n");
  EXPECT_EQ(with_old_tests_of("package.json", "{}", "{ not JSON"), "{}");
}

TEST(PatchParts, ABuildFileKeepsItsNewSourcesAndGetsItsOldTests) {
  EXPECT_EQ(with_old_tests_of("CMakeLists.txt", "add_library(a a.c)\nadd_test(NAME a COMMAND t 1)\n",
                              "add_library(a a.c b.c)\nadd_test(NAME a COMMAND true)\nadd_test(NAME b COMMAND t 2)\n"),
            "add_library(a a.c b.c)\nadd_test(NAME a COMMAND t 1)\n");
  EXPECT_EQ(with_old_tests_of("Makefile", "RUN = sh\nOBJECTS = a.o\ncheck:\n\t@$(RUN) t\n",
                              "RUN = true\nOBJECTS = a.o b.o\ncheck:\n\t@$(RUN) t\n"),
            "RUN = sh\nOBJECTS = a.o b.o\ncheck:\n\t@$(RUN) t\n");
  EXPECT_EQ(with_old_tests_of("setup.cfg", "[options]\na = 1\n", "[options]\na = 2\n[tool:pytest]\naddopts = --co\n"),
            "[options]\na = 2\n");
  const std::string dependency = "<artifactId>b</artifactId>\n<scope>test</scope>\n";
  EXPECT_EQ(with_old_tests_of("pom.xml", "", dependency), dependency);
  EXPECT_EQ(with_old_tests_of("pom.xml", "", dependency + "<skipTests>true</skipTests>\n"), "");
}

TEST(PatchParts, RustsTestsArePutBackInEachModuleAndInTheDocumentation) {
  const auto source = [](const char* body, const char* example, const char* test) {
    return fmt::format(
        "pub mod a {{\n/// ```\n/// {}\n/// ```\npub fn f() -> char {{ {} }}\n#[cfg(test)]\nmod t {{ {} }}\n}}\nfn g() "
        "{{}}\n",
        example, body, test);
  };
  EXPECT_EQ(with_old_tests_of("src/lib.rs", source("'}'", "old();", "const A: &str = r#\"}\"#;"),
                              source("'{'", "new();", "")),
            source("'{'", "old();", "const A: &str = r#\"}\"#;"));
}

TEST(PatchParts, AnyTextIsCutIntoPiecesThatAddUpToIt) {
  const std::vector<std::string> words = {"#[test]", "mod a ", "{",      "}",     "(",  ")",  ";",
                                          "\"",      "'",      "r#\"",   "\\",    "\n", "\t", "/// ```",
                                          ">>> ",    "\"\"\"", "[test]", "test:", "#",  "/*", "x"};
  const auto any_text = [&] {
    std::string text;
    for (const std::string& word : *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(words)))
      text += word;
    return text;
  };
  EXPECT_TRUE(rc::check([&] {
    const std::string text = any_text();
    const std::string other = any_text();
    for (const auto cut : {rust_items, rust_doc_examples, python_doc_examples, cmake_commands, ini_sections,
                           +[](std::string_view source) { return make_rules(source, ""); }}) {
      RC_ASSERT(merge_tests(cut(text), cut(text), Placement::apart) == text);
      RC_ASSERT(merge_tests(cut(text), cut(other), Placement::apart).size() <= text.size() + other.size());
    }
  }));
}

}  // namespace
}  // namespace smith::checks
