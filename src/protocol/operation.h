#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "protocol/approval.h"
#include "protocol/model.h"
#include "sandbox/image.h"

namespace smith {

struct ChosenModel {
  std::unique_ptr<Model> model;
  Json sampling;  ///< For the journal and the report.
};

/// What a user can do to a session. The first three act at once. The others wait until the turn has ended.
namespace operation {

/// Begins a turn with these words. If a turn is running, the model gets them at its next step.
struct SendMessage {
  std::string text;
  std::vector<Image> images;
  std::vector<std::string> files;  ///< Of the workspace, to be shown with it. A folder ends in a slash.
};

/// Ends the turn that is running, and cuts short its request, code or check. Between turns it does nothing.
struct Interrupt {};

/// Answers the `event::ApprovalAsked` with this id. An answer to any other question than the open one is ignored.
struct AnswerApproval {
  int64_t id = 0;
  Decision decision = Decision::no;
};

/// Takes back the last turn: its files, its messages and its variables.
struct Undo {};

/// Replaces the history with a summary.
struct Compact {};

/// Writes the pending changes to the user's tree.
struct Apply {};

/// Commits the pending changes on a new branch, or else applies them and commits them on the current one.
struct Commit {
  std::string branch;
};

/// In plan mode the model may read and run, but no change is kept.
struct SetPlanMode {
  bool is_on = true;
};

/// Runs the check on the changes so far. If `command` is not empty, it becomes the check first.
struct SetCheck {
  std::string command;
};

struct SetModel {
  std::function<Result<ChosenModel>()> open;
  Json settings;  ///< In place of `SessionOptions::settings`.
};

}  // namespace operation

using Operation = std::variant<operation::SendMessage, operation::Interrupt, operation::AnswerApproval, operation::Undo,
                               operation::Compact, operation::Apply, operation::Commit, operation::SetPlanMode,
                               operation::SetCheck, operation::SetModel>;

}  // namespace smith
