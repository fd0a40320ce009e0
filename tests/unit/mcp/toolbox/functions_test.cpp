#include "mcp/toolbox/functions.h"

#include <set>

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/child.h"
#include "support/results.h"

namespace smith::testing {
namespace {

/// The Python names of one tool of ours, which comes last, and some of a server called "far".
std::vector<std::string> python_names_of(const std::vector<std::string>& outside) {
  std::vector<mcp::McpFunction> functions;
  for (const std::string& name : outside) functions.push_back({.name = name, .server = "far", .outside = true});
  functions.push_back({.name = "read_file", .server = "smith"});
  mcp::choose_python_names(functions);
  std::vector<std::string> names;
  for (const mcp::McpFunction& function : functions) names.push_back(function.python_name);
  return names;
}

TEST(McpFunctions, AwkwardNamesBecomeSafeAndOursWin) {
  EXPECT_THAT(python_names_of({"a-b", "a_b", "a.b", "class", "print", "final_answer", "2fa", "größe", "__import__",
                               "read_file", "ValueError"}),
              ::testing::ElementsAre("far_a_b", "a_b", "far_a_b_2", "class_", "print_", "final_answer_", "_2fa",
                                     "gr__e", "x__import__", "far_read_file", "ValueError_", "read_file"));
}

TEST(McpFunctions, AnyNamesBecomeDistinctIdentifiers) {
  EXPECT_TRUE(rc::check([] {
    const auto name = rc::gen::container<std::string>(3, rc::gen::element('i', 'd', 'f', '_', '-', '2', '\xc3', '\0'));
    const std::vector<std::string> names = python_names_of(*rc::gen::container<std::vector<std::string>>(name));
    RC_ASSERT(std::set(names.begin(), names.end()).size() == names.size());
    for (const std::string& each : names)
      RC_ASSERT(::testing::Value(each, ::testing::MatchesRegex("[a-z_][a-z0-9_]*")));
  }));
}

TEST(McpFunctions, NoKeywordOrBuiltinOfTheRealPythonIsHidden) {
  const char* code = "import builtins, json, keyword; print(json.dumps(keyword.kwlist + dir(builtins)))";
  const Captured python = must(capture({.argv = {"python3", "-ISc", code}}, Deadline::after(Seconds(120))));
  const auto reserved = must(schema::parse<std::vector<std::string>>(python.out));
  ASSERT_GT(reserved.size(), 100U);
  EXPECT_THAT(python_names_of(reserved), ::testing::Each(::testing::Not(::testing::AnyOfArray(reserved))));
}

TEST(McpFunctions, TheManualPutsRequiredParametersFirstAndCutsOnlyOutsideText) {
  mcp::McpFunction function = mcp::function_of_tool(must(parse_json(R"({"description": "Finds\n  things.",
    "inputSchema": {"required": ["from", "undeclared"], "properties": {
      "max-hits": {"type": "integer", "default": 5, "description": "At most"},
      "from": {"type": "string"},
      "order": {"enum": ["up", "down"]},
      "tags": {"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "null"}]},
      "where": {"type": ["object", "null"], "properties": {"x": {}, "y": {}}}}}})")));
  function.python_name = "find";
  const std::string brief =
      R"(find(from_:str, undeclared, max_hits:int=5, order:"up"|"down"=None, tags:list[str]=None, )"
      R"(where:dict{"x"?,"y"?}=None): Finds things.)";
  EXPECT_EQ(mcp::manual_entry(function, true), brief + " max_hits: At most");
  function.outside = true;
  function.description += " " + std::string(500, 'x');
  EXPECT_EQ(mcp::manual_entry(function, true), brief);
  EXPECT_THAT(mcp::manual_entry(function, false), ::testing::EndsWith("xxx; max_hits: At most"));
}

TEST(McpFunctions, ReferencesAreFollowedAndEnd) {
  const mcp::McpFunction function = mcp::function_of_tool(must(parse_json(R"({"inputSchema": {
    "required": ["tree", "unit"],
    "properties": {"tree": {"$ref": "#/$defs/Node"}, "unit": {"allOf": [{"$ref": "#/definitions/a~1b"}]},
                   "loop": {"$ref": "#/properties/loop"}, "far": {"$ref": "other.json#/x"}, "gone": {"$ref": "#/x/0"}},
    "definitions": {"a/b": {"enum": ["m", true]}},
    "$defs": {"Node": {"type": "object", "description": "A node", "required": ["name"], "properties": {
      "name": {"type": "string"}, "below": {"type": "array", "items": {"$ref": "#/$defs/Node"}}}}}}})")));
  EXPECT_EQ(
      mcp::manual_entry(function, false),
      R"((tree:dict{"name":str,"below"?:list[dict]}, unit:"m"|True, loop=None, far=None, gone=None): tree: A node)");
}

TEST(McpFunctions, ASchemaOfAnyShapeIsHarmless) {
  for (const char* schema :
       {"7", R"({"properties":[1],"required":"a"})", R"({"properties":{"a":true}})",
        R"({"properties":{"a":{"type":{"b":1},"enum":{},"anyOf":3,"items":[],"properties":2}}})"}) {
    const mcp::McpFunction function = mcp::function_of_tool({{"name", "t"}, {"inputSchema", must(parse_json(schema))}});
    EXPECT_THAT(mcp::manual_entry(function, false), ::testing::AnyOf("()", "(a)", "(a=None)")) << schema;
  }
}

}  // namespace
}  // namespace smith::testing
