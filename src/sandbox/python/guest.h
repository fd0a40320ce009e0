#pragma once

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

/// One jailed runner process and its checkpoints: frames in both directions, and its output. All that it sends is
/// untrusted.
class Guest {
 public:
  using OutputSink = std::function<void(std::string_view)>;

  /// Starts a runner, which then waits for its settings.
  static Result<std::unique_ptr<Guest>> spawn(jail::Launch launch, const Deadline& deadline);
  Guest(jail::Jail jail, Fd channel, Fd revival, Fd output);

  [[nodiscard]] jail::Jail& jail() { return jail_; }

  /// Whether a runner that was waiting for a frame has ended meanwhile.
  [[nodiscard]] bool has_ended() const;

  /// Sends `frame` unless it is empty, and waits for the runner's next. Output that was written before that frame or
  /// the death has gone to `sink`. An error means that `deadline` came.
  Result<std::variant<Frame, Death>> exchange(const Frame& frame, const OutputSink& sink, const Deadline& deadline);

  /// Kills every process but the checkpoint `survivor` and those that are kept, passes on their last output, and wakes
  /// it on a new channel. Gives false if it is gone.
  bool revive(int survivor, const OutputSink& sink);

 private:
  void drain(const OutputSink& sink);
  Death death(const OutputSink& sink);

  jail::Jail jail_;
  Fd channel_;
  Fd revival_;
  Fd output_;
  std::string unread_;
};

}  // namespace smith::sandbox
