#include "session/tree/patch_bases.h"

#include "base/private_files.h"
#include "base/text.h"
#include "schema/codec.h"
#include "workspace/secrets/git_folder.h"

namespace smith::session {
namespace {

namespace diff = workspace::diff;

constexpr const char* kMarkName = "applied";

std::string list_name(const std::string& patch) { return diff::hash_of(patch) + ".json"; }

}  // namespace

Result<> PatchBases::put(const std::string& name, std::string_view bytes) const {
  SMITH_TRY(make_private_folders(folder()));
  return write_private_file(folder() / name, bytes);
}

Result<> PatchBases::keep(const diff::Changes& changes, const workspace::Updates& base) const {
  for (const diff::ChangedFile& file : changes.files) {
    if (std::error_code error; file.before.empty() || fs::exists(folder() / file.before, error)) continue;
    const diff::Version version = SMITH_TRY(base.read(diff::decode_path(file.path)));
    SMITH_TRY(put(diff::fingerprint(version), version.bytes));
  }
  return keep_list(changes.patch, changes.files);
}

Result<> PatchBases::keep_list(const std::string& patch, const std::vector<diff::ChangedFile>& files) const {
  return put(list_name(patch), to_text(schema::write(files)));
}

std::optional<std::vector<diff::ChangedFile>> PatchBases::files_of(const std::string& patch) const {
  if (patch.empty()) return std::vector<diff::ChangedFile>();
  auto files = schema::parse<std::vector<diff::ChangedFile>>(workspace::read_plain(folder(), list_name(patch)));
  return files ? std::optional(std::move(*files)) : std::nullopt;
}

Result<diff::Files> PatchBases::read(const std::vector<diff::ChangedFile>& files) const {
  diff::Files versions;
  std::vector<std::string> missing;
  for (const diff::ChangedFile& file : files) {
    const std::string path = diff::decode_path(file.path);
    if (!diff::is_patchable(path)) return fail(Cause::input, "a patch may not write to {}", file.path);
    diff::Version& version = versions[path];
    // A fingerprint starts with the file's kind.
    if (!file.before.empty() && contains("fxl", file.before.substr(0, 1)) && !contains(file.before, "/"))
      version = {static_cast<diff::Kind>(file.before.front()), workspace::read_plain(folder(), file.before)};
    for (const fs::path& tree : {root_, originals()}) {
      if (diff::fingerprint(version) != file.before)
        version = diff::read_version(tree, path, diff::kMaxFileBytes).value_or(diff::Version{});
    }
    if (file.overtaken || diff::fingerprint(version) != file.before) missing.push_back(file.path);
  }
  if (!missing.empty()) return workspace::changed_since_run(missing);
  return versions;
}

Result<workspace::Edit> PatchBases::edit_of(const std::string& patch, const Deadline& deadline) const {
  const std::optional<std::vector<diff::ChangedFile>> files = files_of(patch);
  if (!files) return fail(Cause::input, "{} lacks the files that an earlier patch was made against", folder().string());
  diff::Files before = SMITH_TRY(read(*files));
  return workspace::read_edit(std::move(before), patch, deadline);
}

// A run may be resumed on another copy of the tree.
std::string PatchBases::mark_for(const std::string& patch) const { return diff::hash_of(patch) + root_.string(); }

Result<> PatchBases::mark_applied(const std::string& patch) const {
  if (!patch.empty()) return put(kMarkName, mark_for(patch));
  return diff::write_version(folder(), kMarkName, {});
}

bool PatchBases::has_mark() const { return !workspace::read_plain(folder(), kMarkName).empty(); }

bool PatchBases::is_marked(const std::string& patch) const {
  return workspace::read_plain(folder(), kMarkName) == mark_for(patch);
}

}  // namespace smith::session
