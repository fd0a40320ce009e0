#include "workspace/toolchains/toolchains.h"

#include <algorithm>

#include "base/environment.h"
#include "base/text.h"
#include "workspace/diff/version.h"
#include "workspace/secrets/git_folder.h"
#include "workspace/secrets/secrets.h"
#include "workspace/toolchains/editable.h"
#include "workspace/toolchains/toolchain_rows.h"
#include "workspace/toolchains/user_places.h"

namespace smith::workspace {
namespace {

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

bool is_shown(const fs::path& path, const Toolchains& found) {
  return is_system(path) ||
         std::ranges::any_of(found.folders, [&](const std::string& folder) { return is_within(path, folder); }) ||
         std::ranges::any_of(found.caches, [&](const HostCache& cache) { return is_within(path, cache.source); });
}

std::optional<fs::path> place_of(const Installation& row, const fs::path& root) {
  std::vector<fs::path> places;
  if (const auto named = row.variable.empty() ? std::nullopt : environment(row.variable)) places.emplace_back(*named);
  for (const std::string& name : row.in_tree) places.push_back(root / name);
  for (const fs::path& place : existing_places(row.environments)) {
    if (!editable_folders(root, {place / "lib"}).empty()) places.push_back(place);
  }
  for (const fs::path& place : existing_places(row.places)) places.push_back(place);
  if (const std::optional<fs::path> program = row.program.empty() ? std::nullopt : find_program(row.program)) {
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
  for (const std::string& glob : parts) {
    for (const fs::path& part : matches_in(place, glob)) {
      std::error_code error;
      const fs::path real = fs::canonical(part, error);
      // A link in the project must not choose what a jail sees of the host.
      const bool leads_out = is_within(place, root) && !is_within(real, fs::canonical(place, error));
      if (!error && !leads_out && !is_within(root, real) && !is_shown(part, found)) found.folders.push_back(part);
    }
  }
}

/// A virtual environment only links to the Python that made it, so the jail needs every link in that chain.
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

/// Like its `parts`, it shows nothing else that lies in that folder.
void add_python_environment(const fs::path& place, const std::vector<std::string>& parts, const fs::path& root,
                            Toolchains& found) {
  std::error_code error;
  const fs::path real = fs::canonical(place, error);
  if (is_within(place, root) || is_within(real, root) || is_within(root, real) || is_shown(place, found)) return;
  HostCache& environment = found.python_environment.emplace(HostCache{place, place, {}});
  for (const diff::Entry& entry : diff::list_folder(real).value_or(std::vector<diff::Entry>())) {
    if (std::ranges::count(parts, entry.name) == 0) environment.hidden.push_back(entry.name);
  }
}

void pass_variables(const std::vector<std::string>& names, Toolchains& found) {
  for (const std::string& name : names) {
    if (const std::optional<std::string> value = user_setting(name)) found.variables[name] = *value;
  }
}

void add_installation(const Installation& row, const fs::path& root, Toolchains& found,
                      std::vector<std::string>& libs) {
  const std::optional<fs::path> place = place_of(row, root);
  if (!place) return;
  show_parts(root, *place, row.parts, found);
  if (!row.variable.empty()) found.variables[row.variable] = *place;
  if (!row.in_tree.empty()) found.path.push_back(*place / "bin");
  if (is_there(*place / "pyvenv.cfg")) {
    show_base_python(root, *place, found);
    if (!row.in_tree.empty()) add_python_environment(*place, row.parts, root, found);
    libs.push_back(*place / "lib");
  }
  pass_variables(row.passed, found);
  found.offline.insert(row.offline.begin(), row.offline.end());
}

/// Returns whether the file may be shown, and warns if it may not.
bool is_harmless_setting(const fs::path& file, Toolchains& found) {
  if (!holds_credential(read_setting(file))) return true;
  found.warnings.push_back(fmt::format("{} holds a credential, so commands run without its settings", file.string()));
  return false;
}

void add_cache(const CacheRow& row, const fs::path& root, Toolchains& found) {
  const std::optional<fs::path> place = first_place(row.places);
  std::error_code error;
  if (!place || !fs::is_directory(*place, error) || is_within(root, fs::canonical(*place, error))) return;
  for (const std::string& told : row.told) {
    std::string& value = found.variables[told.substr(0, told.find('='))];
    value += (value.empty() ? "" : " ") + replace_all(told.substr(told.find('=') + 1), "{}", place->string());
  }
  HostCache cache{*place, *place, {}};
  for (const diff::Entry& entry : diff::list_folder(*place).value_or(std::vector<diff::Entry>())) {
    const bool is_setting = std::ranges::count(row.settings, entry.name) > 0;
    const bool stays = is_setting ? is_harmless_setting(*place / entry.name, found)
                                  : row.only.empty() || std::ranges::count(row.only, entry.name) > 0;
    if (!stays) cache.hidden.push_back(entry.name);
  }
  for (const std::string& glob : row.hidden) {
    for (const fs::path& path : matches_in(*place, glob)) cache.hidden.push_back(path.lexically_relative(*place));
  }
  // The workspace has one that lies in the tree.
  if (!is_within(*place, root)) found.caches.push_back(std::move(cache));
}

/// Of a folder such as ~/.local/bin, the jail gets this one program.
void show_program(const std::string& name, const fs::path& root, Toolchains& found) {
  const std::optional<fs::path> program = find_program(name);
  if (!program || is_within(*program, root)) return;
  std::error_code error;
  const fs::path real = fs::canonical(*program, error);
  const fs::path installed = real.parent_path().parent_path();
  if (is_there(installed / "pyvenv.cfg")) {
    show_parts(root, installed, {"pyvenv.cfg", "bin", "lib", "lib64"}, found);
    show_base_python(root, installed, found);
  }
  if (!is_shown(*program, found)) {
    found.folders.push_back(*program);
  } else if (!error && !is_shown(real, found)) {
    found.folders.push_back(real);
  }
}

void add_needs(const Ecosystem& row, const fs::path& root, Toolchains& found) {
  for (const std::string& name : row.programs) show_program(name, root, found);
  for (const fs::path& place : existing_places(row.shown)) {
    if (!is_within(root, place) && !is_shown(place, found)) found.folders.push_back(place);
  }
  for (const fs::path& file : existing_places(row.settings)) {
    if (is_harmless_setting(file, found)) found.folders.push_back(file);
  }
  pass_variables(row.passed, found);
  found.offline.insert(row.offline.begin(), row.offline.end());
}

void find_system_secrets(Toolchains& found) {
  std::vector<fs::path> files = existing_places(system_settings());
  std::error_code error;
  if (const std::optional<fs::path> maven = find_program("mvn")) {
    files.push_back(fs::canonical(*maven, error).parent_path().parent_path() / "conf/settings.xml");
  }
  for (const fs::path& file : files) {
    const std::string real = fs::canonical(file, error);
    if (error || !is_system(real) || std::ranges::count(found.secrets, real) > 0) continue;
    if (!is_harmless_setting(real, found)) found.secrets.push_back(real);
  }
}

/// The entries of the user's PATH that the jail shows, in their order.
void add_user_path(const std::vector<std::string>& readable, Toolchains& found) {
  const std::string path = environment("PATH").value_or("") + ":/usr/local/bin:/usr/bin:/bin";
  for (const std::string_view entry : split(path, ':')) {
    const auto holds_it = [&](const std::string& folder) { return is_within(entry, folder); };
    const auto lies_in_it = [&](const fs::path& file) { return file.parent_path() / "" == fs::path(entry) / ""; };
    if (entry.starts_with('/') && (is_shown(entry, found) || std::ranges::any_of(readable, holds_it) ||
                                   std::ranges::any_of(found.folders, lies_in_it))) {
      add_once(found.path, std::string(entry));
    }
  }
}

}  // namespace

Toolchains find_toolchains(const fs::path& root, const std::set<std::string>& manifests,
                           const std::vector<std::string>& readable) {
  std::vector<Ecosystem> used = ecosystems();
  std::erase_if(used, [&](const Ecosystem& row) {
    return std::ranges::none_of(row.manifests, [&](const std::string& name) { return manifests.contains(name); });
  });
  Toolchains found;
  // Caches come first, so that what lies in one is not covered by a read-only view of itself.
  for (const Ecosystem& row : used) {
    for (const CacheRow& cache : row.caches) add_cache(cache, root, found);
  }
  std::vector<std::string> libs;
  for (const Installation& row : installations()) add_installation(row, root, found, libs);
  libs.insert(libs.end(), found.folders.begin(), found.folders.end());
  found.editable = editable_folders(root, libs);
  for (const Ecosystem& row : used) add_needs(row, root, found);
  if (manifests.contains("package.json") || is_there(root / "node_modules/.bin")) {
    found.path.emplace_back("/testbed/node_modules/.bin");
  }
  // A folder that the user shows is shown whole, and read-only.
  const auto shows_environment = [&](const std::string& folder) {
    const std::string& place = found.python_environment->source;
    return is_within(place, folder) || is_within(folder, place);
  };
  if (found.python_environment && std::ranges::any_of(readable, shows_environment)) found.python_environment.reset();
  add_user_path(readable, found);
  find_system_secrets(found);
  return found;
}

}  // namespace smith::workspace
