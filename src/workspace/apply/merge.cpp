#include "workspace/apply/merge.h"

#include "base/child.h"
#include "base/text.h"
#include "workspace/diff/changes.h"

namespace smith::workspace {
namespace {

constexpr const char* kUsersLabel = "the user's version";

bool can_merge_lines(const diff::Version& version) {
  return version.kind != diff::Kind::link && version.bytes.size() <= diff::kMaxFileBytes &&
         version.bytes.find('\0') == std::string::npos;
}

std::string ending_in_newline(const std::string& text) {
  return text.empty() || text.ends_with('\n') ? text : text + "\n";
}

}  // namespace

Result<Merged> merge_versions(const diff::Version& base, const diff::Version& ours, const diff::Version& users,
                              const Deadline& deadline) {
  if (ours == base || ours == users) return Merged{true, users};
  if (users == base) return Merged{true, ours};
  const auto are_files = [](const auto&... versions) {
    return ((versions.kind == diff::Kind::file || versions.kind == diff::Kind::executable) && ...);
  };
  const diff::Kind kind = ours.kind == base.kind || ours.kind == diff::Kind::absent ? users.kind : ours.kind;
  // One side has changed only the mode.
  if (are_files(base, ours, users) && (ours.bytes == base.bytes || users.bytes == base.bytes))
    return Merged{true, diff::Version{kind, ours.bytes == base.bytes ? users.bytes : ours.bytes}};
  if (!can_merge_lines(base) || !can_merge_lines(ours) || !can_merge_lines(users)) return Merged{false};
  if (!are_files(ours, users)) {
    return Merged{
        false, diff::Version{kind == diff::Kind::absent ? ours.kind : kind,
                             fmt::format("{}\n{}=======\n{}>>>>>>> {}\n", kConflictMarker,
                                         ending_in_newline(ours.bytes), ending_in_newline(users.bytes), kUsersLabel)}};
  }

  const TempFolder folder = SMITH_TRY(TempFolder::make());
  SMITH_TRY(write_file(folder.path() / "ours", ours.bytes));
  SMITH_TRY(write_file(folder.path() / "base", base.bytes));
  SMITH_TRY(write_file(folder.path() / "users", users.bytes));
  const std::string our_label(kConflictMarker.substr(kConflictMarker.find(' ') + 1));
  const Command merge{
      {"git", "merge-file", "-p", "-L", our_label, "-L", "base", "-L", kUsersLabel, "ours", "base", "users"},
      {"GIT_DIR=/nonexistent", "GIT_CONFIG_NOSYSTEM=1"},
      folder.path()};
  Captured merged = SMITH_TRY(capture(merge, deadline, 4 * diff::kMaxFileBytes));
  // Its exit code is the number of conflicts, up to 127.
  if (merged.exit.signal != 0 || merged.exit.code > 127)
    return fail(Cause::system, "git merge-file {}: {}", merged.exit.describe(), printable(trim(merged.err)));
  return Merged{merged.exit.ok(), diff::Version{kind, std::move(merged.out)}};
}

}  // namespace smith::workspace
