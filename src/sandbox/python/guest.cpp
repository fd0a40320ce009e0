#include "sandbox/python/guest.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>

#include "sandbox/jail/wire.h"

namespace smith::sandbox {
namespace {

// Takes only what is there now: a thread that prints without end must not hold us here.
void drain_pipe(const Fd& pipe, bool is_err, const OutputSink& sink) {
  int waiting = 0;
  if (!pipe || ::ioctl(pipe.get(), FIONREAD, &waiting) != 0 || waiting == 0) return;
  std::string bytes(static_cast<size_t>(waiting), '\0');
  // The code can open the pipe again under /proc and empty it first, so this read must not wait.
  const ssize_t count = ::read(pipe.get(), bytes.data(), bytes.size());
  if (count > 0) sink(std::string_view(bytes).substr(0, static_cast<size_t>(count)), is_err);
}

Result<Pipe> make_output_pipe() {
  Pipe pipe = SMITH_TRY(make_pipe());
  ::fcntl(pipe.read.get(), F_SETFL, O_NONBLOCK);
  return pipe;
}

}  // namespace

Result<Guest> Guest::spawn(jail::Launch launch, const GuestOptions& options, const Deadline& deadline) {
  SocketPair channel = SMITH_TRY(make_socket_pair());
  Pipe out = SMITH_TRY(make_output_pipe());
  Pipe err;
  if (options.splits_streams) err = SMITH_TRY(make_output_pipe());
  launch.fds = {{1, out.write.get()}, {2, (err.write ? err : out).write.get()}, {3, channel.theirs.get()}};
  SocketPair revival;
  if (options.has_checkpoints) {
    revival = SMITH_TRY(make_socket_pair());
    launch.fds.insert({{4, revival.theirs.get()}, {jail::kRevivalFd, revival.ours.get()}});
  }
  jail::Jail jail = SMITH_TRY(jail::Jail::start(launch, deadline));
  return Guest(std::move(jail), std::move(channel.ours), std::move(out.read), std::move(err.read),
               options.max_frame_bytes);
}

Guest::Guest(jail::Jail jail, Fd channel, Fd out, Fd err, size_t max_frame_bytes)
    : jail_(std::move(jail)),
      channel_(std::move(channel)),
      out_(std::move(out)),
      err_(std::move(err)),
      max_frame_bytes_(max_frame_bytes) {}

void Guest::drain(const OutputSink& sink) {
  drain_pipe(out_, false, sink);
  drain_pipe(err_, true, sink);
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

void Guest::send(Frame frame) {
  std::ranges::move(encode_frame(std::move(frame)), std::back_inserter(outgoing_));
  flush();
}

// If the runner has gone, the rest is dropped, and the next read tells of its death.
void Guest::flush() {
  while (!outgoing_.empty()) {
    const std::string_view unsent = std::string_view(outgoing_.front()).substr(sent_);
    const ssize_t count = ::send(channel_.get(), unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count >= 0 && count < std::ssize(unsent)) {
      sent_ += static_cast<size_t>(count);
      return;
    }
    outgoing_.pop_front();
    sent_ = 0;
  }
}

// Gives false at the end of the stream.
bool Guest::read_channel() {
  std::array<char, 65536> chunk;
  const ssize_t count = ::recv(channel_.get(), chunk.data(), chunk.size(), MSG_DONTWAIT);
  if (count <= 0) return count < 0 && (errno == EAGAIN || errno == EINTR);
  unread_.append(chunk.data(), static_cast<size_t>(count));
  return true;
}

Result<Guest::Incoming> Guest::receive(const OutputSink& sink, const Deadline& deadline) {
  for (bool has_printed = false;;) {
    // Nothing is read until all is sent. Otherwise code that asks and never listens would pile up our answers.
    const bool is_sending = !outgoing_.empty();
    if (!is_sending) {
      Result<std::optional<Frame>> taken = take_frame(unread_, max_frame_bytes_);
      if (!taken || *taken) drain(sink);
      if (!taken) return Death{};
      if (*taken) return std::move(**taken);
    }
    if (has_printed) return Incoming{};

    std::array<pollfd, 4> watched{{{channel_.get(), static_cast<short>(is_sending ? POLLOUT : POLLIN), 0},
                                   {out_.get(), POLLIN, 0},
                                   {err_.get(), POLLIN, 0},
                                   {jail_.fd(), POLLIN, 0}}};
    SMITH_TRY(deadline.wait(watched));
    for (const bool is_err : {false, true}) {
      Fd& pipe = is_err ? err_ : out_;
      const short events = watched[is_err ? 2 : 1].revents;
      if ((events & POLLIN) != 0) {
        drain_pipe(pipe, is_err, sink);
        has_printed = true;
      } else if (events != 0) {
        pipe.reset();
      }
    }
    if (watched[0].revents != 0 && is_sending) {
      flush();
    } else if (watched[0].revents != 0 ? !read_channel() : watched[3].revents != 0) {
      return death(sink);
    }
  }
}

bool Guest::revive(int survivor, const OutputSink& sink) {
  // A new channel, because the kill may have left half a frame in the old one.
  Result<SocketPair> fresh = make_socket_pair();
  const int theirs = fresh ? fresh->theirs.get() : -1;
  const bool spared = jail_.kill_all_but(survivor, Deadline::after(Seconds(10)), theirs).value_or(false);
  drain(sink);
  if (!spared || !fresh) return false;
  channel_ = std::move(fresh->ours);
  unread_.clear();
  outgoing_.clear();
  sent_ = 0;
  return true;
}

}  // namespace smith::sandbox
