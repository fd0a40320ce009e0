#include "install/standard_commands.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/text_file.h"
#include "checks/log_lines.h"
#include "schema/codec.h"
#include "schema/toml.h"

namespace smith::install {
namespace {

using workspace::diff::below;
using Language = Needs::Language;

constexpr size_t kMaxProjectFileBytes = 4 << 20;
constexpr int kMaxDotsInProjectFile = 500;

struct LanguageRow {
  Language language;
  std::string_view programs;
  std::string_view manifests;
  std::string_view folder_options;
};
constexpr std::array kLanguageRows = std::to_array<LanguageRow>({
    {Language::python, "pip pip3 uv poetry", "pyproject.toml setup.py setup.cfg requirements.txt",
     "--directory --project"},
    {Language::node, "npm pnpm yarn", "package.json", "--prefix -C --dir --cwd"},
    {Language::rust, "cargo", "Cargo.toml", "-C"},
    {Language::go, "go", "go.mod", "-C"},
});

/// The nearest of a language's lock files, in a folder or above it, says which package manager it uses.
struct LockRow {
  Language language;
  const char* name;
  const char* command;
};
constexpr std::array kLockRows = std::to_array<LockRow>({
    {Language::python, "uv.lock", "uv sync --inexact"},
    {Language::python, "poetry.lock", "poetry install"},
    {Language::node, "pnpm-lock.yaml", "pnpm install"},
    {Language::node, "yarn.lock", "yarn install"},
    {Language::node, "npm-shrinkwrap.json", "npm install"},
    {Language::node, "package-lock.json", "npm install"},
    {Language::rust, "Cargo.lock", "cargo fetch"},
    {Language::go, "go.sum", "go mod download"},
});

/// A manifest in one of these is not the project's own.
constexpr std::array kForeignFolders = {"*/fixtures/*", "*/__fixtures__/*", "*/testdata/*", "*/vendor/*",
                                        "*/node_modules/*"};

bool is_listed(std::string_view list, std::string_view word) { return std::ranges::count(split(list, ' '), word) > 0; }

/// From the top of the tree. Nothing if it leads out, or could be taken for an option.
std::optional<std::string> path_in_tree(const std::string& folder, const std::string& path) {
  const std::string inside = (fs::path("/testbed") / folder / path / "").lexically_normal().parent_path();
  if (!is_within(inside, "/testbed") || contains(inside, "/-")) return std::nullopt;
  return inside == "/testbed" ? "" : fs::path(inside).lexically_relative("/testbed").string();
}

std::vector<std::string> folder_and_those_above(fs::path folder) {
  std::vector<std::string> folders = {folder};
  while (!folder.empty()) folders.push_back(folder = folder.parent_path());
  return folders;
}

std::string package_named_by(std::string_view requirement) {
  return replace_all(to_lower(requirement.substr(0, requirement.find_first_of(" [<>=!~;@"))), "_", "-");
}

/// "--name=value" gives two words, and so does pip's "-rFILE".
std::vector<std::string> words_of_install(std::string_view simple) {
  std::vector<std::string> words;
  for (const std::string& word : checks::words_of(simple, " \t'\"")) {
    const size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    if (equals != std::string::npos) {
      words.push_back(word.substr(0, equals));
      words.push_back(word.substr(equals + 1));
    } else if (word.starts_with("-r") && word.ends_with(".txt")) {
      words.emplace_back("-r");
      words.push_back(word.substr(2));
    } else {
      words.push_back(word);
    }
  }
  return words;
}

/// Where a package manager works that was started in `start`.
std::optional<std::string> folder_of_manager(const LanguageRow& row, const std::string& start,
                                             const std::vector<std::string>& words) {
  for (size_t at = 1; at < words.size(); ++at) {
    if (is_listed(row.folder_options, words[at - 1])) return path_in_tree(start, words[at]);
    if (words[at - 1] == "--manifest-path") return path_in_tree(start, words[at] + "/..");
  }
  return start;
}

/// The latest choice between pip and uv counts, since a model turns to the other when one does not work.
void choose_python_installer(Needs& needs, const std::string& program, const std::vector<std::string>& words) {
  const auto has_any = [&](std::string_view list) {
    return std::ranges::any_of(words, [&](const std::string& word) { return is_listed(list, word); });
  };
  if (program == "uv" && has_any("pip")) {
    needs.uses_uv_pip = needs.uses_uv_pip || has_any("install sync");
  } else if (program == "uv") {
    needs.uses_uv = needs.uses_uv || has_any("add remove sync lock run");
  } else if (has_any("install")) {
    needs.uses_uv = needs.uses_uv_pip = false;
  }
}

void add_python_options(Needs& needs, const std::string& folder, const std::vector<std::string>& words) {
  bool names_project = false;
  for (size_t at = 1; at < words.size(); ++at) {
    const std::string& option = words[at - 1];
    const std::string& word = words[at];
    if (option == "--extra" || option == "--optional") needs.extras.insert(word);
    needs.packages.insert(package_named_by(word));
    if (option == "--group") needs.groups.insert(word);
    if (const auto file = path_in_tree(folder, word); file && (option == "-r" || option == "--requirement"))
      needs.requirement_files.insert(*file);
    const std::string place = word.substr(0, word.find('['));
    const bool is_editable = (option == "-e" || option == "--editable") && !contains(word, "://");
    const bool is_project =
        is_editable || (is_listed(". ./ /testbed /testbed/", place) && !is_listed("--directory --project", option));
    const std::optional<std::string> project = is_project ? path_in_tree(folder, place) : std::nullopt;
    if (!project) continue;
    names_project = needs.installs_project = true;
    needs.folders.emplace(*project, Language::python);
    for (const std::string& extra : checks::words_of(word.substr(place.size()), "[,]")) needs.extras.insert(extra);
  }
  if (!names_project) needs.folders.emplace(folder, Language::python);
}

void add_simple_install(Needs& needs, const std::string& start, const std::vector<std::string>& words) {
  for (const std::string& word : words) {
    if (contains(word, "=")) continue;
    const std::string name = fs::path(word).filename().string();
    const std::string program = name.starts_with("pip3.") ? std::string("pip") : name;
    for (const LanguageRow& row : kLanguageRows) {
      if (!is_listed(row.programs, program)) continue;
      const std::optional<std::string> folder = folder_of_manager(row, start, words);
      if (!folder) return;
      if (row.language == Language::node) needs.uses_pnpm = program == "pnpm";
      if (row.language == Language::python) {
        choose_python_installer(needs, program, words);
        add_python_options(needs, *folder, words);
      } else {
        needs.folders.emplace(*folder, row.language);
      }
      return;
    }
  }
}

class InstallPlanner {
 public:
  InstallPlanner(const Needs& needs, workspace::diff::Files files) : needs_(needs), files_(std::move(files)) {}

