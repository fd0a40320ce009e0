#include "tools/file_tools.h"

#include <sys/stat.h>

#include <random>

#include "base/text.h"
#include "tools/document.h"
#include "tools/project.h"
#include "tools/read_file.h"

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
  Result<std::string> read(const ReadFile& request) {
    const Reply reply = SMITH_TRY(read_lines(paths, request, {}));
    return reply.shown;
  }
  std::string why_not(std::string_view bytes, const std::string& old_text) {
    put("f.txt", bytes);
    return error_of(edit("f.txt", old_text, "")).message;
  }
  FileTools files{paths};
};

TEST_F(Files, ReadsNumberedLinesHoweverTheyAreStored) {
  put("a.txt", "\xEF\xBB\xBFone\r\ncafé\r\nthree");
  EXPECT_EQ(must(read({"/testbed/a.txt"})), "1: one\n2: café\n3: three");
  EXPECT_EQ(must(read({"a.txt", 2, 2})), "2: café");
  EXPECT_EQ(must(read({"a.txt", 0, -1})), "1: one\n2: café\n3: three");
  EXPECT_EQ(error_of(read({"a.txt", 9})).message, "/testbed/a.txt has only 3 lines");
}

TEST_F(Files, ALongReadSaysHowToGoOn) {
  put("long.txt", repeated("x\n", 500));
  EXPECT_THAT(must(read({"long.txt"})), EndsWith("200: x\n[500 lines in all; go on with start_line=201]"));
  EXPECT_THAT(must(read({"long.txt", 1, 900})), EndsWith("500: x"));
  put("wide.txt", repeated(repeated("é", 5000) + "\n", 50));
  const std::string wide = must(read({"wide.txt", 1, 50}));
  EXPECT_LT(wide.size(), 14'000);
  EXPECT_THAT(wide, HasSubstr("é [... 9,000 more bytes]"));
  EXPECT_THAT(wide, HasSubstr("go on with start_line="));
}

TEST_F(Files, WhatIsNotTextIsRefusedByName) {
  put("blob", std::string("a\0b", 3));
  ::mkfifo((folder.path() / "fifo").c_str(), 0600);
  EXPECT_THAT(error_of(read({"blob"})).message, StartsWith("/testbed/blob: it is binary"));
  EXPECT_EQ(error_of(read({"fifo"})).message, "/testbed/fifo is not a regular file");
  EXPECT_EQ(error_of(files.write({"fifo", "x"}, {})).message, "/testbed/fifo is not a regular file");
  EXPECT_EQ(error_of(read({"gone"})).message, "/testbed/gone: No such file or directory");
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

TEST_F(Files, AFileKeepsItsEncodingUnlessAnotherIsAsked) {
  put("u.txt", std::string("\xFF\xFEh\0\r\0\n\0", 8));
  must(files.write({"u.txt", "o\n"}, {}));
  EXPECT_EQ(get("u.txt"), std::string("\xFF\xFEo\0\r\0\n\0", 8));
  must(files.write({"u.txt", "é\n", "utf-8"}, {}));
  EXPECT_EQ(get("u.txt"), "é\r\n");
  must(files.write({"u.txt", "é\n", "cp1252"}, {}));
  EXPECT_EQ(get("u.txt"), "\xE9\r\n");
  must(files.write({"new.txt", "a", "utf-16"}, {}));
  EXPECT_EQ(get("new.txt"), std::string("\xFF\xFE"
                                        "a\0",
                                        4));
}

TEST_F(Files, ACodingLineIsFollowedAlsoWhenItChanges) {
  must(files.write({"m.txt", "# coding: latin_1\né\n"}, {}));
  EXPECT_EQ(get("m.txt"), "# coding: latin_1\n\xE9\n");
  EXPECT_THAT(error_of(edit("m.txt", "é", "é€")).message, HasSubstr("LATIN1 cannot hold '€'"));
  must(edit("m.txt", "latin_1", "utf-8"));
  EXPECT_EQ(get("m.txt"), "# coding: utf-8\né\n");
  EXPECT_EQ(edited("x\n\xFF\n", "x", "# coding: cp1251"), "# coding: cp1251\n\xFF\n");
  EXPECT_EQ(edited("# encoding: whatever fits\nx\n", "x", "€"), "# encoding: whatever fits\n€\n");
  EXPECT_EQ(edited("open(encoding='cp1252')\nx\n", "x", "€"), "open(encoding='cp1252')\n€\n");
}

TEST_F(Files, BytesOfNoKnownEncodingAreNamed) {
  put("a.txt", "caf\xE9 \x81\n");
  EXPECT_THAT(must(read({"a.txt", 1, 1})), ::testing::AllOf(StartsWith("1: café"), HasSubstr("pass encoding=")));
  EXPECT_THAT(must(edit("a.txt", "caf", "th")), HasSubstr("pass encoding="));
  EXPECT_THAT(error_of(read({"a.txt", {}, {}, "cp1252"})).message, EndsWith("line 1 is not valid CP1252"));
  EXPECT_THAT(error_of(read({"a.txt", {}, {}, "cp1252//IGNORE"})).message, HasSubstr("not the name of an encoding"));
  put("b.txt", "# coding: ascii\n\xE9\n");
  EXPECT_THAT(must(read({"b.txt"})), HasSubstr("line 2 is not valid ASCII"));
}

TEST_F(Files, ACharacterWithTwoFormsKeepsItsOwn) {
  EXPECT_EQ(edited("#coding:cp932\n\xED\x40 x \xFA\x5C\n\xED\x40\n", "x", "yy\n"),
            "#coding:cp932\n\xED\x40 yy\n \xFA\x5C\n\xED\x40\n");
  put("f.txt", "x é \xE9 è x\n");
  must(files.write({"f.txt", "y é é è y\n"}, {}));
  EXPECT_EQ(get("f.txt"), "y é \xE9 è y\n");
}

TEST_F(Files, UndecodedBytesAreNotWrittenAsText) {
  const std::string bytes = "# coding: gb18030\n\xD6\xD0\nx\n";
  put("f.txt", bytes);
  EXPECT_THAT(error_of(files.write({"f.txt", readable(bytes) + "y\n"}, {})).message, HasSubstr("undecoded"));
}

TEST_F(Files, AnEditThatFailsOnSomethingInvisibleSaysWhat) {
  EXPECT_THAT(why_not("top\nten\u00A0kg\n", "ten kg"),
              HasSubstr("Line 2 has a no-break space (U+00A0) where old_str has a space."));
  EXPECT_THAT(why_not("a\u200Bb\n", "ab"), HasSubstr("a zero-width character (U+200B) where old_str has 'b'"));
  EXPECT_THAT(why_not("if x:\n\treturn\n", "    return"), HasSubstr("Line 2 has a tab where old_str has a space"));
  EXPECT_THAT(why_not("first \nsecond\n", "first\nsecond"), HasSubstr("a space where old_str has the end of the line"));
  EXPECT_THAT(why_not("the cafe\u0301 is open\n", "the café is"),
              HasSubstr("combining mark U+0301 where old_str has 'é'"));
  EXPECT_THAT(why_not("say \u201Chello there\n", "say \"hello there"), HasSubstr("(U+201C) where old_str has '\"'"));
}

TEST_F(Files, AnEditMayReplaceAllOrChangeNothing) {
  put("f.txt", "aa\r\naaa\n");
  EXPECT_THAT(must(edit("f.txt", "a", "a")), HasSubstr("no change"));
  EXPECT_THAT(error_of(edit("f.txt", "z", "z")).message, HasSubstr("is not in"));
  EXPECT_EQ(must(files.edit({"f.txt", "aa", "aa\nb", true}, {})), "Edited /testbed/f.txt in 2 places");
  EXPECT_EQ(get("f.txt"), "aa\r\nb\r\naa\nba\n");
}

TEST_F(Files, AMoveOverwritesNothing) {
  put("a/x", "x");
  put("y", "y");
  EXPECT_EQ(must(files.move({"a/", "b/c"}, {})), "Moved /testbed/a to /testbed/b/c");
  EXPECT_THAT(error_of(files.move({"y", "b/c/x"}, {})).message, HasSubstr("exists"));
  EXPECT_THAT(error_of(files.move({"b", "b/d/e"}, {})).message, HasSubstr("into itself"));
  EXPECT_THAT(error_of(files.move({"a", "z"}, {})).message, HasSubstr("No such file"));
  EXPECT_EQ(get("b/c/x") + get("y"), "xy");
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
              EndsWith("2 times. Pass replace_all=True, or add a neighbouring line to choose one:\n3:     return "
                       "total\n6:     return total"));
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
        must(splice(head + middle + tail, {{readable(head).size(), readable(middle).size(), wanted}}));
    ASSERT_EQ(readable(after), readable(head) + wanted + readable(tail));
    ASSERT_TRUE(after.starts_with(head) && after.ends_with(tail));
  }
}

}  // namespace
}  // namespace smith::tools
