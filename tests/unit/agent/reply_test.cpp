#include "agent/formats/reply.h"

#include <map>
#include <random>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "agent/tactics/runaway.h"
#include "base/text.h"
#include "schema/codec.h"
#include "support/results.h"
#include "support/shared_data.h"

namespace smith::agent {
namespace {

using ::testing::HasSubstr;
using testing::must;

struct Parsed {
  std::string reply;
  std::string code;
  std::string note;  ///< Part of what the model is told. Empty if it is told nothing.
};

void expect_parsed(const std::vector<Parsed>& cases, Ending ending = Ending::whole) {
  for (const auto& [reply, code, note] : cases) {
    SCOPED_TRACE(reply);
    const Action action = parse_action(reply, ending);
    EXPECT_EQ(action.code, code);
    EXPECT_THAT(join(action.notes, "\n"), HasSubstr(note));
    EXPECT_EQ(action.notes.empty(), note.empty());
  }
}

TEST(Reply, TakesAFenceInAnyState) {
  expect_parsed({
      {"Think.\n```python\nprint(1)\n```\nDone.", "print(1)", ""},
      {"Think.\r\n```Python\r\nx = 1\r\nprint(x)\r\n```\r\n", "x = 1\nprint(x)", ""},
      {"Look:```py\nprint(1)```", "print(1)", ""},
      {"```python print(1)```", "print(1)", ""},
      {"```python\n```python\nprint(1)\n```", "print(1)", ""},
      {"1. Run:\n   ```python\n   if x:\n       print(1)\n   ```", "if x:\n    print(1)", ""},
      {"~~~python\nprint(1)\n~~~", "print(1)", ""},
      {"<code>\nprint(1)\n</code>", "print(1)", ""},
      {"I will use a ```python block now.\n```python\nprint(1)\n```", "print(1)", ""},
      {"```python\ndef f(:\n```", "def f(:", ""},
      {"```\nprint(1)\n```", "print(1)", "no `python` tag"},
      {"```\nx = 1\nprint(x)\n1/0\n```", "x = 1\nprint(x)\n1/0", "no `python` tag"},
      {"```python\nprint(1)\n", "print(1)", "not closed"},
      {"```python\nprint(1)\n<end_code>", "print(1)", "not closed"},
      {"```python\nprint(1)\n\nThis prints the number.", "print(1)", "not closed"},
  });
}

TEST(Reply, RunsAStringWholeWhateverItHolds) {
  for (const std::string code :
       {"text = '''\n```python\nx = 1\n```\n'''\nprint(text)", "print('```')", "print(\"<end_code>\")  # a ``` here",
        "s = \"\"\"\nObservation: 1\n<think>\n</think>\n\"\"\"\nprint(s)",
        "print('</think><tool_call>f</tool_call>')"}) {
    expect_parsed({{"Here:\n```python\n" + code + "\n```\nDone.", code, ""}, {code, code, "no fence"}});
  }
}

TEST(Reply, PassesOverWhatIsOnlyQuoted) {
  for (const std::string quoted :
       {"```\nTraceback (most recent call last):\n  File \"a.py\", line 1\nValueError: x\n```",
        "```python\nTraceback (most recent call last):\n    f(1)\n```", "```python\n>>> f(1)\n2\n```",
        "```python\nif a:\n    return f(a)\n```", "```python\nthing.save(now=True)\n```", "```diff\n-a\n+b\n```",
        "```text\nf(1)\n```", "```\nfoo(1)\n```", "```python\n# a comment\n```"}) {
    expect_parsed({{"I saw\n" + quoted + "\nso:\n```python\nprint(1)\n```", "print(1)", ""}});
  }
}

std::string fenced(std::string_view lead, std::string_view code) {
  return fmt::format("{}\n```python\n{}\n```\n", lead, code);
}

TEST(Reply, PassesOverCodeThatItsProseDescribes) {
  for (const std::string& quoted :
       {fenced("The parser calls it like this:", "tree = build(tokens)"), fenced("In main.py:", "tree = b.build(x)"),
        fenced("I looked. The script has:", "print(total)"), fenced("The failing test:", "assert build([]) == 1"),
        fenced("It currently reads", "save(tree)") + fenced("and line 9 is", "tree = load(path)")}) {
    for (const char* real : {"print(1)", "tree = read_file('a.py')\nprint(tree)", "edit_file('a', 'tree = b', 'c')"})
      expect_parsed({{quoted + fenced("Let me see.", real), real, "quotation"}});
  }
}

TEST(Reply, TakesNoBlockOfTheModelsOwnForAQuotation) {
  const std::string then = fenced("Then:", "print(2)");
  expect_parsed({
      {fenced("First I build it:", "tree = build(1)") + then, "tree = build(1)", "did not run"},
      {fenced("The file has this:", "text = read_file('a')") + then, "text = read_file('a')", "did not run"},
      {fenced("Compute the sum:", "print(sum(row))") + then, "print(sum(row))", "did not run"},
      {fenced("The tree:", "t = build(1)") + fenced("Show:", "print(f'{t}')"), "t = build(1)", "did not run"},
      {fenced("This shows it:", "print(f(1))") + fenced("So:", "final_answer(3)"), "print(f(1))", "did not run"},
      {fenced("It has one line:", "def f(): return 1") + fenced("Test:", "print(f())"),
       "def f(): return 1\n\nprint(f())", "as one"},
  });
}

TEST(Reply, ATagThatProseMentionsEndsNoReasoning) {
  for (const std::string prose :
       {"It strips </think> from the text.", "The marker is </think>.", "The marker is </think>", "(</think>) ends it",
        "</think> is a marker.", "Both <think> and </think> occur.", "<think> opens it.", "See `</thinking>`",
        "```text\n</think>\n```"}) {
    expect_parsed({{fenced("Look.", "print(1)") + prose, "print(1)", ""},
                   {"Look.\n" + fenced(prose, "print(1)"), "print(1)", ""}});
  }
}

TEST(Reply, KnowsEachFamilysMarksOfReasoning) {
  for (const auto& [open, close] : std::map<std::string, std::string>{
           {"<seed:think>", "</seed:think>"},
           {"◁think▷", "◁/think▷"},
           {"<|channel>thought", "<channel|>"},
           {"<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"},
           {"", "No. </think> Here:"}}) {
    expect_parsed({{open + fenced("Perhaps", "bad()") + fenced(close, "good()"), "good()", ""}});
  }
}

TEST(Reply, JoinsBlocksUntilOneNeedsItsResult) {
  expect_parsed({
      {"```python\ndef f(): return 1\n```\nTest:\n```python\nprint(f())\n```", "def f(): return 1\n\nprint(f())",
       "as one"},
      {"```python\nprint(1)\n``````python\nprint(2)\n```", "print(1)\n\nprint(2)", "as one"},
      {"```python\nprint(1)\n```\n```python\nprint(1)\n```", "print(1)", ""},
      {"```python\nrun_tests()\n```\nThey pass.\n```python\nfinal_answer(1)\n```", "run_tests()", "did not run"},
      {"```python\nimport math\n```\nThen\n```python\nmath.factorial(5)\n```", "import math", "did not run"},
  });
}

TEST(Reply, NeverRunsReasoningOrWhatFollowsAnInventedObservation) {
  expect_parsed({
      {"<think>\n```python\nbad()\n```\n</think>\n```python\ngood()\n```", "good()", ""},
      {"maybe\n```python\nbad()\n```\n</think>```python\ngood()\n```", "good()", ""},
      {"maybe\n```python\nbad()\n</think>\n```python\ngood()\n```", "good()", ""},
      {"maybe\n```python\nbad()\n```\nOutput: 3\nNo.\n</think>\n```python\ngood()\n```", "good()", ""},
      {"maybe\n<tool_call>bad()</tool_call>\nNo.</think>\n```python\ngood()\n```", "good()", ""},
      {"maybe\nAction: bad\nAction Input: 1\n</think>", "", "No code"},
      {"<think>a</think>Or <think>\n```python\nbad()\n```\n</think>\n```python\ngood()\n```", "good()", ""},
      {"```python\ngood()\n```\nObservation: 1\n<think>\nso\n</think>\n```python\nbad()\n```", "good()", "ignored"},
      {"<function=f><parameter=text>a\n</think>\nb</parameter>", R"(print(f(text="a\n</think>\nb")))", "tool call"},
      {"<think>\n```python\nbad()\n```", "", "reasoning never ended"},
      {"<think>\nbad_call()\n</think>\nNo idea.", "", "No code"},
      {"```python\nx = 1\n```\nObservation: 1\n```python\nbad()\n```", "x = 1", "ignored"},
      {"```python\nx = 1\n```\nOutput:\n1\n```python\nbad()\n```", "x = 1", "ignored"},
      {"good()\nObservation: 1\n```python\nbad()\n```", "good()", "ignored"},
      {"I run it.\nObservation: 42\n```python\nfinal_answer(42)\n```", "", "observation yourself"},
      {"Observation: it failed.\n```python\ngood()\n```", "good()", ""},
  });
}

TEST(Reply, TurnsToolCallsIntoPython) {
  const std::string read = R"(print(read_file(path="a.py", start=3)))";
  expect_parsed({
      {R"(<tool_call>{"name": "read_file", "arguments": {"path": "a.py", "start": 3}}</tool_call>)", read, "tool call"},
      {R"({"name": "read-file", "arguments": "{\"path\": \"a.py\", \"start\": 3}"})", read, "tool call"},
      {"```json\n{\"name\": \"read_file\", \"parameters\": {\"path\": \"a.py\", \"start\": 3}}\n```", read,
       "tool call"},
      {R"([TOOL_CALLS]read_file[ARGS]{"path": "a.py", "start": 3})", read, "tool call"},
      {"Thought: x\nAction: read_file\nAction Input: {\"path\": \"a.py\", \"start\": 3}\nObservation: y", read, "tool"},
      {R"(<invoke name="read_file"><parameter name="path">a.py</parameter><parameter name="start">3</parameter>)", read,
       "tool call"},
      {"<tool_call>\n<function=read_file>\n<parameter=path>\na.py\n</parameter>\n<parameter=start>3</parameter>", read,
       "tool call"},
      {"<tool_call>f<arg_key>old_str</arg_key><arg_value>3</arg_value></tool_call><tool_call>g</tool_call>",
       "print(f(old_str=\"3\"))\nprint(g())", "tool call"},
      {R"(<tool_call>{"name": "f", "arguments": {"a": [true, null, {"b": "```\"\n"}]}})",
       R"(print(f(a=[True, None, {"b": "```\"\n"}])))", "tool call"},
      {R"(<tool_call>{"name": "f(); g", "arguments": {"a=1,b": 2}})", "print(f____g(a_1_b=2))", "tool call"},
      {R"x(<tool_call>{"name": "python", "arguments": {"code": "print(1)"}})x", "print(1)", "tool call"},
      {"Action: final_answer\nAction Input: 42", "final_answer(42)", "tool call"},
      {"Action:\n```python\nprint(1)\n```", "print(1)", ""},
      {"<tool_call>write_file<arg_key>content</arg_key><arg_value>half", "", "No code"},
  });
}

