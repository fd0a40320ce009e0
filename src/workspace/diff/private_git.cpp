#include "workspace/diff/private_git.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/text.h"

namespace smith::workspace::diff {

Result<PrivateGit> PrivateGit::make() {
  TempFolder folder = SMITH_TRY(TempFolder::make());
  PrivateGit git(std::move(folder));
  for (const char* name : {"git/objects/info", "git/refs", "git/info", "tree"}) {
    SMITH_TRY(make_folders(git.folder_.path() / name));
  }
  SMITH_TRY(git.put("HEAD", "ref: refs/heads/none\n"));
  SMITH_TRY(git.put("config", "[core]\nfsync = none\n[fastimport]\nunpackLimit = 0\n"));
  SMITH_TRY(git.mark_binary({}));
  return git;
}

Result<> PrivateGit::put(const std::string& name, std::string_view bytes) const {
  return write_file(folder_.path() / "git" / name, bytes);
}

Result<> PrivateGit::mark_binary(const std::vector<std::string>& paths) const {
  // This file overrides every .gitattributes.
  std::string attributes = "* -text !eol -ident !filter !working-tree-encoding\n";
  for (std::string path : paths) {
    // Special characters become wildcards, which need no quoting. At worst a file with a similar name is written as
    // binary too.
    for (char& c : path) c = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '/' || c == '.' ? c : '?';
    attributes += "/" + path + " -diff\n";
  }
  return put("info/attributes", attributes);
}

Result<std::string> PrivateGit::blob_id(std::string_view bytes) const {
  const std::string line = SMITH_TRY(run({"hash-object", "--stdin"}, bytes));
  return std::string(trim(line));
}

Result<std::string> PrivateGit::run(std::vector<std::string> arguments, std::string_view input,
                                    const fs::path& work_tree) const {
  const fs::path tree = work_tree.empty() ? scratch() : work_tree;
  arguments.insert(arguments.begin(), "git");
  const Command command{std::move(arguments),
                        {"GIT_DIR=" + (folder_.path() / "git").string(), "GIT_WORK_TREE=" + tree.string(),
                         "HOME=" + folder_.path().string(), "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1"},
                        tree};
  // No deadline is needed here, since `smith` kills this jail when its own deadline passes.
  Captured ran = SMITH_TRY(capture(command, Deadline{}, 200 << 20, input));
  if (ran.exit.ok() || (ran.exit.code == 1 && ran.err.empty())) return std::move(ran.out);
  return fail(Cause::system, "git {} {}: {}", command.argv[1], ran.exit.describe(), trim(ran.err));
}

std::optional<std::string_view> take_object(std::string_view& answers) {
  const std::string_view header = answers.substr(0, answers.find('\n'));
  answers.remove_prefix(std::min(header.size() + 1, answers.size()));
  size_t size = 0;
  const char* end = header.data() + header.size();
  if (header.empty() || std::from_chars(header.data(), end, size).ptr != end) return std::nullopt;
  const std::string_view bytes = answers.substr(0, size);
  answers.remove_prefix(std::min(size + 1, answers.size()));
  return bytes;
}

}  // namespace smith::workspace::diff
