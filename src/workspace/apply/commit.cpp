#include "workspace/apply/commit.h"

#include <ranges>

#include "base/first_few.h"
#include "base/text.h"
#include "workspace/apply/merge.h"
#include "workspace/secrets/git_operation.h"
#include "workspace/view/project.h"

namespace smith::workspace {
namespace {

using diff::Kind;
using diff::Version;

/// What a commit or the index has at a path.
struct GitEntry {
  std::string mode;
  std::string blob;
};
using GitEntries = std::map<std::string, GitEntry>;

/// Runs a command that gives lines of three words, a tab and a name. The first word is the mode.
Result<GitEntries> list_entries(const UserGit& git, std::vector<std::string> command, size_t word_of_blob) {
  const std::string listed = SMITH_TRY(git.run(std::move(command)));
  GitEntries entries;
  for (const std::string_view line : split(listed, '\0')) {
    const size_t tab = line.find('\t');
    if (tab == std::string_view::npos) continue;
    const std::vector<std::string_view> words = split(line.substr(0, tab), ' ');
    entries[std::string(line.substr(tab + 1))] = {std::string(words.at(0)), std::string(words.at(word_of_blob))};
  }
  return entries;
}

/// Works out, file by file, what the commit and the index get. Versions are compared in the form that git stores.
class CommitBuilder {
 public:
  CommitBuilder(const UserGit& git, const CommitRequest& request, const Deadline& deadline)
      : git_(git), request_(request), deadline_(deadline) {}

  Result<> build(const std::string& parent) {
    std::set<std::string> paths;
    for (const auto& [path, version] : request_.pending.after) paths.insert(path);
    for (const Edit& edit : request_.applied) {
      for (const auto& [path, version] : edit.after) paths.insert(path);
    }
    SMITH_TRY(refuse_filtered(paths));
    if (!parent.empty()) committed_ = SMITH_TRY(list_entries(git_, {"ls-tree", "-r", "-z", parent}, 2));
    if (request_.new_branch.empty()) staged_ = SMITH_TRY(list_entries(git_, {"ls-files", "--stage", "-z"}, 1));
    trusts_modes_ = git_.ask({"config", "--bool", "core.fileMode"}) != "false";
    for (const std::string& path : paths) SMITH_TRY(add(path));
    if (dependent_.empty()) return find_left_out();
    return fail(
        Cause::input,
        "the changes depend on your uncommitted work in {}. Commit that first, or apply them and commit both yourself",
        first_few(dependent_));
  }

  std::string commit_entries;
  std::string index_entries;
  std::vector<std::string> files;
  std::vector<std::string> left_out;
  bool holds_applied = false;

 private:
  [[nodiscard]] std::string name_of(const std::string& path) const {
    return (request_.root / path).lexically_relative(git_.top());
  }

  /// Without its filter, a file that git-crypt encrypts would be committed as plain text.
  [[nodiscard]] Result<> refuse_filtered(const std::set<std::string>& paths) const {
    std::string names;
    for (const std::string& path : paths) names += name_of(path) + '\0';
    const std::string answers = SMITH_TRY(git_.run({"check-attr", "-z", "--stdin", "filter"}, names));
    const std::vector<std::string_view> words = split(answers, '\0');
    for (size_t at = 0; at + 2 < words.size(); at += 3) {
      if (words[at + 2] == "unspecified" || words[at + 2] == "unset") continue;
      return fail(Cause::input,
                  "{} needs the git filter '{}', which smith does not run. Apply the changes, and commit them yourself",
                  diff::encode_path(words[at]), printable(words[at + 2]));
    }
    return {};
  }

  Result<> find_left_out() {
    const std::string lines =
        SMITH_TRY(git_.run({"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all",
                            "--ignore-submodules=all", "--", request_.root}));
    for (const std::string_view line : split(lines, '\0')) {
      // The name follows two letters and a space.
      if (line.size() > 3 && !only_ours_.contains(std::string(line.substr(3))))
        left_out.push_back(diff::encode_path(line.substr(3)));
    }
    return {};
  }

  [[nodiscard]] Result<> refuse_nested(const std::string& name) const {
    for (fs::path at = fs::path(name).parent_path(); !at.empty(); at = at.parent_path()) {
      const auto entry = committed_.find(at);
      if (std::error_code error; (entry != committed_.end() && entry->second.mode == "160000") ||
                                 fs::exists(git_.top() / at / ".git", error)) {
        return fail(Cause::input, "{} is in another repository, {}. Apply the changes, and commit them yourself",
                    diff::encode_path(name), diff::encode_path(at.string()));
      }
    }
    return {};
  }

  [[nodiscard]] Result<Version> read(const GitEntries& entries, const std::string& name) const {
    const auto found = entries.find(name);
    if (found == entries.end()) return Version{};
    const auto& [mode, blob] = found->second;
    std::string bytes = SMITH_TRY(git_.run({"cat-file", "blob", blob}));
    return Version{mode == "120000" ? Kind::link : mode == "100755" ? Kind::executable : Kind::file, std::move(bytes)};
  }