TEST(Reply, TellsBareCodeFromProse) {
  expect_parsed({
      {"Here it is:\n\ndef f(x):\n    return x\n\nIt returns x.", "def f(x):\n    return x", "no fence"},
      {"Let me look.read_file('a.py')", "read_file('a.py')", "no fence"},
      {"The answer is 42.", "", "final_answer"},
      {"sum = 4\nP(0) = 3\nSo f(x) is odd.", "", "No code"},
      {"", "", "empty"},
      {"```bash\nls\n```", "", "`bash` block"},
      {"--- a/x.py\n+++ b/x.py\n@@\n-f(1)\n+f(2)", "", "diff"},
  });
}

TEST(Reply, RunsNoDraftFromReasoningThatWasCutBeforeItsEnd) {
  expect_parsed({{"I could try\n```python\nremove('a')\n```\nbut that would", "", "cut off"},
                 {"Hm.\n</think>\n```python\nprint(1)\n```\nThis prints and", "print(1)", ""}},
                Ending::cut_maybe_reasoning);
}

TEST(Reply, RunsNothingThatReachesACut) {
  expect_parsed({{"```python\nremove('a')\nremove('b')", "", "cut off"},
                 {"remove_all('a')", "", "cut off"},
                 {"```python\nprint(1)\n```\nThis prints and", "print(1)", ""},
                 {"```python\nx = 1\n```\nThen:\n```python\nprint(x", "x = 1", "did not run"}},
                Ending::cut);
  expect_parsed({{"```python\nprint(1)", "print(1)", ""}}, Ending::at_fence);
}

