#include "tasks/repository/record.h"

#include "base/text.h"
#include "schema/codec.h"
#include "workspace/apply/apply.h"

namespace smith::tasks {
namespace {

constexpr size_t kMaxSavedBytes = 512 << 20;

std::string doubt_about(const std::string& patch, const Json& report, const RepoRecord& record) {
  if (member(report, "success") == true || member(report, "stop_reason") == "needs_review") {
    return valid_utf8(patch) == string_member(report, "solution") ? "" : "has been edited since the run";
  }
  if (record.verification) return "failed its check";
  return record.check ? "was never verified" : "is unfinished";
}

}  // namespace

Result<AppliedRun> apply_run(const fs::path& folder, bool force, const Deadline& deadline) {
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
  RepoRecord record = SMITH_TRY(schema::read<RepoRecord>(member(report, "repository")).context(file.string()));
  if (record.files.empty()) return AppliedRun{std::move(record)};

  const fs::path saved = folder / "patch.diff";
  const std::string patch = SMITH_TRY(read_file(saved, kMaxSavedBytes));
  if (const std::string doubt = doubt_about(patch, report, record); !doubt.empty() && !force) {
    return fail(Cause::input, "nothing was applied: {} {}. To apply it anyway, add --force.", saved.string(), doubt);
  }
  const Result<workspace::Applied> applied = workspace::apply_to_tree(workspace::diff::decode_path(record.path), patch,
                                                                      record.files, folder / "originals", deadline);
  if (applied && applied->already)
    return fail(Error{Cause::input, fmt::format("the patch is already applied in {}", record.path), EALREADY});
  if (applied && !applied->skipped.empty()) {
    return fail(Cause::input,
                "the interrupted apply is finished, except for what you have edited since: {}. The patch is in {}",
                first_bytes(join(applied->skipped, ", "), 1000), saved.string());
  }
  if (applied)
    return AppliedRun{
        std::move(record),
        schema::read<std::vector<ReviewReason>>(member(report, "review")).value_or(std::vector<ReviewReason>())};
  return fail(applied.error().cause, "nothing was applied: {}. The patch is in {}", applied.error().message,
              saved.string());
}

}  // namespace smith::tasks
