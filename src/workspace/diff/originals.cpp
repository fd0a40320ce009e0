#include "workspace/diff/originals.h"

#include "workspace/diff/candidates.h"
#include "workspace/diff/changes.h"

namespace smith::workspace::diff {
namespace {

constexpr const char* kOriginals = "originals";

struct Saved {
  std::string path;
  Original original;
};

/// A record is the kind, a flag, the path, a NUL and the bytes. It lives no longer than its run.
Result<Saved> read_saved(const fs::path& file) {
  const std::string record = SMITH_TRY(read_file(file, 2 * kMaxFileBytes));
  const size_t end = record.find('\0', 2);
  if (end == std::string::npos) return fail(Cause::system, "{} is damaged", file.string());
  return Saved{record.substr(2, end - 2), {{static_cast<Kind>(record[0]), record.substr(end + 1)}, record[1] == '!'}};
}

}  // namespace

Result<Original> find_original(const Folders& folders, const Request& request, const std::string& path) {
  if (Result<Saved> saved = read_saved(folders.store / kOriginals / hash_of(path)); saved && saved->path == path) {
    return std::move(saved->original);
  }
  Version version = SMITH_TRY(read_version(folders.base, path, kMaxFileBytes));
  const bool is_live = !folders.upper.empty() && version.kind != Kind::absent;
  return Original{std::move(version), is_live && changed_ns(folders.base / path) > request.opened_ns};
}

Result<> save_original(const Folders& folders, const std::string& path, const Original& original) {
  const fs::path file = folders.store / kOriginals / hash_of(path);
  if (folders.upper.empty() || ::access(file.c_str(), F_OK) == 0) return {};
  SMITH_TRY(make_folders(file.parent_path()));
  return write_file(file, fmt::format("{}{}{}{}{}", static_cast<char>(original.version.kind),
                                      original.overtaken ? '!' : ' ', path, '\0', original.version.bytes));
}

Result<> restore_originals(const fs::path& store, const fs::path& view) {
  for (const Entry& entry : list_folder(store / kOriginals).value_or(std::vector<Entry>())) {
    if (entry.name.starts_with('.')) continue;
    const Saved saved = SMITH_TRY(read_saved(store / kOriginals / entry.name));
    const Result<Version> now = read_version(view, saved.path, kMaxFileBytes);
    if (!now || *now != saved.original.version) SMITH_TRY(write_version(view, saved.path, saved.original.version));
  }
  return {};
}

}  // namespace smith::workspace::diff
