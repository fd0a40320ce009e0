#include "session/tree/conflicts.h"

#include <algorithm>

#include "base/text.h"
#include "workspace/apply/merge.h"

namespace smith::session {

using workspace::diff::Kind;
using workspace::diff::Version;

Result<bool> Merge::add(const std::string& path, const Version& base, const Version& ours, const Version& users,
                        const Deadline& deadline) {
  workspace::Merged merged = SMITH_TRY(workspace::merge_versions(base, ours, users, deadline));
  files[path] = merged.version.value_or(users);
  if (!merged.version)
    files[path + kConflictSuffix] =
        ours.kind == Kind::absent ? Version{Kind::file, "smith deleted this file.\n"} : ours;
  if (!merged.is_clean) conflicts.insert(path);
  return merged.is_clean;
}

void Merge::make_room(const std::string& path, const Version& ours, const std::string& other) {
  if (ours.kind == Kind::absent || (!path.starts_with(other + "/") && !other.starts_with(path + "/"))) return;
  const size_t shared = std::min(path.size(), other.size());
  files.erase(path);
  files[std::string(path).insert(shared, kConflictSuffix)] = ours;
  conflicts.insert(path.substr(0, shared));
}

std::vector<std::string> unresolved_conflicts(std::string_view patch) {
  constexpr std::string_view kHeader = "diff --git ";
  std::set<std::string> files;
  std::string name;
  for (const std::string_view line : split_lines(patch)) {
    if (line.starts_with(kHeader)) {
      // The name is only shown, so it may stay as git has quoted it.
      name = line.substr(std::min(line.rfind(" b/"), line.rfind(" \"b/")) + 1);
      std::erase(name, '"');
      name.erase(0, 2);
    }
    const bool is_new = line.starts_with("new file mode ") || line.starts_with("rename to ");
    if (is_new && contains(name, kConflictSuffix)) files.insert(name.substr(0, name.find(kConflictSuffix)));
    if (line.starts_with('+') && line.substr(1) == workspace::kConflictMarker) files.insert(name);
  }
  return {files.begin(), files.end()};
}

std::string how_to_resolve(const std::vector<std::string>& files) {
  return fmt::format(
      "The user's edits conflict with your changes in {}. A text has both versions between <<<<<<< and >>>>>>>. For "
      "any other file, yours is beside the user's, with {} added to its name. Resolve each conflict, and keep the "
      "user's "
      "work unless they say otherwise. Leave no marker and no such file.",
      join(files, ", "), kConflictSuffix);
}

}  // namespace smith::session
