#include "jail/template.h"

#include "base/io.h"

namespace smith::jail {

Result<std::unique_ptr<Box>> Template::fork_box(const Deadline& deadline) {
  SocketPair sockets = SMITH_TRY(make_socket_pair());
  const std::scoped_lock lock(mutex_);
  if (!process_) {
    // A program may note for good what kind of file its output is. In a jail that will be a pipe.
    const Pipe output = SMITH_TRY(make_pipe());
    Command command{.argv = {kTemplateFlag},
                    .environment = program_.environment,
                    .folder = "/",
                    .fds = {{1, output.write.get()}, {2, output.write.get()}}};
    command.argv.insert(command.argv.end(), program_.argv.begin(), program_.argv.end());
    process_ = SMITH_TRY(Box::spawn(std::move(command)));
  }
  SMITH_TRY(deadline.wait(process_->socket(), POLLOUT));
  SMITH_TRY(send_descriptors(process_->socket(), std::array{sockets.theirs.get()}));
  return std::make_unique<Box>(std::nullopt, std::move(sockets.ours));
}

}  // namespace smith::jail
