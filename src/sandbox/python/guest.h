#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <variant>

#include "base/io.h"
#include "sandbox/jail/jail.h"
#include "sandbox/python/frames.h"

namespace smith::sandbox {

/// Why a runner no longer answers.
struct Death {
  std::optional<Exit> exit;   ///< Empty if it lives, but has closed or garbled its channel.
  std::string passed_limit;   ///< See `Jail::passed_limit`.
  bool from_outside = false;  ///< Its supervisor has died, which jailed code cannot cause.
};

/// Gets a runner's output. `is_err` is set only where standard error has a pipe of its own.
using OutputSink = std::function<void(std::string_view bytes, bool is_err)>;

struct GuestOptions {
  bool has_checkpoints = true;
  bool splits_streams = false;  ///< One pipe keeps the order of the two streams, and two tell them apart.
  size_t max_frame_bytes = kMaxFrameBytes;
};

/// One jailed runner process and its checkpoints: frames in both directions, and its output. All that it sends is
/// untrusted.
class Guest {
 public:
  /// Neither a frame nor a death, if only output came.
  using Incoming = std::variant<std::monostate, Frame, Death>;

  /// Starts a runner, which then waits for its settings.
  static Result<Guest> spawn(jail::Launch launch, const GuestOptions& options, const Deadline& deadline);

  [[nodiscard]] jail::Jail& jail() { return jail_; }

  /// Whether a runner that was waiting for a frame has ended meanwhile.
  [[nodiscard]] bool has_ended() const;

  /// Does not wait: `receive` sends what does not fit now.
  void send(Frame frame);
  /// Waits for the runner's next frame, its death or its output. Output that was written before that frame or the death
  /// has gone to `sink`. An error means that `deadline` came, and nothing is lost by it.
  Result<Incoming> receive(const OutputSink& sink, const Deadline& deadline);

  /// Kills every process but the checkpoint `survivor` and those that are kept, passes on their last output, and wakes
  /// it on a new channel. Gives false if it is gone.
  bool revive(int survivor, const OutputSink& sink);

 private:
  Guest(jail::Jail jail, Fd channel, Fd out, Fd err, size_t max_frame_bytes);
  void flush();
  bool read_channel();
  void drain(const OutputSink& sink);
  Death death(const OutputSink& sink);

  jail::Jail jail_;
  Fd channel_;
  Fd out_;
  Fd err_;
  size_t max_frame_bytes_;
  std::string unread_;
  std::deque<std::string> outgoing_;
  size_t sent_ = 0;  // Of its first piece.
};

}  // namespace smith::sandbox
