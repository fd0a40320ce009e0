// Telling an answer from an action, where a user reads replies in text.

#include <gtest/gtest.h>

#include "agent/formats/reply.h"

namespace smith::agent {
namespace {

TEST(Words, AnAnswerIsKeptWholeWithTheCodeThatItShows) {
  for (const std::string& reply : std::vector<std::string>{
           "It adds two numbers.", "42", "Run this:\n```sh\npytest -q\n```", "So:\n```py\nprint(add(1, 2))\n```",
           "It is:\n```python\ndef add(a, b):\n    return a - b\n```\nThat subtracts.",
           "It ends with\n```python\nreturn self.total\n```\nand nothing else.", "```diff\n-a\n+b\n```",
           "The call is:\n\nadd(1, 2)\n\nIt gives 3.", "It printed:\n```\nadd(1, 2)\n```",
           "Like so:\n```json\n{\"port\": 80}\n```", "I used `read_file(path)` for that.",
           "Two facts.\nObservation: it is slow.\nSo cache it.", std::string(5'000, 'a') + " is the name."}) {
    const Action action = parse_words(reply).value_or(Action{});
    EXPECT_TRUE(action.is_answer) << reply;
    EXPECT_EQ(action.thought, reply);
    EXPECT_EQ(action.code, "");
  }
}

TEST(Words, ReasoningIsNoPartOfTheAnswer) {
  for (const char* reply : {"<think>\n```python\nprint(1)\n```\n</think>\nIt is 1.", "Hm.\n</think>\n\nIt is 1.\n"})
    EXPECT_EQ(parse_words(reply).value_or(Action{}).thought, "It is 1.");
}

TEST(Words, AReplyThatActsOrSaysNothingIsNoAnswer) {
  for (const char* reply : {"```python\nx = 1\n```", "Let me see.\n```python\nprint(x)\n```\nThat will show it.",
                            "```python\nfor i in range(3):\n    x += i\n```", "```py\nprint(read_file('a'))\n```",
                            "```\nrun_command('ls')\n```", "I will look.\nread_file('a.py')", "print(6 * 7)",
                            "<tool_call>{\"name\": \"read_file\", \"arguments\": {\"filepath\": \"a\"}}</tool_call>",
                            "", " \n", "<think>\nStill thinking", "<think>\nDone.\n</think>"})
    EXPECT_FALSE(parse_words(reply)) << reply;
}

}  // namespace
}  // namespace smith::agent
