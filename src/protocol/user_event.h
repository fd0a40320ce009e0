#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/approval.h"
#include "protocol/item.h"
#include "protocol/outcome.h"
#include "protocol/problem.h"
#include "schema/codec.h"

/// The events that come of what the user does in a conversation. See event.h.
namespace smith::event {

/// The user begins another turn. An earlier `RunFinished` no longer counts. Budgets and step numbers go on.
struct UserMessage {
  static constexpr std::string_view kName = "user_message";
  std::string text;
  std::vector<item::ImageFile> images;
  bool steers = false;      ///< It came during a turn, and begins none.
  std::string named_files;  ///< What the model is shown after it, of the files that it names.

  static constexpr auto fields() {
    using T = UserMessage;
    return std::tuple{schema::required("text", &T::text), schema::optional("images", &T::images),
                      schema::optional("steers", &T::steers), schema::optional("named_files", &T::named_files)};
  }
};

/// The session waits for an `operation::AnswerApproval`.
struct ApprovalAsked {
  static constexpr std::string_view kName = "approval_asked";
  int64_t id = 0;
  ApprovalRequest request;
  bool offers_always = false;

  static constexpr auto fields() {
    using T = ApprovalAsked;
    return std::tuple{schema::required("id", &T::id), schema::required("request", &T::request),
                      schema::optional("offers_always", &T::offers_always)};
  }
};

/// The question is closed. One that was interrupted is answered with no.
struct ApprovalAnswered {
  static constexpr std::string_view kName = "approval_answered";
  int64_t id = 0;
  ApprovalRequest request;
  Decision decision = Decision::no;

  static constexpr auto fields() {
    using T = ApprovalAnswered;
    return std::tuple{schema::required("id", &T::id), schema::required("request", &T::request),
                      schema::required("decision", &T::decision)};
  }
};

/// The last turn has been taken back. What it spent stays spent.
struct TurnUndone {
  static constexpr std::string_view kName = "turn_undone";
  std::string message;                       ///< The user's, which began it.
  std::vector<std::string> files;            ///< Those that changed back.
  std::vector<std::string> differences;      ///< A sentence for each thing that did not come back exactly.
  std::vector<std::string> outside_effects;  ///< A line for each thing that it did outside the jail, which stays.
  std::string note;                          ///< If not empty, the model gets it with the next message.

  static constexpr auto fields() {
    using T = TurnUndone;
    return std::tuple{schema::required("message", &T::message), schema::optional("files", &T::files),
                      schema::optional("differences", &T::differences),
                      schema::optional("outside_effects", &T::outside_effects), schema::optional("note", &T::note)};
  }
};

/// A step was cut short, and what its code did to the files and the variables has been taken back.
struct StepUndone {
  static constexpr std::string_view kName = "step_undone";
  int64_t step = 0;
  int64_t first_call = 0;  ///< So many of its native calls stand, because they had finished before a restart.

  static constexpr auto fields() {
    return std::tuple{schema::required("step", &StepUndone::step),
                      schema::optional("first_call", &StepUndone::first_call)};
  }
};

/// The model's changes have reached the user's tree, or a branch.
struct PatchApplied {
  static constexpr std::string_view kName = "patch_applied";
  std::vector<std::string> files;
  std::string branch;  ///< This and the next two are empty unless it was committed. A detached HEAD has no branch.
  std::string commit;
  std::string subject;
  bool is_new_branch = false;  ///< The tree was left alone, so the changes are still pending.
  bool is_reversal = false;    ///< They take back a turn that was undone.
  std::string doubt;           ///< Why they are not verified, if they are not.
  std::vector<ReviewReason> review;
  std::string patch_file;            ///< The patch that was pending.
  std::vector<std::string> written;  ///< Its files that were written to the tree.

