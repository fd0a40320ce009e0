#include "workspace/toolchains.h"

#include <algorithm>

#include "base/environment.h"
#include "base/text.h"
#include "workspace/editable.h"
#include "workspace/git_folder.h"

namespace smith::workspace {
namespace {

/// One kind of installation. It lies at the first of its possible places that holds its marker.
struct Toolchain {
  std::string variable;              ///< Names its folder, here and in the jail.
  std::vector<std::string> in_tree;  ///< Its usual folders in a project. One of these leads PATH.
  std::string program;               ///< Its folder is two levels above this program on PATH.
  std::string marker;
  /// All that the jail sees of it. Credentials and histories often lie beside these.
  std::vector<std::string> parts;
  std::vector<std::string> passed;  ///< More variables that it reads.
};

const std::vector<Toolchain>& toolchain_rows() {
  static const std::vector<Toolchain> rows = {
      {.variable = "VIRTUAL_ENV",
       .in_tree = {".venv", "venv", "env", ".env"},
       .program = "python3",
       .marker = "pyvenv.cfg",
       .parts = {"pyvenv.cfg", "bin", "lib", "lib64", "include", "share"}},
      {.variable = "CONDA_PREFIX",
       .program = "python3",
       .marker = "conda-meta",
       .parts = {"bin", "lib", "lib64", "libexec", "include", "share", "ssl", "x86_64-conda-linux-gnu"}},
      {.variable = "PYENV_ROOT",
       .program = "python3",
       .marker = "shims",
       .parts = {"bin", "shims", "libexec", "plugins", "pyenv.d", "versions", "version"},
       .passed = {"PYENV_VERSION"}},
      {.program = "python3", .marker = "bin/pydoc3", .parts = {"bin", "lib", "lib64", "include"}},
      {.program = "node", .marker = "include/node", .parts = {"bin", "lib", "include"}},
  };
  return rows;
}

bool is_there(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

bool is_system(const fs::path& path) {
  return path == "/" || is_within(path, "/usr") || is_within(path, "/bin") || is_within(path, "/sbin");
}

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::count(list, item) == 0) list.push_back(item);
}

std::optional<fs::path> place_of(const Toolchain& row, const fs::path& root) {
  std::vector<fs::path> places;
  if (const auto named = row.variable.empty() ? std::nullopt : environment(row.variable)) places.emplace_back(*named);
  for (const std::string& name : row.in_tree) places.push_back(root / name);
  if (const std::optional<fs::path> program = find_program(row.program)) {
    std::error_code error;
    places.push_back(program->parent_path().parent_path());
    places.push_back(fs::canonical(*program, error).parent_path().parent_path());
  }
  for (const fs::path& place : places) {
    if (place.is_absolute() && !is_system(place) && is_there(place / row.marker)) {
      return (place / "").lexically_normal().parent_path();
    }
  }
  return std::nullopt;
}

void show_parts(const fs::path& root, const fs::path& place, const std::vector<std::string>& parts, Toolchains& found) {
  for (const std::string& part : parts) {
    std::error_code error;
    const fs::path real = fs::canonical(place / part, error);
    // A link in the project must not choose what a jail sees of the host.
    const bool leads_out = is_within(place, root) && !is_within(real, fs::canonical(place, error));
    if (!error && !leads_out && !is_within(root, real)) add_once(found.folders, place / part);
  }
}

/// A virtual environment holds only links to the Python that made it. Each step of the way must be there.
void show_base_python(const fs::path& root, const fs::path& environment, Toolchains& found) {
  std::error_code error;
  fs::path program = environment / "bin/python";
  std::vector<fs::path> places = {fs::canonical(program, error).parent_path().parent_path()};
  for (int step = 0; step < 8 && fs::is_symlink(program, error); ++step) {
    program = (program.parent_path() / fs::read_symlink(program, error)).lexically_normal();
    places.push_back(program.parent_path().parent_path());
  }
  const std::string config = read_plain(environment, "pyvenv.cfg", 1 << 16);
  for (const std::string_view line : split_lines(config)) {
    if (line.starts_with("home = /")) places.push_back(fs::path(trim(line.substr(7))).parent_path());
  }
  for (const fs::path& place : places) {
    if (place.is_absolute() && !is_system(place) &&
        (is_there(place / "bin/python3") || is_there(place / "bin/python"))) {
      show_parts(root, place, {"bin", "lib", "lib64", "include"}, found);
    }
  }
}

/// The user's PATH, in its order, less what the jail does not show.
void add_user_path(Toolchains& found) {
  const std::string path = environment("PATH").value_or("") + ":/usr/local/bin:/usr/bin:/bin";
  for (const std::string_view entry : split(path, ':')) {
    const auto holds_it = [&](const std::string& folder) { return is_within(entry, folder); };
    if (entry.starts_with('/') && (is_system(entry) || std::ranges::any_of(found.folders, holds_it))) {
      add_once(found.path, std::string(entry));
    }
  }
}

}  // namespace

Toolchains find_toolchains(const fs::path& root) {
  Toolchains found;
  for (const Toolchain& row : toolchain_rows()) {
    const std::optional<fs::path> place = place_of(row, root);
    if (!place) continue;
    show_parts(root, *place, row.parts, found);
    if (!row.variable.empty()) found.variables[row.variable] = *place;
    if (!row.in_tree.empty()) found.path.push_back(*place / "bin");
    if (is_there(*place / "pyvenv.cfg")) show_base_python(root, *place, found);
    for (const std::string& name : row.passed) {
      if (const std::optional<std::string> value = environment(name)) found.variables[name] = *value;
    }
  }
  if (is_there(root / "node_modules/.bin")) found.path.emplace_back("/testbed/node_modules/.bin");
  add_user_path(found);
  found.editable = editable_folders(root, found.folders);
  return found;
}

}  // namespace smith::workspace
