#include "session/undo/outside_effects.h"

#include <algorithm>

#include "base/first_few.h"
#include "base/text.h"
#include "report/figures.h"

namespace smith::session {
namespace {

void add_tool_effects(const agent::StandingTurn& turn, const std::vector<mcp::McpFunction>& functions,
                      std::vector<std::string>& lines) {
  for (const mcp::McpFunction& tool : functions) {
    const auto used = turn.tools.find(tool.python_name);
    if (used == turn.tools.end() || !tool.outside || tool.kind != mcp::Kind::tool) continue;
    if (member(member(tool.definition, "annotations"), "readOnlyHint") == true) continue;
    const auto [calls, failures] = used->second;
    lines.push_back(fmt::format("{} to {} of the MCP server {}{}", counted(calls, "call"), tool.name, tool.server,
                                failures > 0 ? fmt::format(" ({} failed)", failures) : ""));
  }
}

std::vector<std::string> open_ports(const agent::SessionState& state) {
  std::vector<std::string> ports;
  for (const Json& port : member(state.started.task, "allow_ports")) ports.push_back(to_text(port));
  return ports;
}

}  // namespace

std::vector<std::string> outside_effects(const agent::SessionState& state, Environment& environment,
                                         bool has_run_code) {
  const agent::StandingTurn& turn = state.turns.back();
  std::vector<std::string> lines;
  add_tool_effects(turn, environment.functions(), lines);
  for (const std::string& command : turn.installs)
    lines.push_back(fmt::format("what `{}` installed outside the project's folder", report::gist_of(command, 200)));
  const bool has_run_commands = turn.tools.contains("run_command") || turn.tools.contains("run_tests");
  if (const std::vector<std::string> ports = open_ports(state); has_run_commands && !ports.empty())
    lines.push_back("anything that its commands sent to port " + first_few(ports));
  if (const std::vector<std::string>& folders = environment.checkpoints()->folders_left_out();
      has_run_code && !folders.empty())
    lines.push_back("anything that its code wrote in the sandbox's view of " + first_few(folders));
  for (const Json& file : member(state.ending().details, "files")) {
    if (std::ranges::count(turn.earlier_saved_files, file) == 0)
      lines.push_back("the saved file " + string_member(file, "path"));
  }
  if (!turn.commit.empty()) lines.push_back("the commit " + turn.commit);
  return lines;
}

}  // namespace smith::session
