#include "tasks/repository/touched_paths.h"

#include <climits>

#include "base/files.h"
#include "base/text.h"
#include "checks/log_lines.h"
#include "sandbox/jail/policy.h"
#include "schema/codec.h"

namespace smith::tasks {
namespace {

void add_touched(const fs::path& path, std::set<std::string>& paths) {
  if (path.native().size() > PATH_MAX) return;
  const fs::path whole = (jail::kTestbed / path).lexically_normal();
  if (is_within(whole, jail::kTestbed)) paths.insert(whole.lexically_relative(jail::kTestbed));
}

void add_of_command(std::string_view command, fs::path folder, std::set<std::string>& paths) {
  for (const std::string& quoted : checks::words_of(command, "'\"")) add_touched(folder / quoted, paths);
  std::string previous;
  for (const std::string& word : checks::words_of(command, " \t\n'\"`;&|<>()=:,")) {
    add_touched(folder / word, paths);
    if (previous == "cd") folder = (folder / word).lexically_normal();
    previous = word;
  }
}

}  // namespace

std::set<std::string> paths_in_code(std::string_view code) {
  std::set<std::string> paths;
  // A word with no slash is more likely a name in the code.
  for (const std::string& quoted : checks::words_of(code, "'\"\n")) {
    if (contains(quoted, "/")) add_touched(quoted, paths);
  }
  return paths;
}

std::set<std::string> paths_in_tool_call(const std::string& arguments) {
  std::set<std::string> paths;
  const Json given = parse_json(arguments).value_or(Json());
  for (const char* name : {"filepath", "directory", "file_pattern", "workdir", "source", "target"})
    add_touched(string_member(given, name), paths);
  add_of_command(string_member(given, "command"), string_member(given, "workdir"), paths);
  return paths;
}

}  // namespace smith::tasks