  /// Converts line endings and encodings as `git add` does.
  [[nodiscard]] Result<Version> stored(Version version, const std::string& name, const Version& committed) const {
    if (version.kind == Kind::absent || version.kind == Kind::link) return version;
    if (!trusts_modes_) version.kind = committed.kind == Kind::executable ? Kind::executable : Kind::file;
    if (version.bytes == committed.bytes || contains(committed.bytes, "\r\n")) return version;
    // The object is written only if git has converted it, so that it can be read back.
    const std::vector<std::string> hash = {"hash-object", "--stdin", "--path=" + name};
    const std::string blob = SMITH_TRY(git_.ask(hash, version.bytes));
    if (git_.ask({"hash-object", "--stdin", "--no-filters"}, version.bytes) == blob) return version;
    SMITH_TRY(git_.run({"hash-object", "-w", "--stdin", "--path=" + name}, version.bytes));
    version.bytes = SMITH_TRY(git_.run({"cat-file", "blob", blob}));
    return version;
  }

  [[nodiscard]] Result<std::string> entry_for(const std::string& name, const Version& version) const {
    const std::string blob = SMITH_TRY(git_.ask({"hash-object", "-w", "--stdin", "--no-filters"}, version.bytes));
    const char* mode = version.kind == Kind::link ? "120000" : version.kind == Kind::executable ? "100755" : "100644";
    return fmt::format("{} {}\t{}{}", version.kind == Kind::absent ? "0" : mode, blob, name, '\0');
  }

  /// `onto` with the change from `from` to `to`. Nothing after a conflict, or if `onto` is nothing.
  [[nodiscard]] Result<std::optional<Version>> carry(const Version& from, const Version& to,
                                                     const std::optional<Version>& onto) const {
    if (!onto) return std::nullopt;
    Merged merged = SMITH_TRY(merge_versions(from, to, *onto, deadline_));
    return merged.is_clean ? std::move(merged.version) : std::nullopt;
  }

  /// `committed` with the applied edits, as far as the tree still has them.
  [[nodiscard]] Result<std::optional<Version>> with_applied(const std::string& path, const Version& committed) const {
    const std::string name = name_of(path);
    std::vector<std::pair<Version, Version>> steps;
    for (const Edit& edit : request_.applied) {
      if (!edit.after.contains(path)) continue;
      Version before = SMITH_TRY(stored(edit.before.at(path), name, committed));
      Version after = SMITH_TRY(stored(edit.after.at(path), name, committed));
      steps.emplace_back(std::move(before), std::move(after));
    }
    if (steps.empty()) return std::optional(committed);
    Version present = SMITH_TRY(diff::read_version(request_.root, path, diff::kMaxFileBytes));
    present = SMITH_TRY(stored(std::move(present), name, committed));
    if (present == committed) return std::optional(committed);
    std::optional<Version> without = present;
    for (const auto& [before, after] : steps | std::views::reverse) without = SMITH_TRY(carry(after, before, without));
    if (without) return carry(*without, present, committed);
    // The user has edited our own lines. Their edit stays uncommitted.
    std::optional<Version> with = committed;
    for (const auto& [before, after] : steps) with = SMITH_TRY(carry(before, after, with));
    return with;
  }

  Result<> add(const std::string& path) {
    const std::string name = name_of(path);
    SMITH_TRY(refuse_nested(name));
    const Version committed = SMITH_TRY(read(committed_, name));
    std::optional<Version> wanted = SMITH_TRY(with_applied(path, committed));
    holds_applied = holds_applied || wanted != committed;
    if (wanted != committed) {
      Version present = SMITH_TRY(diff::read_version(request_.root, path, diff::kMaxFileBytes));
      present = SMITH_TRY(stored(std::move(present), name, committed));
      if (wanted == present) only_ours_.insert(name);
    }
    if (request_.pending.after.contains(path)) {
      const Version before = SMITH_TRY(stored(request_.pending.before.at(path), name, committed));
      const Version after = SMITH_TRY(stored(request_.pending.after.at(path), name, committed));
      wanted = SMITH_TRY(carry(before, after, wanted));
    }
    if (wanted == committed) return {};
    std::optional<Version> for_index = wanted;
    if (wanted && request_.new_branch.empty()) {
      const Version staged = SMITH_TRY(read(staged_, name));
      for_index = SMITH_TRY(carry(committed, *wanted, staged));
    }
    if (!for_index) {
      dependent_.push_back(diff::encode_path(path));
      return {};
    }
    const std::string entry = SMITH_TRY(entry_for(name, *wanted));
    const std::string index_entry =
        SMITH_TRY(for_index == wanted ? Result<std::string>(entry) : entry_for(name, *for_index));
    commit_entries += entry;
    index_entries += index_entry;
    files.push_back(diff::encode_path(path));
    return {};
  }

