#include "tools/file_tools.h"

#include <sys/stat.h>

#include <random>

#include "base/text.h"
#include "tools/document.h"
#include "tools/project.h"

namespace smith::tools {
namespace {

struct Files : Project {
  Result<std::string> edit(const std::string& name, const std::string& old_text, const std::string& new_text) {
    return files.edit({name, old_text, new_text}, {});
  }
  std::string edited(std::string_view bytes, const std::string& old_text, const std::string& new_text) {
    put("f.txt", bytes);
    must(edit("f.txt", old_text, new_text));
    return get("f.txt");
  }
  FileTools files{paths};
};

TEST_F(Files, ReadsNumberedLinesHoweverTheyAreStored) {
  put("a.txt", "\xEF\xBB\xBFone\r\ncaf\xE9\r\nthree");
  EXPECT_EQ(must(files.read({"/testbed/a.txt"})), "1: one\n2: café\n3: three");
  EXPECT_EQ(must(files.read({"a.txt", 2, 2})), "2: café");
  EXPECT_EQ(must(files.read({"a.txt", 0, -1})), "1: one\n2: café\n3: three");
  EXPECT_EQ(error_of(files.read({"a.txt", 9})).message, "/testbed/a.txt has only 3 lines");
}

TEST_F(Files, ALongReadSaysHowToGoOn) {
  put("long.txt", repeated("x\n", 500));
  EXPECT_THAT(must(files.read({"long.txt"})), EndsWith("200: x\n[500 lines in all; go on with start_line=201]"));
  EXPECT_THAT(must(files.read({"long.txt", 1, 900})), EndsWith("500: x"));
  put("wide.txt", repeated(repeated("é", 5000) + "\n", 50));
  const std::string wide = must(files.read({"wide.txt", 1, 50}));
  EXPECT_LT(wide.size(), 14'000);
  EXPECT_THAT(wide, HasSubstr("é [... 9,000 more bytes]"));
  EXPECT_THAT(wide, HasSubstr("go on with start_line="));
}

TEST_F(Files, WhatIsNotTextIsRefusedByName) {
  put("blob", std::string("a\0b", 3));
  ::mkfifo((folder.path() / "fifo").c_str(), 0600);
  EXPECT_THAT(error_of(files.read({"blob"})).message, StartsWith("/testbed/blob is binary"));
  EXPECT_EQ(error_of(files.read({"fifo"})).message, "/testbed/fifo is not a regular file");
  EXPECT_EQ(error_of(files.write({"fifo", "x"}, {})).message, "/testbed/fifo is not a regular file");
  EXPECT_EQ(error_of(files.read({"gone"})).message, "/testbed/gone: No such file or directory");
}

TEST_F(Files, AnEditChangesOnlyTheBytesThatItNames) {
  EXPECT_EQ(edited("\xEF\xBB\xBFone\r\ntwo\r\nend", "one\ntwo", "1\n2\n3"),
            "\xEF\xBB\xBF"
            "1\r\n2\r\n3\r\nend");
  EXPECT_EQ(edited("a\r\nb\nc\r\n", "a\nb\nc", "a\nB\nc"), "a\r\nB\nc\r\n");
  EXPECT_EQ(edited("caf\xE9 \xFF\n", "café", "cafè ü"), "caf\xE8 \xFC \xFF\n");
  EXPECT_EQ(edited("é è \xFF x\n", "x", "€"), "é è \xFF €\n");
  EXPECT_EQ(edited("a\r\nb", "b", "b\nc"), "a\r\nb\r\nc");
}

TEST_F(Files, LinesInsideAnEditKeepTheirOwnBytes) {
  EXPECT_EQ(edited("a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nc\nD"), "A\r\nb\nc\r\nD\n");
  EXPECT_EQ(edited("a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nB\nC\nD"), "A\r\nB\nC\r\nD\n");
  EXPECT_EQ(edited("a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "new\na\nb\nc\nD"), "new\r\na\r\nb\nc\r\nD\n");
  EXPECT_EQ(edited("é è\n\xFF\nz\n", "è\nÿ\nz", "e è é\nÿ\nZ"), "é e è é\n\xFF\nZ\n");
}

TEST_F(Files, Utf16IsNotOverwrittenAsUtf8) {
  const std::string bytes("\xFF\xFEh\0i\0", 6);
  put("u.txt", bytes);
  EXPECT_THAT(error_of(files.write({"u.txt", "ho\n"}, {})).message, HasSubstr("UTF-16"));
  EXPECT_EQ(get("u.txt"), bytes);
}

TEST_F(Files, AnEditKeepsTheModeAndShowsTheNewLines) {
  put("run.txt", "a\nb\nc\nd\ne\n");
  ::chmod((folder.path() / "run.txt").c_str(), 0750);
  EXPECT_EQ(must(edit("run.txt", "c", "C")), "Edited /testbed/run.txt\n2: b\n3: C\n4: d");
  EXPECT_EQ(fs::status(folder.path() / "run.txt").permissions(), fs::perms(0750));
}

TEST_F(Files, AFailedEditSaysWhatIsThere) {
  const std::string source = "def f(x):\n    total = compute(x, 1)\n    return total\n\ndef g():\n    return total\n";
  put("m.py", source);
  EXPECT_THAT(error_of(edit("m.py", "total = compute(x,1)\nreturn total", "")).message,
              EndsWith("The closest text:\n2:     total = compute(x, 1)\n3:     return total"));
  EXPECT_THAT(error_of(edit("m.py", "return total", "")).message,
              EndsWith("2 times. Add a neighbouring line to choose one:\n3:     return total\n6:     return total"));
  EXPECT_THAT(error_of(edit("m.py", "zzzqqq", "")).message, HasSubstr("nothing there is like it"));
  EXPECT_EQ(get("m.py"), source);
  put("l.txt", "caf\xE9\n");
  EXPECT_THAT(error_of(edit("l.txt", "caf", "€")).message, HasSubstr("Latin-1, which cannot hold '€'"));
}

TEST_F(Files, OnlyANewSyntaxErrorIsReportedAndUntilItIsMended) {
  put("m.py", "x = (1)\ny = 2\n");
  EXPECT_THAT(must(edit("m.py", "(1)", "1)")), HasSubstr("syntax error: line 1"));
  EXPECT_THAT(must(edit("m.py", "y", "z")), HasSubstr("syntax error"));
  EXPECT_THAT(must(edit("m.py", "1)", "1")), Not(HasSubstr("syntax error")));
  put("template.py", "{% if %}\ny = 2\n");
  EXPECT_THAT(must(edit("template.py", "y", "z")), Not(HasSubstr("syntax error")));
  EXPECT_THAT(must(files.write({"new/run.sh", "if true\n"}, {})), HasSubstr("syntax error"));
}

TEST_F(Files, WritingKeepsTheConventionsOfAFileThatExists) {
  EXPECT_EQ(must(files.write({"a/b.txt", "x\r\ny\r\n"}, {})), "Created /testbed/a/b.txt (2 lines)");
  EXPECT_EQ(must(files.write({"a/b.txt", "p\nq\nr\n"}, {})), "Replaced /testbed/a/b.txt (3 lines)");
  EXPECT_EQ(get("a/b.txt"), "p\r\nq\r\nr\r\n");
}

TEST_F(Files, AnEditDropsStaleBytecode) {
  put("m.py", "x = 1\n");
  put("__pycache__/m.cpython-311.pyc", "old");
  must(edit("m.py", "1", "2"));
  EXPECT_TRUE(fs::is_empty(folder.path() / "__pycache__"));
}

TEST(Splice, GivesTheWantedTextAndKeepsTheBytesAround) {
  std::mt19937 random(1);
  const auto draw = [&](const std::vector<std::string>& pieces) {
    std::string text;
    for (auto count = random() % 6; count > 0; --count) text += pieces[random() % pieces.size()];
    return text;
  };
  for (int round = 0; round < 2000; ++round) {
    const std::vector<std::string> stored = {"a", "\n", "\r\n", round % 2 == 0 ? "é" : "\xE9", "b"};
    const std::string head = draw(stored), middle = draw(stored), tail = draw(stored);
    // In Latin-1, "è©©" would be the bytes of one UTF-8 character.
    const std::string wanted = draw({"a", "\n", "é", "è", round % 2 == 0 ? "©" : "ü"});
    const std::string after =
        must(splice(head + middle + tail, readable(head).size(), readable(middle).size(), wanted));
    ASSERT_EQ(readable(after), readable(head) + wanted + readable(tail));
    ASSERT_TRUE(after.starts_with(head) && after.ends_with(tail));
  }
}

}  // namespace
}  // namespace smith::tools
