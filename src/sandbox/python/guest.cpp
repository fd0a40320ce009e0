#include "sandbox/python/guest.h"

#include <sys/ioctl.h>

#include <array>

#include "sandbox/jail/wire.h"

namespace smith::sandbox {

Result<std::unique_ptr<Guest>> Guest::spawn(jail::Launch launch, const Deadline& deadline) {
  SocketPair channel = SMITH_TRY(make_socket_pair());
  SocketPair revival = SMITH_TRY(make_socket_pair());
  Pipe output = SMITH_TRY(make_pipe());
  launch.fds = {{1, output.write.get()}, {2, output.write.get()}, {3, channel.theirs.get()}, {4, revival.theirs.get()}};
  jail::Jail jail = SMITH_TRY(jail::Jail::start(launch, deadline));
  return std::make_unique<Guest>(std::move(jail), std::move(channel.ours), std::move(revival.ours),
                                 std::move(output.read));
}

Guest::Guest(jail::Jail jail, Fd channel, Fd revival, Fd output)
    : jail_(std::move(jail)), channel_(std::move(channel)), revival_(std::move(revival)), output_(std::move(output)) {}

// Takes only what is there now: a thread that prints without end must not hold us here.
void Guest::drain(const OutputSink& sink) {
  int waiting = 0;
  if (!output_ || ::ioctl(output_.get(), FIONREAD, &waiting) != 0 || waiting == 0) return;
  std::string bytes(static_cast<size_t>(waiting), '\0');
  const ssize_t count = ::read(output_.get(), bytes.data(), bytes.size());
  if (count > 0) sink(std::string_view(bytes).substr(0, static_cast<size_t>(count)));
}

bool Guest::has_ended() const {
  pollfd report{jail_.fd(), POLLIN, 0};
  return ::poll(&report, 1, 0) == 1;
}

Death Guest::death(const OutputSink& sink) {
  // The channel closes a moment before a dying process can be reaped, and a large one takes its time.
  const Result<Exit> exit = jail_.wait(Deadline::after(Seconds(1)));
  drain(sink);
  return {exit ? std::optional(*exit) : std::nullopt, jail_.passed_limit(), !exit && exit.error().code == EPIPE};
}

Result<std::variant<Frame, Death>> Guest::exchange(const Frame& frame, const OutputSink& sink,
                                                   const Deadline& deadline) {
  if (!frame.empty()) {
    const Result<> sent = write_all(channel_.get(), encode_frame(frame), deadline);
    if (!sent && sent.error().cause != Cause::system) return fail(sent.error());
  }
  while (true) {
    Result<std::optional<Frame>> taken = take_frame(unread_);
    if (!taken || *taken) drain(sink);
    if (!taken) return Death{};
    if (*taken) return std::move(**taken);

    std::array<pollfd, 3> watched{{{channel_.get(), POLLIN, 0}, {output_.get(), POLLIN, 0}, {jail_.fd(), POLLIN, 0}}};
    SMITH_TRY(deadline.wait(watched));
    if ((watched[1].revents & POLLIN) != 0) {
      drain(sink);
    } else if (watched[1].revents != 0) {
      output_.reset();
    }
    if (watched[0].revents != 0) {
      const size_t count = SMITH_TRY(read_some(channel_.get(), unread_, deadline));
      if (count == 0) return death(sink);
    } else if (watched[2].revents != 0) {
      return death(sink);
    }
  }
}

bool Guest::revive(int survivor, const OutputSink& sink) {
  const bool spared = jail_.kill_all_but(survivor, Deadline::after(Seconds(10))).value_or(false);
  drain(sink);
  // A new channel, because the kill may have left half a frame in the old one.
  Result<SocketPair> fresh = make_socket_pair();
  if (!spared || !fresh || !jail::send_descriptors(revival_.get(), std::array{fresh->theirs.get()})) return false;
  channel_ = std::move(fresh->ours);
  unread_.clear();
  return true;
}

}  // namespace smith::sandbox