  Plan plan() && {
    for (const auto& [folder, language] : needs_.folders) add_folder(folder, language);
    for (const std::string& file : needs_.requirement_files) add_requirements(file);
    return {join(commands_, " && "), {locks_.begin(), locks_.end()}};
  }

 private:
  [[nodiscard]] bool has(const std::string& path) const {
    const auto file = files_.find(path);
    return file != files_.end() && file->second.kind != workspace::diff::Kind::absent;
  }

  void add(const std::string& folder, const std::string& command) {
    const std::string whole = folder.empty() ? command : fmt::format("(cd {} && {})", as_shell_word(folder), command);
    if (std::ranges::count(commands_, whole) == 0) commands_.push_back(whole);
  }

  void add_with_lock(const std::string& folder, std::string_view lock) {
    const LockRow& row = *std::ranges::find(kLockRows, lock, &LockRow::name);
    std::string command = row.command;
    if (lock == "uv.lock") {
      const Json project = project_file(folder);
      for (const std::string& extra : declared(needs_.extras, extras_of(project))) command += " --extra " + extra;
      for (const std::string& group : declared(needs_.groups, groups_of(project))) command += " --group " + group;
    }
    locks_.insert(below(folder, row.name));
    add(folder, command);
  }

  void add_folder(const std::string& folder, Language language) {
    const auto manifests = split(std::ranges::find(kLanguageRows, language, &LanguageRow::language)->manifests, ' ');
    if (std::ranges::none_of(manifests, [&](std::string_view name) { return has(below(folder, std::string(name))); }))
      return;
    if (language == Language::go) return add_with_lock(folder, "go.sum");
    for (const std::string& above : folder_and_those_above(folder)) {
      for (const LockRow& row : kLockRows) {
        if (row.language == language && has(below(above, row.name))) return add_with_lock(above, row.name);
      }
    }
    if (language == Language::rust) return add_with_lock(folder, "Cargo.lock");
    if (language == Language::node)
      return add_with_lock(folder, needs_.uses_pnpm ? "pnpm-lock.yaml" : "package-lock.json");
    if (needs_.uses_uv && has(below(folder, "pyproject.toml"))) return add_with_lock(folder, "uv.lock");
    add_pip_project(folder);
  }

  [[nodiscard]] std::string pip() const { return needs_.uses_uv_pip ? "uv pip install" : "python3 -m pip install"; }

  void add_requirements(const std::string& file) {
    if (has(file)) add("", fmt::format("{} -r {}", pip(), as_shell_word(file)));
  }

  [[nodiscard]] Json project_file(const std::string& folder) const {
    const std::string path = below(folder, "pyproject.toml");
    const std::string text = has(path) ? decode_text(files_.at(path).bytes, kMaxProjectFileBytes).value_or("") : "";
    return parse_json(toml_as_json(text, kMaxDotsInProjectFile).value_or("")).value_or(Json());
  }

