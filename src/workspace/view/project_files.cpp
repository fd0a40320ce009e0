#include "workspace/view/project_files.h"

#include <algorithm>

#include "base/environment.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/version.h"
#include "workspace/view/project.h"

namespace smith::workspace {
namespace {

/// Empty unless `path` leads to a regular file.
fs::path real_file(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return fs::is_regular_file(real, error) ? real : fs::path();
}

Result<std::optional<std::string>> read_regular(const fs::path& top, const std::string& path, size_t max_bytes) {
  Result<diff::Version> file = diff::read_version(top, path, max_bytes);
  if (!file) return fail(Cause::input, "it is unreadable, or over {} bytes", max_bytes);
  if (file->kind == diff::Kind::absent || file->kind == diff::Kind::link) return std::nullopt;
  return std::optional(std::move(file->bytes));
}

}  // namespace

ProjectFiles::ProjectFiles(const Options& options, TreeOf tree_of)
    : tree_of_(std::move(tree_of)), secrets_(options.hide, options.reveal, options.private_files) {
  std::error_code error;
  root_ = fs::weakly_canonical(options.root, error);
  top_ = options.image ? root_ : enclosing_work_tree(root_).value_or(root_);
}

std::vector<fs::path> ProjectFiles::folders_down_to_root() const {
  std::vector<fs::path> folders = {root_};
  while (folders.front() != top_) folders.insert(folders.begin(), folders.front().parent_path());
  return folders;
}

bool ProjectFiles::is_secret(const fs::path& top, const fs::path& file) const {
  const auto is_this_file = [&](const std::string& other) {
    std::error_code error;
    return fs::equivalent(other, file, error);
  };
  if (std::ranges::any_of(secrets_.private_files(), is_this_file)) return true;
  for (fs::path at = file; at != top; at = at.parent_path()) {
    if (at.filename() == ".git" || secrets_.hides(top, at.lexically_relative(top), at != file)) return true;
  }
  return false;
}

Result<std::optional<std::string>> ProjectFiles::read(const fs::path& path, size_t max_bytes) const {
  const fs::path real = real_file(path);
  if (real.empty()) return std::nullopt;
  if (!is_within(real, top_)) return fail(Cause::input, "it leads out of the work tree");
  if (is_within(real, root_)) {
    const std::string inside = real.lexically_relative(root_);
    std::optional<std::string> bytes;
    if (diff::is_patchable(inside)) bytes = SMITH_TRY(read_regular(tree_of_(inside), inside, max_bytes));
    if (!bytes && real != path) return fail(Cause::input, "it leads to a hidden file");
    return bytes;
  }
  // The rest of the work tree has not been surveyed, and the user has not offered it to the model. So a link may lead
  // only to a document there.
  if (real != path && real.extension() != ".md") return fail(Cause::input, "it leads out of the repository's folder");
  for (const fs::path& ours : {config_folder(), cache_folder(), state_folder()}) {
    if (std::error_code error; is_within(real, fs::weakly_canonical(ours, error)))
      return fail(Cause::input, "it is hidden");
  }
  if (is_secret(top_, real)) return fail(Cause::input, "it is hidden");
  return read_regular(top_, real.lexically_relative(top_), max_bytes);
}

Result<std::optional<std::string>> ProjectFiles::read_own(const fs::path& folder, const fs::path& path,
                                                          size_t max_bytes) const {
  const fs::path real = real_file(path);
  if (real.empty()) return std::nullopt;
  std::error_code error;
  const fs::path top = fs::canonical(folder, error);
  if (error || !is_within(real, top)) return fail(Cause::input, "it leads out of its folder");
  if (is_secret(top, real)) return fail(Cause::input, "it is hidden");
  return read_regular(top, real.lexically_relative(top), max_bytes);
}

}  // namespace smith::workspace
