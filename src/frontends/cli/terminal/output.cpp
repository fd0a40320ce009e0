#include "frontends/cli/terminal/output.h"

#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "base/running_clock.h"

namespace smith::cli {
namespace {

constexpr size_t kMaxUnreadProgressBytes = 16 << 20;
/// A write waits this long for a reader that has kept up so far. Text is then normally out when the call returns, and
/// so comes before whatever the line editor draws next.
constexpr std::chrono::milliseconds kPromptReaderTime{50};
constexpr Seconds kAbsentReaderTime{2};
constexpr Seconds kInterruptedReaderTime{0.5};

/// The bytes on their way to one file, pipe or terminal. A thread of its own makes the writes that may block, because
/// setting O_NONBLOCK would change the descriptor for the shell and the other programs that share it.
class OutputQueue {
 public:
  explicit OutputQueue(bool may_block) : may_block_(may_block) {}

  void write(int fd, std::string_view text) {
    std::unique_lock lock(mutex_);
    const bool drops = fd == STDERR_FILENO && unwritten_ > kMaxUnreadProgressBytes;
    if (fd == STDERR_FILENO && std::exchange(dropping_, drops) && drops) return;
    if (drops) text = "\n[Some progress is left out here, because it was not being read.]\n";
    const bool has_kept_up = unwritten_ == 0;
    for (size_t at = 0; at < text.size(); at += PIPE_BUF)
      pieces_.push_back({fd, std::string(text.substr(at, PIPE_BUF))});
    unwritten_ += text.size();
    if (!start_writer()) {
      for (; !pieces_.empty(); pieces_.pop_front()) note_written(pieces_.front(), write_piece(pieces_.front()));
      return;
    }
    changed_.notify_all();
    if (has_kept_up) changed_.wait_for(lock, kPromptReaderTime, [&] { return unwritten_ == 0; });
  }

  /// With `patience`, it also times out once the reader has taken nothing for that long.
  Result<> wait(const Deadline& until, size_t bytes_behind = 0, std::optional<Seconds> patience = std::nullopt) {
    std::unique_lock lock(mutex_);
    Clock::time_point last_taken = running_now();
    while (unwritten_ > bytes_behind) {
      SMITH_TRY(until.check());
      const size_t before = unwritten_;
      changed_.wait_for(lock, kPromptReaderTime);
      if (unwritten_ != before) last_taken = running_now();
      if (patience && running_now() - last_taken > *patience) return fail(Cause::timeout, "nobody reads the output");
    }
    return {};
  }

  Result<> stdout_status() {
    const std::scoped_lock lock(mutex_);
    return stdout_status_;
  }

 private:
  struct Piece {
    int fd;
    std::string bytes;
  };

  /// Gives false if there is no writer thread, in which case the caller does the writing.
  bool start_writer() {
    if (!may_block_ || has_writer_) return has_writer_;
    try {
      std::thread([this] { keep_writing(); }).detach();
      has_writer_ = true;
    } catch (const std::system_error&) {
      may_block_ = false;
    }
    return has_writer_;
  }

  void keep_writing() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return !pieces_.empty(); });
      const Piece piece = std::move(pieces_.front());
      pieces_.pop_front();
      lock.unlock();
      Result<> written = write_piece(piece);
      lock.lock();
      note_written(piece, std::move(written));
      changed_.notify_all();
    }
  }

  static Result<> write_piece(const Piece& piece) {
    for (std::string_view rest = piece.bytes; !rest.empty();) {
      if (const ssize_t count = ::write(piece.fd, rest.data(), rest.size()); count >= 0) {
        rest.remove_prefix(static_cast<size_t>(count));
      } else if (errno == EAGAIN) {
        SMITH_TRY(Deadline{}.wait(piece.fd, POLLOUT));  // Another program has made the descriptor non-blocking.
      } else if (errno != EINTR) {
        return fail_errno("cannot write to standard output");
      }
    }
    return {};
  }

  /// A failure on standard error is ignored, so that a run goes on after its terminal has closed.
  void note_written(const Piece& piece, Result<> written) {
    unwritten_ -= piece.bytes.size();
    if (piece.fd == STDOUT_FILENO && stdout_status_) stdout_status_ = std::move(written);
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Piece> pieces_;
  size_t unwritten_ = 0;  ///< The bytes of `pieces_`, and of the piece that is being written.
  bool may_block_;
  bool has_writer_ = false;
  bool dropping_ = false;
  Result<> stdout_status_;
};

struct OutputQueues {
  OutputQueue* out;
  OutputQueue* err;  ///< The same as `out` where both streams go to one place.
};

/// The queues are never freed, because their threads may still be blocked in a write when the program exits.
const OutputQueues& output_queues() {
  static const OutputQueues queues = [] {
    struct stat out{};
    struct stat err{};
    ::fstat(STDOUT_FILENO, &out);
    ::fstat(STDERR_FILENO, &err);
    auto* const first = new OutputQueue(!S_ISREG(out.st_mode));
    const bool shared = out.st_dev == err.st_dev && out.st_ino == err.st_ino;
    return OutputQueues{first, shared ? first : new OutputQueue(!S_ISREG(err.st_mode))};
  }();
  return queues;
}

Result<> drain_queue(OutputQueue& queue, const Deadline& until, std::optional<Seconds> patience) {
  Result<> drained = queue.wait(until, 0, patience);
  if (!drained && until.cancelled() && queue.wait(Deadline::after(kInterruptedReaderTime))) return {};
  return drained;
}

}  // namespace

void write_to_stderr(std::string_view text) { output_queues().err->write(STDERR_FILENO, text); }

void write_to_stdout(std::string_view text) { output_queues().out->write(STDOUT_FILENO, text); }

Result<> wait_for_stdout(const Deadline& until, size_t bytes_behind) {
  SMITH_TRY(output_queues().out->wait(until, bytes_behind));
  return output_queues().out->stdout_status();
}

Result<> finish_output(const Deadline& until) {
  const auto [out, err] = output_queues();
  const Result<> drained = drain_queue(*out, until, std::nullopt);
  if (err != out)
    ignore(drain_queue(*err, until, ::isatty(STDERR_FILENO) != 0 ? std::nullopt : std::optional(kAbsentReaderTime)));
  return drained ? out->stdout_status() : drained;
}

}  // namespace smith::cli
