#include "workspace/diff/converted.h"

#include "base/text.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/start_state.h"

namespace smith::workspace::diff {
namespace {

constexpr const char* kFilteredList = "filtered";

/// Stands in for each of the user's filters, with the arguments `clean` or `smudge`, and a path. It converts between
/// the two forms that a file had at the start, and passes anything else through. `start` is the snapshot's work tree.
constexpr std::string_view kFilterScript = R"sh(
given=$(mktemp) || exit
trap 'rm -f "$given"' EXIT
cat > "$given"
stored=$(GIT_INDEX_FILE="$start/.git/index" git rev-parse -q --verify ":0:$2")
if [ -z "$stored" ] || [ ! -f "$start/$2" ]; then
  cat "$given"
elif [ "$1" = clean ] && cmp -s "$given" "$start/$2"; then
  git cat-file blob "$stored"
elif [ "$1" = smudge ] && [ "$(git hash-object --no-filters "$given")" = "$stored" ]; then
  cat "$start/$2"
else
  cat "$given"
fi
)sh";

Result<> add_filters(const fs::path& store, const std::string& work_tree, const std::set<std::string>& names) {
  if (names.empty()) return {};
  const fs::path git = store / kSnapshot / work_tree / ".git";
  // Commands know the store by its path on the host, and the stand-in borrows its objects from a folder there.
  const std::string objects = SMITH_TRY(read_file(git / "objects/info/alternates", 8192));
  const fs::path start = fs::path(trim(objects)).parent_path() / kSnapshot / work_tree;
  SMITH_TRY(write_file(git / "filter.sh", fmt::format("start={}{}", as_shell_word(start.string()), kFilterScript)));
  for (const std::string& name : names) {
    for (const char* way : {"clean", "smudge"}) {
      run_in_snapshot(store, work_tree,
                      {"config", fmt::format("filter.{}.{}", name, way), fmt::format("sh .git/filter.sh {} %f", way)});
    }
  }
  return {};
}

/// Whether a checkout would give a file other line endings than it has. `columns` is the part before the tab in a line
/// of `git ls-files --eol`: "i/lf    w/crlf  attr/text=auto".
bool changes_line_endings(std::string_view columns, bool autocrlf, bool text_is_crlf) {
  const auto column = [&](std::string_view mark) {
    const std::string_view rest = columns.substr(columns.find(mark) + mark.size());
    return rest.substr(0, rest.find(' '));
  };
  const std::string_view stored = column("i/");
  const std::string_view present = column("w/");
  if (stored.empty() || present.empty() || present == "none" || stored == "none") return false;
  const bool by_default = autocrlf || (text_is_crlf && contains(columns, "attr/text"));
  const bool writes_crlf =
      contains(columns, "eol=crlf") || (by_default && !contains(columns, "eol=lf") && !contains(columns, "attr/-text"));
  return present != (stored == "lf" && writes_crlf ? "crlf" : stored);
}

Result<> guard_work_tree(const fs::path& store, const std::string& work_tree, std::set<std::string>& filtered) {
  const auto git = [&](std::vector<std::string> arguments, std::string_view input = {}) {
    return run_in_snapshot(store, work_tree, std::move(arguments), input).value_or("");
  };
  const bool autocrlf = git({"config", "--bool", "core.autocrlf"}) == "true\n";
  const bool text_is_crlf = git({"config", "core.eol"}) == "crlf\n";
  std::set<std::string> guarded;
  std::set<std::string> filters;
  std::string names;
  const std::string endings = git({"ls-files", "-z", "--eol"});
  for (const std::string_view line : split(endings, '\0')) {
    const size_t tab = line.find('\t');
    if (tab == std::string_view::npos) continue;
    names.append(line.substr(tab + 1)).push_back('\0');
    if (changes_line_endings(line.substr(0, tab), autocrlf, text_is_crlf)) guarded.emplace(line.substr(tab + 1));
  }

  // Each answer is a path, an attribute and its value.
  const std::string answers = git({"check-attr", "-z", "--stdin", "filter", "ident", "working-tree-encoding"}, names);
  const std::vector<std::string_view> words = split(answers, '\0');
  for (size_t at = 0; at + 2 < words.size(); at += 3) {
    if (words[at + 2] == "unspecified" || words[at + 2] == "unset") continue;
    const std::string path = below(work_tree, std::string(words[at]));
    if (words[at + 1] == "ident" &&
        !contains(read_version(store / kSnapshot, path, kMaxFileBytes).value_or(Version()).bytes, "$Id")) {
      continue;
    }
    if (words[at + 1] == "filter") {
      filters.emplace(words[at + 2]);
      filtered.insert(path);
      guarded.erase(std::string(words[at]));  // It is filtered, so its line endings do not matter.
    } else {
      guarded.emplace(words[at]);
    }
  }

  // Git refuses to mark a file that is in the middle of a merge.
  const std::string unmerged = git({"ls-files", "-z", "--unmerged"});
  for (const std::string_view line : split(unmerged, '\0'))
    guarded.erase(std::string(line.substr(line.find('\t') + 1)));
  std::string marked;
  for (const std::string& name : guarded) marked.append(name).push_back('\0');
  if (!marked.empty()) git({"update-index", "--skip-worktree", "-z", "--stdin"}, marked);
  return add_filters(store, work_tree, filters);
}

}  // namespace

Result<> guard_converted(const fs::path& store, const Request& request) {
  std::set<std::string> filtered;
  for (const std::string& work_tree : request.work_trees)
    SMITH_TRY(guard_work_tree(store, decode_path(work_tree), filtered));
  return write_path_list(store / kFilteredList, filtered);
}

std::set<std::string> filtered_files(const fs::path& store) { return read_path_list(store / kFilteredList); }

Result<bool> is_stored_form(const std::string& path, const Version& version, const fs::path& store,
                            const Request& request) {
  const std::optional<std::string> work_tree = work_tree_of(path, request);
  if (!work_tree || version.bytes.empty()) return false;
  const std::optional<StartState> start = SMITH_TRY(StartState::read(store, *work_tree));
  if (!start) return false;
  const std::string blob = SMITH_TRY(start->git.blob_id(version.bytes));
  if (!start->git.run({"cat-file", "-t", blob})) return false;
  const std::string name = start->name_of(path);
  if (trim(start->git.run({"rev-parse", "-q", "--verify", ":0:" + name}).value_or("")) == blob) return true;
  const std::vector<std::string> search = {"log",       "-1", "--format=%H",      "--find-object=" + blob,
                                           start->head, "--", ":(literal)" + name};
  return !start->git.run(search).value_or("").empty();
}

}  // namespace smith::workspace::diff
