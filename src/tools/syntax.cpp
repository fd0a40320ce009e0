#include "tools/syntax.h"

#include "base/child.h"
#include "base/environment.h"
#include "base/text.h"
#include "tools/document.h"

namespace smith::tools {
namespace {

// It must run on a Python as old as the project's.
constexpr const char* kCompilePython = R"(import sys
try: compile(sys.stdin.buffer.read(), "", "exec", dont_inherit=True)
except SyntaxError as e: sys.exit("line %s: %s" % (e.lineno, e.msg)))";

constexpr const char* kParseJson = R"(import json, sys
try: json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
except ValueError as e: sys.exit(str(e)))";

/// A program that reads source from its input, and fails with a message if it does not parse.
struct Parser {
  std::string_view extension;
  std::vector<std::string> argv;
};

/// Where an extension has several rows, a file is valid if any of them accepts it.
const std::vector<Parser>& parsers() {
  static const std::vector<Parser> rows = {
      {".py", {"python3", "-I", "-S", "-W", "ignore", "-c", kCompilePython}},
      {".json", {"python3", "-I", "-S", "-c", kParseJson}},
      {".js", {"node", "--check"}},
      {".js", {"node", "--check", "--input-type=module"}},
      {".cjs", {"node", "--check"}},
      {".mjs", {"node", "--check", "--input-type=module"}},
      {".sh", {"bash", "-n", "-O", "extglob"}},
      {".go", {"gofmt", "-e"}},
      {".rb", {"ruby", "-c"}},
  };
  return rows;
}

/// The first lines of a parser's error message, without its own stack trace.
std::string brief_message(std::string_view message) {
  std::vector<std::string> kept;
  for (const std::string_view line : split_lines(message)) {
    if (kept.size() == 4 || line.starts_with("    at ")) break;
    if (!trim(line).empty()) kept.push_back(shorten(line, 200));
  }
  return join(kept, "\n");
}

}  // namespace

std::string syntax_error(const fs::path& name, std::string_view bytes, const Deadline& deadline) {
  std::string message;
  for (const Parser& parser : parsers()) {
    if (name.extension() != parser.extension) continue;
    const Result<Captured> parsed =
        capture({parser.argv, whole_environment()}, deadline.within(Seconds(10)), 2 * bytes.size() + 4096, bytes);
    if (!parsed || parsed->exit.code == 0 || parsed->exit.code >= 126) return {};
    message = brief_message(parsed->err);
  }
  return message;
}

}  // namespace smith::tools
