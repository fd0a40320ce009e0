#pragma once

#include <memory>
#include <optional>

#include "sandbox/python/guest.h"
#include "sandbox/python/python.h"

namespace smith::sandbox {

inline constexpr size_t kMaxCodeBytes = 4 << 20;

/// What ended a request before the runner had answered it.
struct Kill {
  enum class Reason { time, memory, other };
  Reason reason = Reason::other;
  /// It completes "The code ...", as in "ran past the time limit of 30 s".
  std::string what = "broke its connection to the sandbox";
  bool from_outside = false;  ///< See `Death`.
};

/// The host's side of the runner in one jail: requests under a time limit, checkpoints and rollback. The agent's
/// `Python` and the library's `Sandbox` are both built on it. One thread at a time uses it.
class Runner {
 public:
  /// Neither a frame nor a kill, if only output came. After a `Kill`, call `roll_back`.
  using Progress = std::variant<std::monostate, Frame, Kill>;

  /// `launch` is what `interpreter_launch` gives for the next two. `setup` must outlive the runner.
  static Result<std::unique_ptr<Runner>> start(const jail::Launch& launch, const Setup& setup,
                                               const Surroundings& surroundings, const Deadline& deadline);
  Runner(Guest guest, const Config& config, bool has_checkpoints);

  [[nodiscard]] jail::Jail& jail() { return guest_.jail(); }
  [[nodiscard]] bool has_ended() const { return guest_.has_ended(); }

  /// Makes a request, which may take `limit`. It does not wait.
  void ask(Frame request, Seconds limit);
  /// Sends a further frame of that request. The time since the runner's last frame does not count.
  void answer(Frame frame);
  /// An error means that `deadline` came. The request then goes on, until this is called again or `roll_back` is.
  Result<Progress> await(const OutputSink& sink, const Deadline& deadline);
  /// Like `await`, but it does not return for output.
  Result<tl::expected<Frame, Kill>> await_frame(const OutputSink& sink, const Deadline& deadline);

  /// Call it once a step's last frame is accepted. The next checkpoint is taken meanwhile, and nobody waits for it.
  void commit();
  /// Ends the request, and goes on in the last checkpoint. Gives false if that is gone, and this runner with it.
  bool roll_back(const OutputSink& sink);
  /// The same, with a kept checkpoint.
  bool return_to(int checkpoint, const OutputSink& sink);

 private:
  bool note_checkpoint(const Guest::Incoming& incoming);
  bool await_checkpoint(const OutputSink& sink);
  void send_request();
  [[nodiscard]] Kill describe(const Death& death) const;

  Guest guest_;
  const Config& config_;
  bool has_checkpoints_;
  std::optional<int> checkpoint_;  // Empty while the runner is still taking it.
  Frame request_;                  // It waits here for that.
  Seconds limit_{};
  Clock::time_point ends_at_;
  Clock::time_point last_frame_at_;
  bool had_grace_ = false;
};

/// The picture in a frame that starts with "png", or nothing if it is malformed.
std::optional<Image> png_in(Frame frame);
/// Adds a picture to those of a step. Gives a line for the step's output if it is past the limits, or else nothing.
std::string add_step_image(std::vector<Image>& images, Image image);

}  // namespace smith::sandbox
