#include "sandbox/jail/box.h"

#include <array>

#include "base/environment.h"
#include "base/io.h"

namespace smith::jail {

Result<std::unique_ptr<Box>> Box::spawn(Command command) {
  SocketPair sockets = SMITH_TRY(make_socket_pair());
  command.argv.insert(command.argv.begin(), helper_folder() / "smith-box");
  command.fds[3] = sockets.theirs.get();
  if (const auto folder = environment("TMPDIR")) command.environment.push_back("TMPDIR=" + *folder);
  Child process = SMITH_TRY(Child::spawn(command));
  return std::make_unique<Box>(std::move(process), std::move(sockets.ours));
}

Box::~Box() {
  const Deadline limit = Deadline::after(Seconds(120));  // Removing a large tree takes a while.
  // A forked box is not our child, so its end shows only as the end of its socket.
  if (!process_ && on_close_ == OnClose::wait && ::shutdown(socket(), SHUT_WR) == 0) {
    ignore(limit.wait(socket(), POLLRDHUP));
  }
  ::shutdown(socket(), SHUT_RDWR);  // A child of a program that embeds us may have inherited the socket.
  socket_.reset();
  if (process_) ignore(process_->wait(limit));
}

Result<std::unique_ptr<Box>> Box::fork(OnClose on_close, const Deadline& deadline) const {
  SocketPair sockets = SMITH_TRY(make_socket_pair());
  SMITH_TRY(deadline.wait(socket(), POLLOUT));
  SMITH_TRY(send_descriptors(socket(), std::array{sockets.theirs.get()}));
  return std::make_unique<Box>(std::move(sockets.ours), on_close);
}

Result<BoxReply> Box::ask(const BoxRequest& request, std::span<const int> fds, std::vector<Fd>& received,
                          const Deadline& deadline) {
  SMITH_TRY(send(socket(), request, fds));
  BoxReply reply = SMITH_TRY(receive_reply(socket(), received, deadline));
  if (reply.kind == BoxReply::Kind::failed) return fail(Cause::system, "{}", reply.message);
  return reply;
}

}  // namespace smith::jail