TEST(Reply, KeepsOnlyTheThoughtAndTheCodeForTheHistory) {
  EXPECT_EQ(parse_action("<think>hm</think>Try.```py\nf(1)```\nObservation: 2").canonical(),
            "Try.\n```python\nf(1)\n```");
}

TEST(Reply, RecordedRepliesYieldTheirActionOrFeedback) {
  SMITH_SHARED_DATA(path, "replies.jsonl");
  const std::set<std::string> idle_forms{"empty", "prose_only", "raw_diff", "think_unterminated"};
  // Of other forms: two calls garbled past reading, two diffs, and two markers with nothing after them.
  const std::set<std::string> idle_ids{"r009", "r011", "r038", "r040", "r043", "r137"};
  const std::map<std::string, std::string> exact{
      {"r002", "final_answer(get_patch())"},
      {"r003", "search_function_or_class_definition_in_code(\"coth\")"},
      {"r080", "final_answer(get_patch())"},
      {"r146", R"(read_file(filepath="/testbed/django/db/models/fields/related.py", start_line=1, end_line=1000))"},
      {"r190", "result = run_tests()\nprint(result)"},
      {"r263", R"(print(list_files(pattern="voting*.py")))"},
      {"r276", R"(print(search_function_or_class_definition_in_code(name="Pipeline")))"}};
  const std::string rows = must(read_file(path, 1 << 20));
  ASSERT_EQ(split_lines(rows).size(), 276U);
  for (const std::string_view line : split_lines(rows)) {
    const Json row = must(parse_json(line));
    const std::string id = string_member(row, "id");
    SCOPED_TRACE(id);
    const Action action = parse_action(string_member(row, "reply"));
    EXPECT_EQ(action.code.empty(), idle_forms.contains(string_member(row, "form")) || idle_ids.contains(id));
    EXPECT_FALSE(action.code.empty() && action.notes.empty());
    for (const char* stray : {"```", "</think>", "</thought>", "end_code", "<tool_call>", "Observation:", "Thought: "})
      EXPECT_FALSE(action.code.starts_with(stray) || contains(action.code, std::string("\n") + stray)) << stray;
    EXPECT_EQ(action.code, exact.contains(id) ? exact.at(id) : action.code);
  }
}

