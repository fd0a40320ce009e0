#pragma once

#include "session/environment.h"
#include "session/recorder.h"

namespace smith::session {

/// Passes on the events of tool calls, and notices a call that failed on a full disk. The model's code may well hide
/// that failure, and there may be room again by the end of its step.
class FullDiskWatch : public EventSink {
 public:
  explicit FullDiskWatch(EventSink& next) : next_(next) {}

  Result<> record(const Event& event) override;
  /// Fails if the step that has just given `output` may have lost a write.
  Result<> check_step(std::string_view output);

 private:
  EventSink& next_;
  Result<> room_;
};

/// The interpreter as the loop sees it: it also saves the workspace's changes as part of each step.
class PatchSaver : public Interpreter {
 public:
  PatchSaver(Environment& environment, Recorder& recorder, FullDiskWatch& disk)
      : environment_(environment), recorder_(recorder), disk_(disk) {}

  Result<Execution> run(const std::string& code, const Deadline& deadline) override;
  [[nodiscard]] std::string cut_output() const override { return environment_.python().cut_output(); }
  Result<std::vector<std::string>> variable_names(const Deadline& deadline) override {
    return environment_.python().variable_names(deadline);
  }
  void reset() override { environment_.python().reset(); }

  /// A full disk is an error. The step then stays unfinished, and a resumed run does it again.
  Result<> save(const Deadline& deadline, std::string_view step_output = {});
  /// After `save`: whether the task has a workspace.
  [[nodiscard]] bool has_workspace() const { return patch_.has_value(); }
  /// The latest patch, with what a step that was cut short had done. Nothing for a task with no workspace.
  const std::optional<std::string>& last_patch(const Deadline& deadline);

  /// In a conversation, a checkpoint is kept before each step's first code.
  struct StepStart {
    int64_t step = 0;
    Checkpoints::Id id = 0;
    std::string patch_file;
  };
  /// The caller drops the checkpoint.
  std::optional<StepStart> take_step_start(int64_t step);
  void forget_step_start();

 private:
  std::optional<StepStart> step_start_;
  Environment& environment_;
  Recorder& recorder_;
  FullDiskWatch& disk_;
  std::optional<std::string> patch_;
  bool stale_ = false;
};

}  // namespace smith::session
