#include "workspace/secrets/git_folder.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "workspace/diff/version.h"

namespace smith::workspace {
namespace {

/// The settings of a git config, as "section.key" in lower case. Those of a subsection get a name that nothing reads.
std::map<std::string, std::string> settings_in(const fs::path& git, const std::string& file = "config") {
  std::map<std::string, std::string> settings;
  std::string section;
  const std::string config = read_plain(git, file);
  for (std::string_view line : split_lines(config)) {
    line = trim(line);
    if (line.starts_with('[')) {
      section = to_lower(line.substr(1, line.find(']') - 1));
    } else if (const size_t equals = line.find('='); equals != std::string_view::npos) {
      settings[section + "." + to_lower(trim(line.substr(0, equals)))] = trim(line.substr(equals + 1));
    }
  }
  return settings;
}

std::string harmless_config(const fs::path& git) {
  static const std::set<std::string> kept = {
      "core.repositoryformatversion", "core.filemode",        "core.autocrlf", "core.eol", "core.symlinks",
      "extensions.objectformat",      "extensions.refstorage"};
  // These let commits work, and turn off automatic gc, which would repack the user's whole history.
  std::string config = "[user]\nname = smith\nemail = smith@localhost\n[gc]\nauto = 0\n";
  for (const auto& [name, value] : settings_in(git)) {
    const size_t dot = name.find('.');
    if (kept.contains(name)) config += fmt::format("[{}]\n{} = {}\n", name.substr(0, dot), name.substr(dot + 1), value);
  }
  // With no filter to run, git takes a file of Git LFS for changed as soon as it reads it, as it does on a new inode.
  if (std::error_code error; fs::is_directory(git / "lfs", error)) {
    config += "[core]\ncheckStat = minimal\ntrustctime = false\n";
  }
  return config;
}

/// Resolves a path that was read from a file in `folder`. Empty if it does not exist.
fs::path destination(const fs::path& folder, std::string_view path) {
  std::error_code error;
  return trim(path).empty() ? fs::path() : fs::canonical(folder / trim(path), error);
}

void add_files(const fs::path& git, const std::string& folder, std::map<std::string, std::string>& files) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry(git / folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string path = entry->path().lexically_relative(git);
    if (std::string bytes = read_plain(git, path); !bytes.empty()) files[path] = std::move(bytes);
  }
}

/// Only branches and tags: a stash may hold untracked secrets.
std::string public_packed_refs(const fs::path& git) {
  const std::string packed = read_plain(git, "packed-refs");
  std::string kept;
  bool keeps = false;
  for (const std::string_view line : split_lines(packed)) {
    // A line with a caret belongs to the ref above it.
    if (!line.starts_with('^')) {
      keeps = line.starts_with('#') || contains(line, " refs/heads/") || contains(line, " refs/tags/") ||
              contains(line, " refs/remotes/");
    }
    if (keeps) kept.append(line).push_back('\n');
  }
  return kept;
}

}  // namespace

std::vector<fs::path> GitFolder::object_folders() const {
  std::vector<fs::path> folders = alternates;
  folders.insert(folders.begin(), common / "objects");
  return folders;
}

std::string GitFolder::object_folder_lines() const {
  std::string lines;
  for (const fs::path& folder : object_folders()) lines += folder.string() + "\n";
  return lines;
}

GitFolder with_alternates(GitFolder git) {
  constexpr size_t kMaxAlternates = 64;
  std::vector<fs::path> folders = {git.common / "objects"};
  for (size_t at = 0; at < folders.size(); ++at) {
    const std::string listed = read_plain(folders[at], "info/alternates", 1 << 20);
    for (const std::string_view line : split_lines(listed)) {
      const fs::path folder = line.starts_with('#') ? fs::path() : destination(folders[at], line);
      std::error_code error;
      const bool holds_objects = !folder.empty() && fs::is_directory(folder / "pack", error);
      if (holds_objects && folders.size() <= kMaxAlternates && std::ranges::count(folders, folder) == 0)
        folders.push_back(folder);
    }
  }
  git.alternates.assign(folders.begin() + 1, folders.end());
  return git;
}