TEST(Reply, AnyJumbleOfMarkersYieldsCodeOrFeedback) {
  const std::vector<std::string> pieces{
      "```",    "```python\n", "\n",      "'''",      "\"",          "#", "\\",        "(",       ")",
      "f_x(1)", " ",           "<think>", "</think>", "<tool_call>", "{", "}",         "Action:", "Observation:",
      "\xff",   "é",           "<code>",  "~~~",      "def f():",    ".", "<arg_key>", "[",       "\r"};
  std::mt19937 random(1);
  for (int round = 0; round < 5'000; ++round) {
    std::string reply;
    for (auto count = random() % 16; count > 0; --count) reply += pieces[random() % pieces.size()];
    const Action action = parse_action(reply, static_cast<Ending>(round % 3));
    ASSERT_FALSE(action.code.empty() && action.notes.empty()) << reply;
    ASSERT_EQ(action.canonical(), valid_utf8(action.canonical())) << reply;
  }
}

TEST(RunawayWatch, NoticesTheSameStatementsOrSentencesAgainAndAgain) {
  for (const std::string start : {"```python\n", "So (it's odd:\n```python\nx = [1]\n```\n"}) {
    for (const char* again : {"print(f(7))  # case 7\n", "I don't know that yet. ", "```python\nf()\n```\nAgain.\n"}) {
      RunawayWatch watch(1'500);
      watch.append(start);
      size_t bytes = 0;
      for (; !watch.ran_away() && bytes < 5'000; bytes += std::string_view(again).size()) watch.append(again);
      EXPECT_GE(bytes, 400) << again;
      EXPECT_LT(bytes, 600) << again;
    }
  }
}

TEST(RunawayWatch, LetsAnyTableThrough) {
  const std::vector<std::pair<std::string, std::string>> tables{
      {"", "assert f({0}) == {0}\n"},
      {"if n == 0: pass\n", "elif n == {0}:\n    return {0}\n"},
      {"", "print(f({0}))\n"},
      {"grid = [\n", "    [0, 0, 1, 0, 0, 0],\n"},
      {"write_file('a', \"\"\"\n", "the same\n"},
      {"zeros = '", "00"},
      {"names = dict(\n", "    a{0}=None,\n"}};
  for (const int64_t cap : {200, 1'250, 8'192}) {
    for (const auto& [start, row] : tables) {
      RunawayWatch watch(cap);
      watch.append("Here's the table :)\n```python\n" + start);
      for (int number = 0; number < 1'200; ++number) watch.append(fmt::format(fmt::runtime(row), number));
      EXPECT_FALSE(watch.ran_away()) << cap << " " << row;
    }
  }
}

}  // namespace
}  // namespace smith::agent