  static constexpr auto fields() {
    using T = PatchApplied;
    using schema::optional;
    return std::tuple{schema::required("files", &T::files),
                      optional("branch", &T::branch),
                      optional("commit", &T::commit),
                      optional("subject", &T::subject),
                      optional("is_new_branch", &T::is_new_branch),
                      optional("is_reversal", &T::is_reversal),
                      optional("doubt", &T::doubt),
                      optional("review", &T::review),
                      optional("patch_file", &T::patch_file),
                      optional("written", &T::written)};
  }
};

/// The user has changed their tree, and the workspace has taken that in. If it has only `conflicts`, nothing was.
struct TreeChanged {
  static constexpr std::string_view kName = "tree_changed";
  std::vector<std::string> files;
  std::vector<std::string> conflicts;  ///< The files in which the user's edits and the pending changes collide.
  std::vector<std::string> applied;    ///< The files of `patch_file` that have reached the tree, as by `smith apply`.
  std::string patch_file;              ///< The patch that was pending until now.
  std::string head;                    ///< Where git's HEAD is, in words, if it has moved.
  std::string advice;                  ///< For the model, if its workspace has both sides of the conflicts.

  static constexpr auto fields() {
    using T = TreeChanged;
    using schema::optional;
    return std::tuple{schema::required("files", &T::files), optional("conflicts", &T::conflicts),
                      optional("applied", &T::applied),     optional("patch_file", &T::patch_file),
                      optional("head", &T::head),           optional("advice", &T::advice)};
  }
};

/// The members that are set replace the earlier values.
struct SettingsChanged {
  static constexpr std::string_view kName = "settings_changed";
  std::optional<bool> plan_mode;
  std::optional<std::string> check;
  std::optional<std::string> model;  ///< Its name.
  std::optional<Limits> limits;
  Json settings;
  Json sampling;
  std::optional<int64_t> context_window;  ///< Of `model`, if it is known.

  static constexpr auto fields() {
    using T = SettingsChanged;
    return std::tuple{schema::optional("plan_mode", &T::plan_mode),
                      schema::optional("check", &T::check),
                      schema::optional("model", &T::model),
                      schema::optional("limits", &T::limits),
                      schema::optional("settings", &T::settings),
                      schema::optional("sampling", &T::sampling),
                      schema::optional("context_window", &T::context_window)};
  }
};

/// How a turn of a conversation ended, for the user. It is a part of `RunFinished`.
struct TurnEnd {
  std::string summary;               ///< The model's last words: its answer, or what it says of its changes.
  bool is_summary_streamed = false;  ///< They were its last reply, so the user has seen them.
  std::vector<std::string> files;    ///< Those that this turn changed.
  std::string verdict;               ///< One line. It is empty if the model only answered.

  static constexpr auto fields() {
    using T = TurnEnd;
    return std::tuple{schema::required("summary", &T::summary),
                      schema::optional("is_summary_streamed", &T::is_summary_streamed),
                      schema::required("files", &T::files), schema::required("verdict", &T::verdict)};
  }
};

/// A conversation's changes are about to be checked on a clean copy.
struct CheckStarted {
  static constexpr std::string_view kName = "check_started";
  std::string command;

  static constexpr auto fields() { return std::tuple{schema::required("command", &CheckStarted::command)}; }
};

struct CheckFinished {
  static constexpr std::string_view kName = "check_finished";
  CheckState state = CheckState::not_run;
  std::string text;           ///< For the user, if they asked for the check.
  bool is_requested = false;  ///< They did, and it ran to its end.

  static constexpr auto fields() {
    using T = CheckFinished;
    return std::tuple{schema::required("state", &T::state), schema::optional("text", &T::text),
                      schema::optional("is_requested", &T::is_requested)};
  }
};

/// Between turns, the changes or what is known of them have changed. These replace those of the last `RunFinished`.
struct ResultChanged {
  static constexpr std::string_view kName = "result_changed";
  Outcome outcome;
  Json details;
  CheckState check = CheckState::not_run;

  static constexpr auto fields() {
    using T = ResultChanged;
    return std::tuple{schema::required("outcome", &T::outcome), schema::optional("details", &T::details),
                      schema::required("check", &T::check)};
  }
};

}  // namespace smith::event
