#include "tools/command.h"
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
  std::string search(const std::string& pattern, const std::string& files = "", const std::string& encoding = "") {
    searcher.forget();
    return must(search_code(searcher, {pattern, files, encoding}, {})).shown;
  }
  std::string definition(const std::string& name) {
    searcher.forget();
    return must(find_definition(searcher, {name}, {})).shown;
  }
  std::string list(const std::string& folder = "", const std::string& pattern = "") {
    return must(list_files(searcher, {folder, pattern}, {})).shown;
  }

  Searcher searcher{paths};
  std::string note = "\n[not UTF-8, so read as Latin-1: /testbed/lib/area.c; search_code and read_file take encoding=]";
};

TEST_F(Search, PutsSourceFirstAndSkipsIgnoredFiles) {
  EXPECT_EQ(search("Box|def area\\(\\)"),
            "/testbed/pkg/shapes.py:1 class Box:\n/testbed/a_test.py:1 from pkg import Box\n"
            "/testbed/a_test.py:2 area = Box().area()");
  EXPECT_EQ(search("return 4"), "/testbed/lib/area.c:2 return 4; /* café */" + note);
  EXPECT_EQ(search("void\\) \\{$"), "/testbed/lib/area.c:1 int perimeter(void) {" + note);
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
  EXPECT_THAT(error_of(search_code(searcher, {"nowhere("}, {})).message, HasSubstr("unclosed group"));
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
            "/testbed/pkg/shapes.py:6 def area(self):  [in Disc, to line 7]\n"
            "[pkg/shapes.py, after line 2]\n3:         return 1\n[pkg/shapes.py, after line 6]\n7:         return 3");
  EXPECT_EQ(definition("Disc.area"),
            "/testbed/pkg/shapes.py:6 def area(self):  [in Disc, to line 7]\n7:         return 3");
  EXPECT_EQ(definition("perimeter"),
            "/testbed/lib/area.c:1 int perimeter(void) {  [to line 3]\n2:   return 4; /* café */\n3: }" + note);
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
  EXPECT_EQ(search("café"), "/testbed/lib/area.c:2 return 4; /* café */\n/testbed/u.py:1 café" + note);
  EXPECT_EQ(search("©"), "No matches." + note);
}

TEST_F(Search, ReadsEachFileInItsEncoding) {
  fs::remove(folder.path() / "lib/area.c");
  put("jp.py", "# coding: shift_jis\nword = '\x95\x5C'\n");
  put("wide.txt", std::string("\xFF\xFEw\0o\0r\0d\0\x68\x88", 12));
  put("wider.txt", std::string("\0\0\xFE\xFF\0\0\0w\0\0\0o\0\0\0r\0\0\0d\0\0\x88\x68", 24));
  for (const char* pattern : {"表", "word", "word.*[^']'?$"}) {
    EXPECT_EQ(search(pattern), "/testbed/jp.py:2 word = '表'\n/testbed/wide.txt:1 word表\n/testbed/wider.txt:1 word表");
  }
  EXPECT_EQ(search("\\\\", "jp.py"), "No matches.");
  put("price.txt", "5 \x80\n");
  EXPECT_EQ(search("€|表", "*.{py,txt}", "cp1252"),
            "/testbed/jp.py:2 word = '表'\n/testbed/price.txt:1 5 €\n/testbed/wide.txt:1 word表\n/testbed/wider.txt:1 "
            "word表");
  EXPECT_THAT(error_of(search_code(searcher, {"x", "", "klingon"}, {})).message,
              HasSubstr("no encoding named KLINGON"));
}

TEST_F(Search, BracketsInANameThatExistsAreNoPattern) {
  for (const char* name : {"app/[id]/page.ts", "app/i/page.ts", "app/{{name}}/page.ts", "app/[...all].ts"})
    put(name, "leaf");
  for (const char* files :
       {"app/[id]", "app/[id]/*.ts", "[id]/page.ts", "**/[id]/[pq]age.{ts,js}", "/testbed/app/[id]/*"}) {
    EXPECT_EQ(search("leaf", files), "/testbed/app/[id]/page.ts:1 leaf") << files;
  }
  EXPECT_EQ(list("app/[id]/", "*.ts"), "app/[id]/page.ts");
  EXPECT_EQ(list("", "{{name}}/*"), "app/{{name}}/page.ts");
  EXPECT_EQ(list("", "[...all].ts"), "app/[...all].ts");
  EXPECT_EQ(list("", "app/[ix]/*.ts"), "app/i/page.ts");
}

TEST_F(Search, SeesATrackedFileThatIsIgnored) {
  put("out/kept.py", "def kept(): pass\n");
  put("out/kept.txt", "kept\n");
  put("out/other.py", "kept\n");
  must(run_command(paths, {"rm -r .git && git init -q && git add -f out/kept.*"}, {}));
  EXPECT_EQ(search("kept"), "/testbed/out/kept.py:1 def kept(): pass\n/testbed/out/kept.txt:1 kept");
  EXPECT_EQ(search("kept", "*.py"), "/testbed/out/kept.py:1 def kept(): pass");
  EXPECT_EQ(search("kept", "pkg"), "No matches.");
  EXPECT_EQ(list("", "*.txt"), "out/kept.txt");
  EXPECT_THAT(definition("kept"), StartsWith("/testbed/out/kept.py:1"));
}

TEST_F(Search, AHitHasItsWholeLine) {
  const std::string line = "  needle" + repeated("x", 5000);
  put("wide.js", line + "\r\n");
  EXPECT_EQ(must(search_code(searcher, {"needle"}, {})).fields["hits"][0]["text"], line);
}

TEST_F(Search, ReferencesAreWholeWordsLessTheDefinition) {
  EXPECT_EQ(must(find_references(searcher, {"area", "/testbed/pkg/shapes.py", 2}, {})).shown,
            "/testbed/pkg/shapes.py:6 def area(self):\n/testbed/a_test.py:2 area = Box().area()");
}

TEST_F(Search, ListsAFolderOrAPattern) {
  EXPECT_EQ(list(), ".gitignore\na_test.py\nlib/\nout/\npkg/");
  EXPECT_EQ(list("/testbed", "*.py"), "a_test.py\npkg/shapes.py");
  EXPECT_EQ(list("pkg/", "*.py"), "pkg/shapes.py");
  for (int at = 0; at < 105; ++at) put(fmt::format("many/{}", at), "");
  EXPECT_THAT(list("many"), EndsWith("[5 more; narrow the directory or the pattern]"));
}

}  // namespace
}  // namespace smith::tools
