#include "jail/box.h"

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
  socket_.reset();
  if (process_) ignore(process_->wait(Deadline::after(Seconds(120))));  // Removing a large tree takes a while.
}

Result<Report> Box::ask(const Order& order, std::span<const int> fds, std::vector<Fd>& received,
                        const Deadline& deadline) {
  SMITH_TRY(send(socket(), order, fds));
  Report report = SMITH_TRY(receive_report(socket(), received, deadline));
  if (report.kind == Report::Kind::failed) return fail(Cause::system, "{}", report.message);
  return report;
}

}  // namespace smith::jail
