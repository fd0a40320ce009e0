#include "tools/server.h"

#include "tools/command.h"
#include "tools/definitions.h"
#include "tools/file_tools.h"
#include "tools/search_tools.h"

namespace smith::tools {
namespace {

constexpr mcp::Annotations kReads{.read_only = true, .idempotent = true};

template <class Request>
void add_function(mcp::Server& server, const PathMap& paths, const mcp::Tool& tool,
                  Result<std::string> (*function)(const PathMap&, const Request&, const Deadline&)) {
  server.add_tool<Request>(
      tool, [=](const Request& request, const mcp::Call& call) { return function(paths, request, call.deadline); });
}

}  // namespace

mcp::Server make_server(const PathMap& paths) {
  mcp::Server server("smith-tools");
  const auto files = std::make_shared<FileTools>(paths);
  server.add_tool<ReadFile>({"read_file", "Numbered lines: 200 by default; shows 12 kB.", kReads},
                            [=](const ReadFile& request, const mcp::Call&) { return files->read(request); });
  server.add_tool<WriteFile>(
      {"write_file", "Creates or replaces a file.", {.destructive = true, .idempotent = true}},
      [=](const WriteFile& request, const mcp::Call& call) { return files->write(request, call.deadline); });
  server.add_tool<EditFile>(
      {"edit_file", "Replaces old_str, which must occur exactly once.", {.destructive = true}},
      [=](const EditFile& request, const mcp::Call& call) { return files->edit(request, call.deadline); });
  add_function(server, paths, {"list_files", "A folder's entries; with a glob, matching files at any depth.", kReads},
               list_files);
  add_function(server, paths, {"search_code", "Lines matching a regex; file_pattern is a glob or a path.", kReads},
               search_code);
  add_function(server, paths,
               {"search_function_or_class_definition_in_code",
                "Where name or Class.name is defined; a lone match comes with its body.", kReads},
               find_definition);
  add_function(server, paths, {"find_references", "Uses of the name defined at filepath and line.", kReads},
               find_references);
  add_function(
      server, paths,
      {"run_command", "Runs bash with pipefail and no network; 120 s by default; shows 8 kB.", {.destructive = true}},
      run_command);
  return server;
}

}  // namespace smith::tools
