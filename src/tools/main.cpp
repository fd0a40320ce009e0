// smith-tools =SHOWN REAL [=SHOWN REAL]... [--run [PORT]...]
//
// Runs inside a jail. It serves the tools over MCP on its standard streams. With --run, it runs the one command that
// is its input, and ends as that command did. The pairs are the places of a `PathMap`; the equals sign keeps a jail
// from translating the first of each. With ports, it first listens on them, and hands the sockets out.

#include <csignal>
#include <cstdio>

#include "base/io.h"
#include "base/running_clock.h"
#include "base/standard_streams.h"
#include "mcp/stdio_server.h"
#include "tools/command.h"
#include "tools/listeners.h"
#include "tools/server.h"

namespace smith::tools {
namespace {

Result<int> run_helper(std::span<char*> arguments) {
  std::vector<PathMap::Place> places;
  for (; arguments.size() >= 2 && arguments[0][0] == '='; arguments = arguments.subspan(2)) {
    places.push_back({arguments[0] + 1, arguments[1]});
  }
  const bool runs = !arguments.empty() && std::string_view(arguments[0]) == "--run";
  if (places.empty() || (!runs && !arguments.empty())) return fail(Cause::input, "only smith starts this program");
  const PathMap paths(std::move(places));
  if (runs) {
    if (arguments.size() > 1) SMITH_TRY(hand_out_listeners(arguments.subspan(1)));
    const std::string command = SMITH_TRY(read_all(STDIN_FILENO, 1 << 20, Deadline{}));
    const Exit exit = SMITH_TRY(relay_command(paths, command, STDOUT_FILENO));
    return exit.signal != 0 ? 128 + exit.signal : exit.code;
  }
  watch_for_suspension();  // The jail is stopped along with smith, and that time is no part of a command's timeout.
  SMITH_TRY(mcp::serve(make_server(paths), STDIN_FILENO, STDOUT_FILENO, Deadline{}));
  return 0;
}

}  // namespace
}  // namespace smith::tools

int main(int argc, char** argv) {
  smith::open_closed_standard_streams();
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const smith::Result<int> code = smith::tools::run_helper({argv + 1, argv + argc});
  if (code) return *code;
  std::fprintf(stderr, "smith-tools: %s\n", code.error().message.c_str());
  return 125;
}
