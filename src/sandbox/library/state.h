#pragma once

#include <atomic>
#include <deque>

#include "sandbox/library/sandbox.h"
#include "sandbox/python/output.h"
#include "sandbox/python/runner.h"

namespace smith::sandbox {

/// What a `Sandbox` holds. Its steps are in sandbox.cpp, and its files and copies in transfer.cpp.
class Sandbox::State {
 public:
  explicit State(std::shared_ptr<const SandboxFactory> factory) : factory_(std::move(factory)) {}

  /// Starts an interpreter, unless one runs.
  Result<> start(const Deadline& deadline);
  Result<> begin(Step step, const Deadline& deadline);
  Result<StepEvent> next(Seconds patience);
  void reply(Frame frame);
  StepResult abort();

  /// Starts a transfer: any number of `call`s under one time limit.
  Result<> begin_transfer(const Deadline& deadline);
  /// Calls a function of the runner's with bytes, and gives its fields.
  Result<Frame> call(const char* module, const char* function, Frame arguments, const Deadline& deadline);
  /// The same, for one that gives two fields: an empty one and its result, or else an errno and a message.
  Result<std::string> checked_call(const char* module, const char* function, Frame arguments, const Deadline& deadline);

  [[nodiscard]] const std::shared_ptr<const SandboxFactory>& factory() const { return factory_; }
  [[nodiscard]] Runner* runner() const { return runner_.get(); }
  [[nodiscard]] const jail::Walls& walls() const { return walls_; }
  void interrupt() { is_interrupted_ = true; }

 private:
  /// The longest wait between two looks at `is_interrupted_`. A descriptor to wake on would cost each sandbox one more.
  static constexpr Seconds kInterruptionInterval{0.02};

  Result<> prepare(const Deadline& deadline);
  void add_text(std::string_view text, bool is_err);
  void take(Frame frame);
  void end_by(const Kill& kill, const char* name);
  void end_by(const Kill& kill);
  void finish();
  bool roll_back(const OutputSink& sink);

  std::shared_ptr<const SandboxFactory> factory_;
  std::unique_ptr<Runner> runner_;  // Null once it is lost.
  jail::Walls walls_;
  std::atomic<bool> is_interrupted_ = false;
  Clock::time_point transfer_ends_at_;

  // Of the step that has begun, and whose result the caller does not have yet.
  bool is_running_ = false;
  bool awaits_reply_ = false;
  bool streams_ = false;
  std::vector<std::string> functions_;
  std::optional<StepOutput> out_;
  std::optional<StepOutput> err_;
  const OutputSink sink_ = [this](std::string_view bytes, bool is_err) { (is_err ? err_ : out_)->append(bytes); };
  StepResult result_;
  std::deque<StepEvent> events_;
};

}  // namespace smith::sandbox