  const UserGit& git_;
  const CommitRequest& request_;
  const Deadline& deadline_;
  GitEntries committed_;
  GitEntries staged_;
  bool trusts_modes_ = true;
  std::set<std::string> only_ours_;  ///< These differ from HEAD by nothing but our applied edits.
  std::vector<std::string> dependent_;
};

}  // namespace

Result<> PreparedCommit::choose_branch(const std::string& new_branch) {
  is_new_branch_ = !new_branch.empty();
  if (!is_new_branch_) {
    branch_ = git_.ask({"symbolic-ref", "--quiet", "--short", "HEAD"}).value_or("");
    const std::optional<GitFolder> folder = find_git_folder(git_.top(), git_.top());
    if (const std::string name = folder ? find_operation(*folder).name : ""; !name.empty())
      return fail(Cause::input, "a git {} is under way. Apply the changes, and finish it yourself", name);
    const std::string unmerged = SMITH_TRY(git_.run({"ls-files", "--unmerged"}));
    if (!unmerged.empty()) return fail(Cause::input, "git's index has unresolved conflicts. Resolve them first");
    return {};
  }
  branch_ = new_branch;
  if (branch_.starts_with('-') || branch_ == "HEAD" || branch_ == "@" || contains(branch_, {"\0", 1}) ||
      !git_.run({"check-ref-format", "refs/heads/" + branch_}))
    return fail(Cause::input, "'{}' is not a valid name for a branch", printable(branch_));
  const std::string branches = SMITH_TRY(git_.run({"for-each-ref", "--format=%(refname:strip=2)", "refs/heads"}));
  for (const std::string_view other : split_lines(branches)) {
    if (is_within(branch_, other) || is_within(other, branch_))
      return fail(Cause::input, "the branch {} already exists. Choose another name", printable(other));
  }
  // Before the first commit, the current branch has no ref yet.
  if (git_.ask({"symbolic-ref", "--quiet", "--short", "HEAD"}) == branch_)
    return fail(Cause::input, "{} is the branch that you are on. Choose another name", printable(branch_));
  return {};
}

Result<> PreparedCommit::write(const std::string& entries, const std::string& message) {
  const TempFolder folder = SMITH_TRY(TempFolder::make());
  const UserGit scratch = git_.with_index(folder.path() / "index");
  SMITH_TRY(scratch.run({"read-tree", parent_.empty() ? "--empty" : parent_}));
  SMITH_TRY(scratch.run({"update-index", "-z", "--index-info"}, entries));
  const std::string tree = SMITH_TRY(scratch.ask({"write-tree", "--missing-ok"}));
  // The model wrote the message, and `git log` sends it to a terminal as it is.
  const std::string text = printable(message);
  subject_ = text.substr(0, text.find('\n'));
  std::vector<std::string> commit = {"commit-tree", tree};
  if (!parent_.empty()) commit.insert(commit.end(), {"-p", parent_});
  if (git_.ask({"config", "--bool", "commit.gpgSign"}) == "true") commit.emplace_back("-S");
  id_ = SMITH_TRY(git_.ask(std::move(commit), text));
  return {};
}

Result<PreparedCommit> PreparedCommit::make(const CommitRequest& request, const Deadline& deadline) {
  UserGit git = SMITH_TRY(UserGit::open(request.root, deadline));
  PreparedCommit commit(git);
  SMITH_TRY(commit.choose_branch(request.new_branch));
  if (!git.run({"var", "GIT_AUTHOR_IDENT"}) || !git.run({"var", "GIT_COMMITTER_IDENT"})) {
    SMITH_TRY(deadline.check());
    return fail(Cause::input, "git does not know who you are. Set user.name and user.email with `git config`");
  }
  commit.parent_ = git.ask({"rev-parse", "--quiet", "--verify", "HEAD^{commit}"}).value_or("");
  CommitBuilder builder(git, request, deadline);
  SMITH_TRY(builder.build(commit.parent_));
  if (builder.files.empty()) return fail(Cause::input, "your last commit has all of the changes already");
  SMITH_TRY(commit.write(builder.commit_entries, request.message_for(builder.files, builder.holds_applied)));
  commit.index_entries_ = std::move(builder.index_entries);
  commit.left_out_ = std::move(builder.left_out);
  commit.files_ = std::move(builder.files);
  return commit;
}

// Git moves the ref only if it still has the value that is given last, where an empty one means that it is absent.
Result<> PreparedCommit::publish(const Deadline& deadline) const {
  const UserGit git = git_.with_deadline(deadline);
  if (!is_new_branch_) SMITH_TRY(git.run({"update-index", "-z", "--index-info"}, index_entries_));
  SMITH_TRY(git.run({"update-ref", "-m", "commit: " + subject_, is_new_branch_ ? "refs/heads/" + branch_ : "HEAD", id_,
                     is_new_branch_ ? "" : parent_}));
  return {};
}

}  // namespace smith::workspace