  static const Json& extras_of(const Json& project) {
    return member(member(project, "project"), "optional-dependencies");
  }
  static const Json& groups_of(const Json& project) { return member(project, "dependency-groups"); }

  /// Those of `names` that `table` has, as words for the shell.
  static std::vector<std::string> declared(const std::set<std::string>& names, const Json& table) {
    std::vector<std::string> found;
    for (const std::string& name : names) {
      if (!member(table, name).is_null()) found.push_back(as_shell_word(name));
    }
    return found;
  }

  /// Installing the project itself needs its build back end, so its dependencies are named where they can be read.
  void add_pip_project(const std::string& folder) {
    add_requirements(below(folder, "requirements.txt"));
    const Json project = project_file(folder);
    const bool has_setup = has(below(folder, "setup.py")) || has(below(folder, "setup.cfg"));
    if (needs_.installs_project && (has_setup || project.is_object())) {
      const std::string extras = join({needs_.extras.begin(), needs_.extras.end()}, ",");
      return add(folder, fmt::format("{} -e {}", pip(), as_shell_word(extras.empty() ? "." : ".[" + extras + "]")));
    }
    std::string words;
    const auto add_list = [&](const Json& list, bool is_wanted) {
      for (const Json& item : list) {
        const std::string requirement = item.is_string() ? item.get<std::string>() : "";
        const std::string name = package_named_by(requirement);
        if (!name.empty() && name[0] != '-' && (is_wanted || needs_.packages.contains(name)))
          words += " " + as_shell_word(requirement);
      }
    };
    add_list(member(member(project, "project"), "dependencies"), true);
    for (const auto& extra : extras_of(project).items()) add_list(extra.value(), needs_.extras.contains(extra.key()));
    for (const auto& group : groups_of(project).items()) add_list(group.value(), needs_.groups.contains(group.key()));
    if (!words.empty()) add(folder, pip() + words);
  }

  const Needs& needs_;
  workspace::diff::Files files_;
  std::vector<std::string> commands_;
  std::set<std::string> locks_;
};

}  // namespace

void Needs::add_command(std::string_view command) {
  std::optional<std::string> folder = "";
  std::vector<std::optional<std::string>> outer_folders;  // A subshell's `cd` ends with it.
  for (size_t at = 0; at < command.size();) {
    const size_t end = std::min(command.find_first_of(";&|()\n", at), command.size());
    const std::vector<std::string> words = words_of_install(command.substr(at, end - at));
    if (words.size() == 2 && words[0] == "cd") {
      folder = path_in_tree(folder.value_or("/"), words[1]);
    } else if (folder) {
      add_simple_install(*this, *folder, words);
    }
    const std::string_view separator = command.substr(end, 1);
    if (separator == "(") outer_folders.push_back(folder);
    if (separator == ")" && !outer_folders.empty()) {
      folder = outer_folders.back();
      outer_folders.pop_back();
    }
    at = end + 1;
  }
}

void Needs::add_changed_file(const std::string& path) {
  if (checks::fits_any("/" + path, kForeignFolders) || !path_in_tree("", path)) return;
  const fs::path file = path;
  const std::string name = file.filename();
  if (name.ends_with(".txt") && (contains(name, "requirements") || file.parent_path().filename() == "requirements")) {
    requirement_files.insert(path);
    changes_manifests = true;
    return;
  }
  for (const LanguageRow& row : kLanguageRows) {
    const auto is_its_lock = [&](const LockRow& lock) { return lock.language == row.language && lock.name == name; };
    if (!is_listed(row.manifests, name) && std::ranges::none_of(kLockRows, is_its_lock)) continue;
    folders.emplace(file.parent_path(), row.language);
    changes_manifests = true;
    installs_project = installs_project || name.starts_with("setup.");
  }
}

Result<Plan> standard_commands(const Needs& needs, const FileReader& read) {
  std::set<std::string> paths = needs.requirement_files;
  for (const auto& [folder, language] : needs.folders) {
    for (const std::string& above : folder_and_those_above(folder)) {
      for (const LockRow& row : kLockRows) {
        if (row.language == language) paths.insert(below(above, row.name));
      }
      const LanguageRow& row = *std::ranges::find(kLanguageRows, language, &LanguageRow::language);
      for (const std::string_view name : split(row.manifests, ' ')) paths.insert(below(above, std::string(name)));
    }
  }
  paths.erase("");
  if (paths.empty()) return Plan{};
  workspace::diff::Files files = SMITH_TRY(read({paths.begin(), paths.end()}));
  return InstallPlanner(needs, std::move(files)).plan();
}

}  // namespace smith::install
