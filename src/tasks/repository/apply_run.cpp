#include "tasks/repository/apply_run.h"

#include "base/first_few.h"
#include "base/text.h"
#include "schema/codec.h"
#include "session/stored_run.h"
#include "session/tree/commit_request.h"
#include "session/tree/conflicts.h"
#include "workspace/view/project.h"

namespace smith::tasks {
namespace {

constexpr size_t kMaxSavedBytes = 512 << 20;

/// A run's patch.diff, and what its report says of it.
struct ReportedPatch {
  RepoRecord record;  ///< Its files are those of `patch`.
  fs::path root;
  fs::path file;
  session::PatchBases bases;
  std::string patch;
  std::string doubt;  ///< Why it needs --force, if it does.
  bool is_verified = false;
  std::vector<ReviewReason> review;
  std::optional<std::vector<std::string>> only;  ///< If set, the patch's other files are left alone.

  [[nodiscard]] Result<> check_doubt(bool force, std::string_view done, std::string_view verb) const {
    if (const std::vector<std::string> conflicts = session::unresolved_conflicts(patch); !conflicts.empty()) {
      return fail(Cause::input, "nothing was {}, because of the conflict in {}. Resume the run to resolve it.", done,
                  first_few(conflicts));
    }
    if (doubt.empty() || force) return {};
    return fail(Cause::input, "nothing was {}: {} {}. To {} it anyway, add --force.", done, file.string(), doubt, verb);
  }

