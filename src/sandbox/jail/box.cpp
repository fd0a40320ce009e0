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
  const Deadline patience = Deadline::after(Seconds(120));  // Removing a large tree takes a while.
  if (is_branch_ && ::shutdown(socket(), SHUT_WR) == 0) ignore(patience.wait(socket(), POLLRDHUP));
  socket_.reset();
  if (process_) ignore(process_->wait(patience));
}

Result<std::unique_ptr<Box>> Box::branch() const {
  SocketPair sockets = SMITH_TRY(make_socket_pair());
  SMITH_TRY(send_descriptors(socket(), std::array{sockets.theirs.get()}).context("the image's container has ended"));
  return std::make_unique<Box>(std::move(sockets.ours));
}

Result<Report> Box::ask(const Order& order, std::span<const int> fds, std::vector<Fd>& received,
                        const Deadline& deadline) {
  SMITH_TRY(send(socket(), order, fds));
  Report report = SMITH_TRY(receive_report(socket(), received, deadline));
  if (report.kind == Report::Kind::failed) return fail(Cause::system, "{}", report.message);
  return report;
}

}  // namespace smith::jail
