#include "session/patch_saver.h"

#include <utility>

#include "session/task_note.h"
#include "workspace/view/disk_room.h"

namespace smith::session {

Result<> FullDiskWatch::record(const Event& event) {
  const auto* returned = std::get_if<event::ToolReturned>(&event);
  if (returned != nullptr && room_ && workspace::mentions_full_disk(returned->text))
    room_ = workspace::require_disk_room(true);
  return next_.record(event);
}

Result<> FullDiskWatch::check_step(std::string_view output) {
  if (room_) room_ = workspace::require_disk_room(workspace::mentions_full_disk(output));
  return room_;
}

std::optional<PatchSaver::StepStart> PatchSaver::take_step_start(int64_t step) {
  return step_start_ && step_start_->step == step ? std::exchange(step_start_, std::nullopt) : std::nullopt;
}

void PatchSaver::forget_step_start() {
  if (const auto start = std::exchange(step_start_, std::nullopt)) environment_.checkpoints()->drop(start->id);
}

Result<Execution> PatchSaver::run(const std::string& code, const Deadline& deadline) {
  if (const auto tree = environment_.task().tree_access()) SMITH_TRY(tree->workspace->hide_new_secrets(deadline));
  const agent::SessionState& state = recorder_.state();
  if (Checkpoints* checkpoints = environment_.checkpoints();
      checkpoints != nullptr && (!step_start_ || step_start_->step != state.next_step)) {
    forget_step_start();
    // An interruption waits for the checkpoint, which is what undoes the step.
    step_start_ = {state.next_step, checkpoints->keep(Deadline::after(Seconds(120))), state.patch_file};
  }
  stale_ = true;
  Execution execution = SMITH_TRY(environment_.python().run(code, deadline));
  environment_.tools().reuse({});
  SMITH_TRY(save(deadline, execution.output));
  if (const std::string note = environment_.task().take_note(code); !note.empty())
    execution.output += kTaskNoteStart + note;
  return execution;
}

Result<> PatchSaver::save(const Deadline& deadline, std::string_view step_output) {
  UserTree* tree = environment_.user_tree();
  if (tree != nullptr) SMITH_TRY(tree->finish_writing(deadline));
  Result<std::optional<std::string>> patch = environment_.task().patch(deadline);
  if (!patch || *patch) SMITH_TRY(disk_.check_step(patch ? step_output : patch.error().message));
  if (!patch) {
    SMITH_TRY(deadline.check());
    // The model can mend this, as by removing a huge file.
    return recorder_.record(event::Warning{"this step's changes were not saved: " + patch.error().message});
  }
  if (tree != nullptr) SMITH_TRY(tree->keep_base_of_patch());
  stale_ = false;
  patch_ = std::move(*patch);
  return patch_ ? recorder_.save_patch(*patch_) : Result<>();
}

const std::optional<std::string>& PatchSaver::last_patch(const Deadline& deadline) {
  if (stale_) ignore(save(deadline));
  return patch_;
}

}  // namespace smith::session
