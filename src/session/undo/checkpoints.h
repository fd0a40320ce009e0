#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sandbox/python/scratch_checkpoints.h"
#include "session/task.h"

namespace smith::session {

/// An undo is exact for this many turns.
inline constexpr int kKeptTurns = 10;

/// Moments of one environment that it can go back to. Each has the workspace's files, the interpreter's scratch files
/// and its variables, unless a limit kept one of those out.
class Checkpoints {
 public:
  using Id = int64_t;

  /// `python` was made from `setup` and `surroundings`. It and `task` must outlive this object.
  Checkpoints(TaskEnvironment& task, sandbox::Python& python, const sandbox::Setup& setup,
              const sandbox::Surroundings& surroundings)
      : task_(task), python_(python), scratch_(python, setup, surroundings) {}

  /// Notes the workspace while it is still fresh.
  void keep_fresh_workspace(const Deadline& deadline);
  Id keep(const Deadline& deadline);
  void drop(Id id);

  /// Why the workspace's files cannot go back to `id`. Empty if they can.
  [[nodiscard]] std::string why_no_files(Id id) const;
  /// Call `TaskEnvironment::stop_commands` first.
  Result<> restore_files(Id id, const Deadline& deadline) { return task_.roll_back(id, deadline); }
  /// These two give false if they could not. The variables of a checkpoint can be restored only once.
  bool restore_scratch_files(Id id, const Deadline& deadline);
  bool restore_variables(Id id) { return python_.return_to(id); }

  /// Makes the interpreter and, as far as it can, the workspace what they were at first.
  Result<> start_afresh(const Deadline& deadline);

  /// See `ScratchCheckpoints::left_out`.
  [[nodiscard]] const std::vector<std::string>& folders_left_out() const { return scratch_.left_out(); }

 private:
  Id keep_workspace(const Deadline& deadline);

  TaskEnvironment& task_;
  sandbox::Python& python_;
  sandbox::ScratchCheckpoints scratch_;
  std::map<Id, std::string> kept_;  ///< Each with `why_no_files`.
  std::optional<Id> fresh_;
  Id last_id_ = 0;
};

}  // namespace smith::session
