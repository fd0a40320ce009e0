#include <random>

#include <gmock/gmock.h>

#include "base/text.h"
#include "frontends/chat/input/composer.h"

namespace smith::chat {
namespace {

constexpr size_t kTestColumns = 20;

std::vector<KeyPress> keys_in(std::string_view bytes, size_t piece = 1000) {
  KeyDecoder decoder;
  std::vector<KeyPress> keys;
  for (size_t at = 0; at < bytes.size(); at += piece)
    for (const KeyPress& key : decoder.add(bytes.substr(at, piece))) keys.push_back(key);
  for (const KeyPress& key : decoder.flush()) keys.push_back(key);
  return keys;
}

/// The text, with a bar for the cursor.
std::string edited_by(std::string_view bytes) {
  Editor editor;
  for (const KeyPress& key : keys_in(bytes)) editor.press(key, kTestColumns);
  return std::string(editor.text()).insert(editor.cursor(), "|");
}

Intent type_into(Composer& composer, std::string_view bytes) {
  Intent last;
  for (const KeyPress& key : keys_in(bytes)) last = composer.press(key, kTestColumns);
  return last;
}

TEST(ChatKeys, AreTheSameInAnyPieces) {
  const std::vector<KeyPress> wanted = {
      {Key::text, "é"}, {Key::word_left}, {Key::paste, "a\n\033[Ab\n\x03"}, {Key::new_line}, {Key::escape}};
  for (const size_t piece : {1U, 2U, 5U, 100U})
    EXPECT_EQ(keys_in("é\033[1;5D\033[15~\033[200~a\r\n\033[Ab\r\x03\033[201~\033\r\033", piece), wanted);
}

TEST(ChatEditor, HasTheUsualKeys) {
  EXPECT_EQ(edited_by("one two\x01X\x05Y"), "Xone twoY|");
  EXPECT_EQ(edited_by("one src/two\x17"), "one |");
  EXPECT_EQ(edited_by("one src/two\033\x7f"), "one src/|");
  EXPECT_EQ(edited_by("a b c\x17\x17\x01\x19"), "b c|a ");
  EXPECT_EQ(edited_by("one two\033b\x0b"), "one |");
  EXPECT_EQ(edited_by("日e\u0301👨\u200d👩\x7f\x02"), "日|e\u0301");
  EXPECT_EQ(edited_by("日本語\nabcd\033[A"), "日本|語\nabcd");
}

TEST(ChatEditor, KeepsItsCursorOnTheTextAfterAnyKeys) {
  const std::vector<std::string> keys = {
      "a",    " ",    "日",   "\u0301", "\n",   "\x7f", "\x02",  "\x06",
      "\x10", "\x0e", "\x17", "\x0b",   "\x15", "\x19", "\033d", "\033[200~long\tpasted\033 text\033[201~"};
  std::mt19937 random(1);
  Editor editor;
  for (int round = 0; round < 3000; ++round) {
    if (round % 100 == 0) editor = {};
    editor.press(keys_in(keys[random() % keys.size()]).front(), kTestColumns);
    const std::string before = editor.text().substr(0, editor.cursor());
    ASSERT_EQ(valid_utf8(before), before);
    const Editor::Layout layout = editor.layout(kTestColumns);
    ASSERT_LT(layout.cursor.row, layout.rows.size());
    for (const Line& row : layout.rows) ASSERT_LE(row.width(), kTestColumns);
  }
}

TEST(ChatComposer, TextThatWasBeingTypedAnswersNoQuestion) {
  const std::vector<Choice> choices = {{"y", "Yes"}, {"a", "Always, for this project"}, {"n", "No"}};
  for (const auto& [before, after] : std::vector<std::pair<std::string, std::string>>{
           {"y", ""}, {"y", "es"}, {"tr", "y"}, {"", "yes and also"}, {"", "\033[200~y\033[201~"}}) {
    Composer composer(nullptr, nullptr);
    type_into(composer, before);
    composer.offer(choices);
    EXPECT_EQ(type_into(composer, after + "\r").kind, Intent::Kind::send) << before << after;
    EXPECT_EQ(type_into(composer, "\r").kind, Intent::Kind::nothing);
    EXPECT_EQ(type_into(composer, "Always\r").choice, 1);
  }
}

TEST(ChatComposer, TheArrowsAnswerAndKeepTheDraft) {
  Composer composer(nullptr, nullptr);
  type_into(composer, "a draft");
  composer.offer({{"y", "Yes"}, {"n", "No"}});
  EXPECT_EQ(type_into(composer, "\033[B\033[B\r").choice, 1);
  composer.offer({});
  EXPECT_EQ(type_into(composer, "\r").text, "a draft");
}

TEST(ChatHistory, LastsAndStaysSmall) {
  const Result<TempFolder> folder = TempFolder::make();
  const fs::path file = folder->path() / "history.jsonl";
  InputHistory first(file);
  for (int number = 0; number < 40; ++number) first.add(fmt::format("{}\n{}", number, std::string(10'000, ' ')));
  for (const char* entry : {"fix the parser", "two\nlines", "use API_KEY=sk-0123456789abcdefghij"}) first.add(entry);
  EXPECT_LT(fs::file_size(file), 300'000);

  InputHistory second(file);
  EXPECT_EQ(second.older("draft"), "two\nlines");
  EXPECT_EQ(second.newer(), "draft");
  EXPECT_EQ(second.older_match("PARS"), "fix the parser");
  EXPECT_THAT(second.older("fix the parser").value_or(""), ::testing::StartsWith("39\n"));
}

TEST(ChatCompletion, RanksPaths) {
  const std::vector<std::string> paths = {"src/", "src/calc.py", "src/lib/", "src/lib/calc.h", "calc.py", "local.c"};
  EXPECT_THAT(matching_paths(paths, "calc"),
              ::testing::ElementsAre("calc.py", "src/calc.py", "src/lib/calc.h", "local.c"));
  EXPECT_THAT(matching_paths(paths, "src/"), ::testing::ElementsAre("src/calc.py", "src/lib/", "src/lib/calc.h"));
}

}  // namespace
}  // namespace smith::chat
