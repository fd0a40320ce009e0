#include "sandbox/jail/fork_server.h"

#include "base/io.h"
#include "sandbox/jail/sanitizer.h"

namespace smith::jail {
namespace {

Result<std::unique_ptr<Box>> spawn_fork_server(const Program& program) {
  // Python caches the type of stdout at start-up, and in a jail stdout will be a pipe.
  const Pipe output = SMITH_TRY(make_pipe());
  Command command{.argv = {kForkServerFlag},
                  .environment = program.environment,
                  .folder = "/",
                  .fds = {{1, output.write.get()}, {2, output.write.get()}}};
  if (kSanitized) command.fds[kSanitizerReportFd] = STDERR_FILENO;
  command.argv.insert(command.argv.end(), program.argv.begin(), program.argv.end());
  return Box::spawn(std::move(command));
}

}  // namespace

ForkServer::ForkServer(const Program& program) : process_(spawn_fork_server(program)) {}

Result<std::unique_ptr<Box>> ForkServer::fork_box(Box::OnClose on_close, const Deadline& deadline) const {
  if (!process_) return fail(process_.error());
  return (*process_)->fork(on_close, deadline);
}

}  // namespace smith::jail
