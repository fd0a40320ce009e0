#include "workspace/diff/start_state.h"

#include "base/text.h"
#include "schema/codec.h"
#include "workspace/diff/changes.h"

namespace smith::workspace::diff {

Result<std::optional<StartState>> StartState::read(const fs::path& store, const std::string& work_tree) {
  const Result<std::string> text = read_file(head_note(store, work_tree), 1 << 16);
  if (!text) return std::nullopt;
  const HeadNote note = SMITH_TRY(schema::parse<HeadNote>(*text));
  PrivateGit git = SMITH_TRY(PrivateGit::make());
  SMITH_TRY(git.borrow_objects(decode_path(note.objects)));
  const fs::path index = index_copy(store, work_tree);
  for (const Entry& file : list_folder(index).value_or(std::vector<Entry>())) {
    if (const auto bytes = read_file(index / file.name, 256 << 20)) SMITH_TRY(git.put(file.name, *bytes));
  }
  std::string head = decode_path(note.commit);
  const bool is_unborn = head.empty() && !note.has_reftable;
  if (note.has_reftable) head = trim(run_in_snapshot(store, work_tree, {"rev-parse", "--verify", "HEAD"}).value_or(""));
  return StartState{std::move(git), std::move(head), is_unborn, work_tree, decode_path(note.prefix)};
}

std::vector<std::string> StartState::tracked() const {
  const std::string listed = git.run({"ls-files", "-z"}).value_or("");
  std::vector<std::string> paths;
  for (const std::string_view name : split(listed, '\0')) {
    if (!name.empty() && name.starts_with(prefix)) {
      paths.push_back(below(work_tree, std::string(name.substr(prefix.size()))));
    }
  }
  return paths;
}

std::optional<std::string> work_tree_of(const std::string& path, const Request& request) {
  // The work trees are in order, so the last that fits is the innermost.
  std::optional<std::string> owner;
  for (const std::string& encoded : request.work_trees) {
    if (const std::string top = decode_path(encoded); top.empty() || path.starts_with(top + "/")) owner = top;
  }
  return owner;
}

std::optional<std::string> run_in_snapshot(const fs::path& store, const std::string& work_tree,
                                           std::vector<std::string> arguments, std::string_view input) {
  const fs::path tree = store / kSnapshot / work_tree;
  arguments.insert(arguments.begin(), "git");
  const Command command{std::move(arguments),
                        {"GIT_DIR=" + (tree / ".git").string(), "GIT_WORK_TREE=" + tree.string(), "HOME=/nonexistent",
                         "GIT_CONFIG_NOSYSTEM=1"},
                        tree};
  // No deadline is needed here, since `smith` kills this jail when its own deadline passes.
  Result<Captured> ran = capture(command, Deadline{}, 200 << 20, input);
  return ran && ran->exit.ok() ? std::optional(std::move(ran->out)) : std::nullopt;
}

}  // namespace smith::workspace::diff