  [[nodiscard]] Result<workspace::Edit> edit(const Deadline& deadline) const {
    if (std::error_code error; !fs::is_directory(root, error))
      return fail(Cause::input, "the repository is no longer at {}", root.string());
    workspace::diff::Files before = SMITH_TRY(bases.read(record.files));
    const workspace::Edit whole = SMITH_TRY(workspace::read_edit(std::move(before), patch, deadline));
    return only ? whole.only(*only) : whole;
  }
};

std::string doubt_about(const std::string& patch, const Json& report, const RepoRecord& record, bool is_as_saved) {
  if (member(report, "success") == true || member(report, "stop_reason") == "needs_review") {
    if (valid_utf8(patch) == string_member(report, "solution")) return "";
    return is_as_saved ? "is unfinished" : "has been edited since the run";
  }
  if (record.verification) return record.verification->passed ? "is unfinished" : "failed its check";
  return record.check ? "was never verified" : "is unfinished";
}

/// A conversation has no report while a turn runs, or once it has been killed in one.
Result<ReportedPatch> read_unreported_patch(const session::StoredRun& run) {
  if (!run.state.started.is_conversation) {
    return fail(Cause::input, "the run has not ended. If it was killed, finish it first: smith resume {}",
                as_shell_word(run.folder.string()));
  }
  const fs::path root = string_member(run.state.started.task, "repository");
  if (root.empty()) return fail(Cause::input, "the run in {} did not work on a repository", run.folder.string());
  ReportedPatch found{
      {workspace::diff::encode_path(root.string())}, root, run.folder / "patch.diff", {run.folder, root}};
  found.patch = SMITH_TRY(session::read_saved_patch(run.folder, run.state.patch_file));
  found.record.files = found.bases.files_of(found.patch).value_or(found.record.files);
  found.doubt = "is unfinished";
  return found;
}

Result<ReportedPatch> read_reported_patch(const fs::path& folder) {
  if (const std::optional<session::StoredRun> run = run_without_report(folder)) return read_unreported_patch(*run);
  const fs::path file = folder / "report.json";
  const Json report = SMITH_TRY(read_json_file(file, kMaxSavedBytes));
  if (member(report, "format_version") != 1) {
    return fail(Cause::input, "{} is not a report that this version of smith can read", file.string());
  }
  if (member(report, "repository").is_null()) {
    return fail(Cause::input, "the run in {} did not work on a repository", folder.string());
  }
  if (member(report, "benchmark") != "goal") {
    return fail(Cause::input,
                "the run in {} worked in an image, not on a tree of yours. Its patch is patch.diff there.",
                folder.string());
  }
  const RepoRecord record = SMITH_TRY(schema::read<RepoRecord>(member(report, "repository")).context(file.string()));
  const fs::path root = workspace::diff::decode_path(record.path);
  ReportedPatch found{record, root, folder / "patch.diff", {folder, root}};
  if (std::error_code error; record.files.empty() && !fs::exists(found.file, error)) return found;

  found.patch = SMITH_TRY(read_file(found.file, kMaxSavedBytes));
  // A conversation may have been killed in a turn that came after the report.
  const bool is_reported = valid_utf8(found.patch) == string_member(report, "solution");
  const auto saved_files = is_reported ? std::nullopt : found.bases.files_of(found.patch);
  if (saved_files) found.record.files = *saved_files;
  found.doubt = doubt_about(found.patch, report, record, saved_files.has_value() && !found.patch.empty());
  if (!is_reported) return found;
  if (!found.doubt.empty() && !record.verification && was_verified_earlier(folder, found.patch)) {
    found.doubt.clear();
    found.is_verified = true;
    return found;
  }
  found.is_verified = member(report, "verified") == true;
  found.review = schema::read<std::vector<ReviewReason>>(member(report, "review")).value_or(found.review);
  return found;
}

/// A report and its patch are enough to apply, so the journal may be missing.
agent::TreeHistory history_of(const fs::path& folder) {
  const Result<session::StoredRun> run = session::StoredRun::read(folder);
  return run ? run->state.tree : agent::TreeHistory();
}

Result<workspace::Applied> write_reported(const ReportedPatch& saved, bool reverses, const Deadline& deadline) {
  const workspace::Edit edit = SMITH_TRY(saved.edit(deadline));
  const workspace::Applied applied =
      SMITH_TRY(workspace::apply_to_tree(saved.root, reverses ? edit.reversed() : edit, saved.patch,
                                         reverses ? fs::path() : saved.bases.originals(), deadline));
  // Without the note, a follow-up still finds the patch in the tree, unless its lines are edited first.
  ignore(saved.bases.mark_applied(reverses ? "" : saved.patch));
  return applied;
}

Result<> change_tree(const ReportedPatch& saved, bool reverses, const Deadline& deadline) {
  const Result<workspace::Applied> applied = write_reported(saved, reverses, deadline);
  if (!applied) {
    return fail(applied.error().cause, "nothing was {}: {}. The patch is in {}", reverses ? "reversed" : "applied",
                applied.error().message, saved.file.string());
  }
  if (applied->already) {
    return fail(Error{Cause::input,
                      fmt::format("the patch is {} applied in {}", reverses ? "not" : "already", saved.record.path),
                      EALREADY});
  }
  if (applied->skipped.empty()) return {};
  return fail(Cause::input,
              "the interrupted {} is finished, except for what you have edited since: {}. The patch is in {}",
              reverses ? "reversal" : "apply", first_bytes(join(applied->skipped, ", "), 1000), saved.file.string());
}

std::string git_apply_command(const ReportedPatch& saved) {
  // Git reads a patch's paths from the top of the work tree, and skips those outside its current folder.
  const fs::path top = workspace::enclosing_work_tree(saved.root).value_or(saved.root);
  const std::string below = saved.root.lexically_relative(top);
  std::error_code ignored;
  return fmt::format("git -C {} apply {}{}", as_shell_word(top.string()),
                     top == saved.root ? "" : "--directory " + as_shell_word(below) + " ",
                     as_shell_word(fs::absolute(saved.file, ignored).string()));
}

}  // namespace

bool was_verified_earlier(const fs::path& folder, const std::string& patch) {
  const Result<session::StoredRun> run = session::StoredRun::read(folder);
  const agent::Judgement* known = run ? run->state.judgement_of(valid_utf8(patch)) : nullptr;
  return known != nullptr && known->outcome.verified;
}

std::optional<session::StoredRun> run_without_report(const fs::path& folder) {
  if (std::error_code error; fs::exists(folder / "report.json", error)) return std::nullopt;
  Result<session::StoredRun> run = session::StoredRun::read(folder);
  return run ? std::optional(std::move(*run)) : std::nullopt;
}

Result<AppliedRun> apply_run(const fs::path& folder, bool force, const Deadline& deadline) {
  const ReportedPatch saved = SMITH_TRY(read_reported_patch(folder));
  if (saved.record.files.empty()) return AppliedRun{saved.record};
  SMITH_TRY(saved.check_doubt(force, "applied", "apply"));
  SMITH_TRY(change_tree(saved, false, deadline));
  return AppliedRun{saved.record, saved.review};
}

Result<ReversedRun> reverse_run(const fs::path& folder, const Deadline& deadline) {
  ReportedPatch saved = SMITH_TRY(read_reported_patch(folder));
  const agent::TreeHistory history = history_of(folder);
  if (const auto& last = history.last_applied(); last && saved.patch.empty()) {
    saved.patch = SMITH_TRY(session::read_saved_patch(folder, last->patch_file));
    saved.file = folder / last->patch_file;
    saved.record.files = saved.bases.files_of(saved.patch).value_or(std::vector<workspace::diff::ChangedFile>());
    saved.only = last->files;
  }
  if (!saved.record.files.empty()) SMITH_TRY(change_tree(saved, true, deadline));
  return ReversedRun{saved.record.path, saved.only ? saved.only->size() : saved.record.files.size(),
                     saved.only ? git_apply_command(saved) : ""};
}

Result<CommittedRun> commit_run(const fs::path& folder, const std::string& branch, bool force,
                                const Deadline& deadline) {
  const ReportedPatch saved = SMITH_TRY(read_reported_patch(folder));
  const agent::TreeHistory history = history_of(folder);
  if (saved.record.files.empty() && history.uncommitted().empty()) return CommittedRun();
  if (!saved.record.files.empty()) SMITH_TRY(saved.check_doubt(force, "committed", "commit"));
  workspace::CommitRequest request = SMITH_TRY(session::commit_request(history, folder, saved.bases, deadline));
  request.pending = SMITH_TRY(saved.edit(deadline).context("nothing was committed"));
  request.new_branch = branch;
  const auto commit = SMITH_TRY(workspace::PreparedCommit::make(request, deadline).context("nothing was committed"));
  SMITH_TRY(commit.publish(deadline).context("nothing was committed"));
  return CommittedRun{commit.id(),       commit.subject(), commit.files().size(),
                      saved.is_verified, saved.review,     saved.is_verified ? session::warning_about(commit) : ""};
}

}  // namespace smith::tasks
