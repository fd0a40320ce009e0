#include "tools/server.h"

#include "tools/command.h"
#include "tools/definitions.h"
#include "tools/file_tools.h"
#include "tools/read_file.h"
#include "tools/search_tools.h"

namespace smith::tools {
namespace {

constexpr mcp::Annotations kReads{.read_only = true, .idempotent = true};

struct ToolState {
  PathMap paths;
  FileTools files{paths};
  Searcher searcher{paths};
};

Json as_mcp_result(ToolState& /*state*/, const std::string& text) { return mcp::text_result(text); }

Json as_mcp_result(ToolState& state, Reply reply) {
  state.files.note_undecoded(reply.undecoded);
  return to_mcp_result(std::move(reply));
}

/// Adds tools that share one state. `function` is called with the state's `part`, the request and the deadline.
struct ToolAdder {
  mcp::Server& server;
  std::shared_ptr<ToolState> state;

  template <class Request, class Part, class Function>
  void add(const mcp::Tool& tool, Part ToolState::* part, Function function) const {
    Json parameters = schema::describe<Request>();
    for (Json& parameter : parameters["properties"]) {
      if (parameter["type"] == "boolean") parameter["default"] = false;
    }
    const auto handler = [shared = state, part, function, only_reads = tool.annotations.read_only](
                             const Json& params, const mcp::Call& call) -> Result<Json> {
      const Request request = SMITH_TRY(schema::read<Request>(mcp::arguments_of(params), schema::Unknown::refuse));
      if (!only_reads) shared->searcher.forget();
      auto result = SMITH_TRY(std::invoke(function, (*shared).*part, request, call.deadline));
      return as_mcp_result(*shared, std::move(result));
    };
    server.add(mcp::Kind::tool, mcp::Server::define(tool, std::move(parameters)), handler);
  }
};

}  // namespace

mcp::Server make_server(const PathMap& paths) {
  mcp::Server server("smith-tools");
  const ToolAdder tools{server, std::make_shared<ToolState>(ToolState{paths})};
  tools.add<ReadFile>(
      {"read_file",
       "Numbered lines, or a picture; shows 12 kB, or 200 lines with no end_line. .text is whole and unnumbered.",
       kReads},
      &ToolState::paths, read_lines);
  tools.add<WriteFile>({"write_file", "Creates or replaces a file.", {.destructive = true, .idempotent = true}},
                       &ToolState::files, &FileTools::write);
  tools.add<EditFile>(
      {"edit_file", "Replaces old_str, which must occur once unless replace_all.", {.destructive = true}},
      &ToolState::files, &FileTools::edit);
  tools.add<MoveFile>({"move_file", "Moves a file or folder.", {.destructive = true}}, &ToolState::files,
                      &FileTools::move);
  tools.add<ListFiles>({"list_files", "A folder's entries; with a glob, matches at any depth. .paths has all.", kReads},
                       &ToolState::searcher, list_files);
  tools.add<SearchCode>(
      {"search_code",
       "Lines matching a regex; file_pattern is a glob or a path. Shows 30; .hits has all, with path, line, text.",
       kReads},
      &ToolState::searcher, search_code);
  tools.add<FindDefinition>({"search_function_or_class_definition_in_code",
                             "Where name or Class.name is defined; up to 3 matches come with their bodies.", kReads},
                            &ToolState::searcher, find_definition);
  tools.add<FindReferences>({"find_references", "Uses of the name defined at filepath and line.", kReads},
                            &ToolState::searcher, find_references);
  tools.add<RunCommand>({"run_command",
                         "Runs bash with pipefail and no network; 120 s by default; shows 8 kB. Has .stdout, .stderr "
                         "(both whole) and .exit_code.",
                         {.destructive = true}},
                        &ToolState::paths, run_command);
  return server;
}

}  // namespace smith::tools
