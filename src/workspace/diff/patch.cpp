#include "workspace/diff/patch.h"

#include <algorithm>

#include "base/text.h"
#include "workspace/diff/candidates.h"
#include "workspace/diff/commits.h"
#include "workspace/diff/converted.h"
#include "workspace/diff/hidden_text.h"
#include "workspace/diff/ignored.h"
#include "workspace/diff/private_git.h"
#include "workspace/diff/set_up.h"
#include "workspace/diff/sparse.h"
#include "workspace/diff/undone.h"

namespace smith::workspace::diff {
namespace {

/// The limit for all changed files together, counting both their old and their new versions.
constexpr size_t kMaxComparedBytes = 3 * kMaxFileBytes;
constexpr size_t kMaxIgnoredNames = 10'000;

bool is_utf8(std::string_view bytes) { return valid_utf8(bytes) == bytes; }

bool is_regular(const Version& version) { return version.kind == Kind::file || version.kind == Kind::executable; }

bool is_lfs_pointer(const Version& version) {
  return version.bytes.size() < 1024 && version.bytes.starts_with("version https://git-lfs.github.com/spec/");
}

/// For a file that is too large to compare, or not worth it.
bool looks_untouched(const fs::path& base, const fs::path& view, const std::string& path) {
  std::error_code error;
  const auto stamp = [&](const fs::path& tree) {
    return std::pair{fs::file_size(tree / path, error), fs::last_write_time(tree / path, error)};
  };
  return stamp(base) == stamp(view);
}

/// A commit in the language of `git fast-import`, which takes files as they are given, with no work tree.
class Commit {
 public:
  explicit Commit(std::string_view branch)
      : text_(fmt::format("commit refs/heads/{}\ncommitter <> 0 +0000\ndata 0\n", branch)) {}

  void add(const std::string& path, const Version& version) {
    if (version.kind == Kind::absent) return;
    const char* mode = version.kind == Kind::link ? "120000" : version.kind == Kind::executable ? "100755" : "100644";
    std::string octal;
    for (const char c : path) octal += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    text_ += fmt::format("M {} inline \"{}\"\ndata {}\n{}\n", mode, octal, version.bytes.size(), version.bytes);
  }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

Result<std::string> patch_of(const std::vector<Change>& changes) {
  Commit before("before");
  Commit after("after");
  std::vector<std::string> not_text;
  for (const Change& change : changes) {
    before.add(change.path, change.before);
    after.add(change.path, change.after);
    if (!is_utf8(change.before.bytes) || !is_utf8(change.after.bytes)) not_text.push_back(change.path);
  }
  const PrivateGit git = SMITH_TRY(PrivateGit::make());
  SMITH_TRY(git.run({"fast-import", "--quiet"}, before.text() + after.text()));
  const std::vector<std::string> compare = {"diff-tree", "-r", "-M", "--binary", "before", "after", "--"};
  Result<std::string> patch = git.run(compare);
  if (!patch || is_utf8(*patch)) return patch;
  SMITH_TRY(git.mark_binary(not_text));
  return git.run(compare);
}

/// Compares files one by one, and records each difference in the right list of `changes`.
class Comparer {
 public:
  Comparer(const Folders& folders, const Request& request, Changes& changes)
      : folders_(folders), request_(request), changes_(changes) {}

  /// `keeps_set_up` says that the set-up's change to the file belongs in the patch.
  Result<> compare(const std::string& path, bool keeps_set_up) {
    const fs::path base = folders_.base_of(path);
    const fs::path& users = base == folders_.base ? patch_base_ : base;
    Result<Version> old = read_version(users, path, kMaxFileBytes);
    Result<Version> now = read_version(folders_.view, path, kMaxFileBytes);
    if (request_.ignores_modes && old && now && is_regular(*old) && is_regular(*now)) now->kind = old->kind;
    if (old && now && *old == *now) return {};
    // Git wrote this for a version of a hidden file.
    if (now && replace_all(now->bytes.substr(0, 2 * kHiddenText.size()), "\r", "") == kHiddenText) return {};
    const bool from_setup = users != base && now && read_version(base, path, kMaxFileBytes) == *now;
    if (from_setup && !keeps_set_up) return {};
    if (!old || !now || old->bytes.size() + now->bytes.size() > room_) {
      if (!looks_untouched(users, folders_.view, path)) changes_.left_out.push_back(encode_path(path));
      return {};
    }
    bool is_stored = is_lfs_pointer(*now) && old->kind != Kind::absent && !is_lfs_pointer(*old);
    if (!is_stored && filtered_.contains(path) && old->kind != Kind::absent && old->bytes != now->bytes) {
      is_stored = SMITH_TRY(is_stored_form(path, *now, folders_.store, request_));
    }
    if (is_stored) {
      changes_.stored_forms.push_back(encode_path(path));
      return {};
    }
    room_ -= old->bytes.size() + now->bytes.size();
    changes_.files.push_back({.path = encode_path(path), .before = fingerprint(*old), .from_setup = from_setup});
    compared.push_back({path, std::move(*old), std::move(*now)});
    return {};
  }

  std::vector<Change> compared;

 private:
  const Folders& folders_;
  const Request& request_;
  Changes& changes_;
  fs::path patch_base_ = patch_base(folders_);
  std::set<std::string> filtered_ = filtered_files(folders_.store);
  size_t room_ = kMaxComparedBytes;
};

}  // namespace

Result<Changes> find_changes(const Folders& folders, const Request& request) {
  const Candidates candidates = find_candidates(folders, request);
  Sifted paths = SMITH_TRY(sift_ignored(candidates.paths, folders, request));
  SMITH_TRY(drop_checked_out(paths.kept, folders, request));
  const std::set<std::string> of_set_up = set_up_files(folders.store);
  for (const std::string& path : of_set_up) {
    std::erase(paths.ignored, path);
    if (std::ranges::count(paths.kept, path) == 0) paths.kept.push_back(path);
  }

  Changes changes{.has_commits = has_new_commits(folders, request)};
  for (const std::string& path : candidates.excluded) {
    if (!of_set_up.contains(path)) changes.excluded.push_back(encode_path(path));
  }
  for (const std::string& path : paths.ignored) {
    const bool is_there = changed_ns(folders.view / path) != 0;
    const bool is_changed = is_there ? !looks_untouched(folders.base_of(path), folders.view, path)
                                     : changed_ns(folders.base_of(path) / path) != 0;
    std::vector<std::string>& names = is_there ? changes.ignored : changes.ignored_deleted;
    if (is_changed && names.size() < kMaxIgnoredNames) names.push_back(encode_path(path));
  }
  Comparer comparer(folders, request, changes);
  for (const std::string& path : paths.kept) SMITH_TRY(comparer.compare(path, of_set_up.contains(path)));
  if (changes.files.empty()) return changes;
  changes.undone = SMITH_TRY(find_undone(comparer.compared, folders, request));
  changes.patch = SMITH_TRY(patch_of(comparer.compared));
  return changes;
}

Result<> apply_patch(const fs::path& tree, std::string_view patch) {
  const PrivateGit git = SMITH_TRY(PrivateGit::make());
  const Result<std::string> applied = git.run({"apply", "--whitespace=nowarn"}, patch, tree);
  if (!applied) return fail(Cause::input, "the patch does not apply: {}", applied.error().message);
  return {};
}

}  // namespace smith::workspace::diff
