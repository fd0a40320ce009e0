#include "tools/definitions.h"
#include "tools/project.h"
#include "tools/search_tools.h"

namespace smith::tools {
namespace {

struct Search : Project {
  Search() {
    put("pkg/shapes.py",
        "class Box:\n    def area(self):\n        return 1\n\nclass Disc:\n    def area(self):\n        return 3\n");
    put("a_test.py", "from pkg import Box\narea = Box().area()\nsubarea = 1\n");
    put("lib/area.c", "int perimeter(void) {\r\n  return 4; /* caf\xE9 */\r\n}\r\n");
    put(".gitignore", "out/\n");
    put("out/gen.py", "def area(): pass\n");
    put(".git/config", "area");
  }
  std::string search(const std::string& pattern, const std::string& files = "") {
    return must(search_code(paths, {pattern, files}, {}));
  }
  std::string definition(const std::string& name) { return must(find_definition(paths, {name}, {})); }
};

TEST_F(Search, PutsSourceFirstAndSkipsIgnoredFiles) {
  EXPECT_EQ(search("Box|def area\\(\\)"),
            "/testbed/pkg/shapes.py:1 class Box:\n/testbed/a_test.py:1 from pkg import Box\n"
            "/testbed/a_test.py:2 area = Box().area()");
  EXPECT_EQ(search("return 4"), "/testbed/lib/area.c:2 return 4; /* café */");
  EXPECT_EQ(search("void\\) \\{$"), "/testbed/lib/area.c:1 int perimeter(void) {");
}

TEST_F(Search, FollowsDotIgnoreFilesIfTheTopHasOne) {
  put("pkg/.ignore", "shapes.py\n");
  EXPECT_EQ(search("return 3"), "/testbed/pkg/shapes.py:7 return 3");
  put(".ignore", "");
  EXPECT_EQ(search("return 3"), "No matches.");
}

TEST_F(Search, TriesAPatternAsPlainText) {
  EXPECT_THAT(search("def area("), StartsWith("/testbed/pkg/shapes.py:2 def area(self):"));
  EXPECT_THAT(search("area(self)"), StartsWith("/testbed/pkg/shapes.py:2 def area(self):"));
  EXPECT_THAT(search("Box:\n    def"), StartsWith("/testbed/pkg/shapes.py:1 class Box:"));
  EXPECT_THAT(error_of(search_code(paths, {"nowhere("}, {})).message, HasSubstr("unclosed group"));
  EXPECT_EQ(search("--files"), "No matches.");
}

TEST_F(Search, TakesGlobsAndPaths) {
  for (const char* files : {"*.py", "shapes.py", "pkg", "pkg/*.py", "/testbed/pkg/shapes.py", "/testbed/**/s*.py"}) {
    EXPECT_EQ(search("return [34]", files), "/testbed/pkg/shapes.py:7 return 3") << files;
  }
  EXPECT_EQ(search("return", "*.rs"), "No file matches file_pattern.");
}

TEST_F(Search, SaysWhereTheRestIs) {
  put("many.txt", repeated("needle\n", 40));
  EXPECT_THAT(search("needle"), EndsWith(":30 needle\n[10 more in many.txt (10); narrow the pattern or file_pattern]"));
  put("many.txt", repeated("needle\n", 100'000));
  EXPECT_THAT(search("needle"), HasSubstr("[at least 4970 more"));
}

TEST_F(Search, FindsDefinitionsInAnyLanguage) {
  EXPECT_EQ(definition("area"),
            "/testbed/pkg/shapes.py:2 def area(self):  [in Box, to line 3]\n"
            "/testbed/pkg/shapes.py:6 def area(self):  [in Disc, to line 7]");
  EXPECT_EQ(definition("Disc.area"),
            "/testbed/pkg/shapes.py:6 def area(self):  [in Disc, to line 7]\n7:         return 3");
  EXPECT_EQ(definition("perimeter"),
            "/testbed/lib/area.c:1 int perimeter(void) {  [to line 3]\n2:   return 4; /* café */\n3: }");
  EXPECT_EQ(definition("subarea"), "/testbed/a_test.py:3 subarea = 1");
  put("x.unknown", "pub fn rare() {}\nrare()\n");
  EXPECT_EQ(definition("rare"), "/testbed/x.unknown:1 pub fn rare() {}");
  EXPECT_EQ(definition("absent"), "No file holds that name.");
}

TEST_F(Search, ALongBodyIsCut) {
  put("big.py", "def big():\n" + repeated("    pass\n", 100));
  EXPECT_THAT(definition("big"), EndsWith("\n61:     pass\n[go on with read_file, start_line=62]"));
  put("big.py", "def big():\n" + repeated("    " + repeated("x", 500) + "\n", 20));
  EXPECT_THAT(definition("big"), EndsWith("x\n[go on with read_file, start_line=7]"));
}

TEST_F(Search, FindsLettersInBothEncodings) {
  put("u.py", "café\n");
  EXPECT_EQ(search("café"), "/testbed/u.py:1 café\n/testbed/lib/area.c:2 return 4; /* café */");
  EXPECT_EQ(search("©"), "No matches.");
}

TEST_F(Search, ReferencesAreWholeWordsLessTheDefinition) {
  EXPECT_EQ(must(find_references(paths, {"area", "/testbed/pkg/shapes.py", 2}, {})),
            "/testbed/pkg/shapes.py:6 def area(self):\n/testbed/a_test.py:2 area = Box().area()");
}

TEST_F(Search, ListsAFolderOrAPattern) {
  EXPECT_EQ(must(list_files(paths, {}, {})), ".gitignore\na_test.py\nlib/\nout/\npkg/");
  EXPECT_EQ(must(list_files(paths, {"/testbed", "*.py"}, {})), "a_test.py\npkg/shapes.py");
  EXPECT_EQ(must(list_files(paths, {"pkg/", "*.py"}, {})), "pkg/shapes.py");
  for (int at = 0; at < 105; ++at) put(fmt::format("many/{}", at), "");
  EXPECT_THAT(must(list_files(paths, {"many"}, {})), EndsWith("[5 more; narrow the directory or the pattern]"));
}

}  // namespace
}  // namespace smith::tools
