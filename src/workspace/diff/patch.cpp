#include "workspace/diff/patch.h"

#include "base/text.h"
#include "workspace/diff/candidates.h"
#include "workspace/diff/hidden_text.h"
#include "workspace/diff/ignored.h"
#include "workspace/diff/originals.h"
#include "workspace/diff/private_git.h"
#include "workspace/diff/undone.h"

namespace smith::workspace::diff {
namespace {

/// Of all changed files together, before and after.
constexpr size_t kMaxComparedBytes = 3 * kMaxFileBytes;
constexpr size_t kMaxIgnoredNames = 10'000;

bool is_utf8(std::string_view bytes) { return valid_utf8(bytes) == bytes; }

bool is_regular(const Version& version) { return version.kind == Kind::file || version.kind == Kind::executable; }

bool is_lfs_pointer(const Version& version) {
  return version.bytes.size() < 1024 && version.bytes.starts_with("version https://git-lfs.github.com/spec/");
}

/// For a file that is too large to compare, or not worth it.
bool looks_untouched(const Folders& folders, const std::string& path) {
  std::error_code error;
  const auto stamp = [&](const fs::path& tree) {
    return std::pair{fs::file_size(tree / path, error), fs::last_write_time(tree / path, error)};
  };
  return stamp(folders.base) == stamp(folders.view);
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

}  // namespace

Result<Changes> find_changes(const Folders& folders, const Request& request) {
  const Candidates candidates = find_candidates(folders, request);
  const Sifted paths = SMITH_TRY(sift_ignored(candidates.paths, folders, request));

  Changes changes;
  for (const std::string& path : candidates.excluded) changes.excluded.push_back(encode_path(path));
  for (const std::string& path : paths.ignored) {
    const bool is_written = changed_ns(folders.view / path) != 0 && !looks_untouched(folders, path);
    if (is_written && changes.ignored.size() < kMaxIgnoredNames) changes.ignored.push_back(encode_path(path));
  }
  std::vector<Change> compared;
  Commit before("before");
  Commit after("after");
  std::vector<std::string> not_text;
  size_t room = kMaxComparedBytes;
  for (const std::string& path : paths.kept) {
    const Result<Original> old = find_original(folders, request, path);
    Result<Version> now = read_version(folders.view, path, kMaxFileBytes);
    if (request.ignores_modes && old && now && is_regular(old->version) && is_regular(*now))
      now->kind = old->version.kind;
    if (old && now && old->version == *now) continue;
    // Git wrote this for a version of a hidden file.
    if (now && replace_all(now->bytes.substr(0, 2 * kHiddenText.size()), "\r", "") == kHiddenText) continue;
    // `git checkout` and `git stash` run no filter here, so they put a pointer where the user has the data.
    if (old && now && is_lfs_pointer(*now) && old->version.kind != Kind::absent && !is_lfs_pointer(old->version))
      continue;
    if (!old || !now || old->version.bytes.size() + now->bytes.size() > room) {
      if (!looks_untouched(folders, path)) changes.left_out.push_back(encode_path(path));
      continue;
    }
    room -= old->version.bytes.size() + now->bytes.size();
    SMITH_TRY(save_original(folders, path, *old));
    before.add(path, old->version);
    after.add(path, *now);
    if (!is_utf8(old->version.bytes) || !is_utf8(now->bytes)) not_text.push_back(path);
    changes.files.push_back({encode_path(path), fingerprint(old->version), old->overtaken});
    compared.push_back({path, old->version, *now});
  }
  if (changes.files.empty()) return changes;
  changes.undone = SMITH_TRY(find_undone(compared, folders, request));

  const PrivateGit git = SMITH_TRY(PrivateGit::make());
  SMITH_TRY(git.run({"fast-import", "--quiet"}, before.text() + after.text()));
  const std::vector<std::string> compare = {"diff-tree", "-r", "-M", "--binary", "before", "after", "--"};
  changes.patch = SMITH_TRY(git.run(compare));
  if (!is_utf8(changes.patch)) {
    SMITH_TRY(git.mark_binary(not_text));
    changes.patch = SMITH_TRY(git.run(compare));
  }
  return changes;
}

Result<> apply_patch(const fs::path& tree, std::string_view patch) {
  const PrivateGit git = SMITH_TRY(PrivateGit::make());
  const Result<std::string> applied = git.run({"apply", "--whitespace=nowarn"}, patch, tree);
  if (!applied) return fail(Cause::input, "the patch does not apply: {}", applied.error().message);
  return {};
}

}  // namespace smith::workspace::diff