std::map<std::string, std::string> index_files(const GitFolder& git) {
  std::map<std::string, std::string> files;
  for (const diff::Entry& entry : diff::list_folder(git.own).value_or(std::vector<diff::Entry>())) {
    if (entry.name != "index" && !entry.name.starts_with("sharedindex.")) continue;
    if (std::string bytes = read_plain(git.own, entry.name); !bytes.empty()) files[entry.name] = std::move(bytes);
  }
  return files;
}

std::optional<SparseCheckout> find_sparse_checkout(const GitFolder& git) {
  // The work tree's own settings override the repository's.
  std::map<std::string, std::string> settings = settings_in(git.own, "config.worktree");
  settings.merge(settings_in(git.common));
  const auto is_on = [&](const char* name) {
    const std::string value = to_lower(settings[name]);
    return value == "true" || value == "yes" || value == "on" || value == "1";
  };
  std::string patterns = read_plain(git.own, "info/sparse-checkout");
  if (!is_on("core.sparsecheckout") || patterns.empty()) return std::nullopt;
  return SparseCheckout{std::move(patterns), is_on("core.sparsecheckoutcone")};
}

std::string head_commit(const GitFolder& git) {
  const std::string head(trim(read_plain(git.own, "HEAD")));
  if (!head.starts_with("ref: ")) return head;
  const std::string ref = head.substr(5);
  if (!ref.starts_with("refs/") || contains(ref, "..")) return {};
  if (const std::string loose = read_plain(git.common, ref); !loose.empty()) return std::string(trim(loose));
  const std::string packed = read_plain(git.common, "packed-refs");
  for (const std::string_view line : split_lines(packed)) {
    if (line.ends_with(" " + ref)) return std::string(line.substr(0, line.find(' ')));
  }
  return {};
}

std::string read_plain(const fs::path& root, const std::string& path, size_t max_bytes) {
  Result<diff::Version> file = diff::read_version(root, path, max_bytes);
  return file && file->kind != diff::Kind::link ? std::move(file->bytes) : std::string();
}

std::optional<GitFolder> find_git_folder(const fs::path& root, const fs::path& folder) {
  GitFolder git{folder / ".git", folder / ".git"};
  if (const std::string pointer = read_plain(folder, ".git", 8192); pointer.starts_with("gitdir:")) {
    git.own = destination(folder, std::string_view(pointer).substr(7));
    if (git.own.empty()) return std::nullopt;
    const bool is_worktree = destination(git.own, read_plain(git.own, "gitdir")) == folder / ".git";
    const bool is_submodule = destination(git.own, settings_in(git.own)["core.worktree"]) == folder;
    if (!is_worktree && !is_submodule && !is_within(git.own, root)) return std::nullopt;
    git.common =
        is_worktree && git.own.parent_path().filename() == "worktrees" ? git.own.parent_path().parent_path() : git.own;
  }
  std::error_code error;
  const fs::path objects = git.common / "objects";
  if (fs::canonical(objects, error) != objects || read_plain(git.own, "HEAD").empty()) return std::nullopt;
  return git;
}

std::map<std::string, std::string> stand_in_for(const GitFolder& git) {
  std::map<std::string, std::string> files = {{"HEAD", read_plain(git.own, "HEAD")},
                                              {"config", harmless_config(git.common)},
                                              {"objects/info/alternates", git.object_folder_lines()},
                                              // Git wants this folder even where every ref is packed.
                                              {"refs/.keep", ""}};
  files.merge(index_files(git));
  if (std::string refs = public_packed_refs(git.common); !refs.empty()) files["packed-refs"] = std::move(refs);
  for (const char* name : {"shallow", "info/exclude"}) {
    if (std::string bytes = read_plain(git.common, name); !bytes.empty()) files[name] = std::move(bytes);
  }
  for (const char* folder : {"refs/heads", "refs/tags", "refs/remotes", "reftable"})
    add_files(git.common, folder, files);
  return files;
}

}  // namespace smith::workspace
