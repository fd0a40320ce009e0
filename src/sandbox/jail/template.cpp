#include "sandbox/jail/template.h"

#include "base/io.h"

namespace smith::jail {
namespace {

Result<std::unique_ptr<Box>> spawn_template(const Program& program, Fd& offers) {
  SocketPair way_back = SMITH_TRY(make_socket_pair());
  offers = std::move(way_back.ours);
  // A program may note for good what kind of file its output is. In a jail that will be a pipe.
  const Pipe output = SMITH_TRY(make_pipe());
  Command command{.argv = {kTemplateFlag},
                  .environment = program.environment,
                  .folder = "/",
                  .fds = {{1, output.write.get()}, {2, output.write.get()}, {kOffersFd, way_back.theirs.get()}}};
  command.argv.insert(command.argv.end(), program.argv.begin(), program.argv.end());
  return Box::spawn(std::move(command));
}

}  // namespace

Template::Template(const Program& program) { process_ = spawn_template(program, offers_); }

Fd Template::take_idle_keeper() const {
  const std::scoped_lock lock(taking_);
  pollfd offers{offers_.get(), POLLIN, 0};
  std::vector<Fd> offered;
  if (::poll(&offers, 1, 0) == 1) ignore(receive_descriptors(offers.fd, offered, Deadline{}));
  return offered.empty() ? Fd() : std::move(offered.front());
}

Result<std::unique_ptr<Box>> Template::fork_box(const Deadline& deadline) const {
  if (!process_) return fail(process_.error());
  if (Fd idle = take_idle_keeper()) return std::make_unique<Box>(std::nullopt, std::move(idle));
  SocketPair sockets = SMITH_TRY(make_socket_pair());
  SMITH_TRY(deadline.wait((*process_)->socket(), POLLOUT));
  SMITH_TRY(send_descriptors((*process_)->socket(), std::array{sockets.theirs.get()}));
  return std::make_unique<Box>(std::nullopt, std::move(sockets.ours));
}

}  // namespace smith::jail
