#include "tasks/repository/apply_run.h"

#include "base/text.h"
#include "schema/codec.h"
#include "session/stored_run.h"
#include "session/tree/commit_message.h"
#include "session/tree/patch_bases.h"
#include "workspace/apply/commit.h"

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

  [[nodiscard]] Result<> check_doubt(bool force, std::string_view done, std::string_view verb) const {
    if (doubt.empty() || force) return {};
    return fail(Cause::input, "nothing was {}: {} {}. To {} it anyway, add --force.", done, file.string(), doubt, verb);
  }

  [[nodiscard]] Result<workspace::Edit> edit(const Deadline& deadline) const {
    if (std::error_code error; !fs::is_directory(root, error))
      return fail(Cause::input, "the repository is no longer at {}", root.string());
    workspace::diff::Files before = SMITH_TRY(bases.read(record.files));
    return workspace::read_edit(std::move(before), patch, deadline);
  }
};

std::string doubt_about(const std::string& patch, const Json& report, const RepoRecord& record, bool is_as_saved) {
  if (member(report, "success") == true || member(report, "stop_reason") == "needs_review") {
    if (valid_utf8(patch) == string_member(report, "solution")) return "";
    return is_as_saved ? "is unfinished" : "has been edited since the run";
  }
  if (record.verification) return "failed its check";
  return record.check ? "was never verified" : "is unfinished";
}

Result<ReportedPatch> read_reported_patch(const fs::path& folder) {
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
  found.is_verified = member(report, "verified") == true;
  found.review = schema::read<std::vector<ReviewReason>>(member(report, "review")).value_or(found.review);
  return found;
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

}  // namespace

Result<AppliedRun> apply_run(const fs::path& folder, bool force, const Deadline& deadline) {
  const ReportedPatch saved = SMITH_TRY(read_reported_patch(folder));
  if (saved.record.files.empty()) return AppliedRun{saved.record};
  SMITH_TRY(saved.check_doubt(force, "applied", "apply"));
  SMITH_TRY(change_tree(saved, false, deadline));
  return AppliedRun{saved.record, saved.review};
}

Result<RepoRecord> reverse_run(const fs::path& folder, const Deadline& deadline) {
  ReportedPatch saved = SMITH_TRY(read_reported_patch(folder));
  if (!saved.record.files.empty()) SMITH_TRY(change_tree(saved, true, deadline));
  return saved.record;
}

Result<CommittedRun> commit_run(const fs::path& folder, const std::string& branch, bool force,
                                const Deadline& deadline) {
  const ReportedPatch saved = SMITH_TRY(read_reported_patch(folder));
  if (saved.record.files.empty()) return CommittedRun();
  SMITH_TRY(saved.check_doubt(force, "committed", "commit"));
  workspace::CommitRequest request{.root = saved.root, .new_branch = branch};
  request.pending = SMITH_TRY(saved.edit(deadline).context("nothing was committed"));
  const std::vector<std::string> summaries = {saved.record.summary.value_or("")};
  request.message_for = [&](const std::vector<std::string>& files) {
    return session::commit_message(summaries, files);
  };
  const auto commit = SMITH_TRY(workspace::PreparedCommit::make(request, deadline).context("nothing was committed"));
  SMITH_TRY(commit.publish().context("nothing was committed"));
  return CommittedRun{commit.id(), commit.subject(), commit.files().size(), saved.is_verified, saved.review};
}

}  // namespace smith::tasks
