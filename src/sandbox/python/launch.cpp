#include "sandbox/python/launch.h"

#include <algorithm>

#include "base/environment.h"
#include "base/text.h"

namespace smith::sandbox {
namespace {

// Where libraries keep what they cache, so that it is not among the code's own files.
constexpr const char* kLibraryCache = "/tmp/library-cache";

// The first is the current folder.
std::vector<std::string> allowed_folders(const Setup& setup, const Surroundings& surroundings) {
  std::vector<std::string> folders =
      setup.config.allowed_directories.value_or(std::vector<std::string>{jail::kTestbed, kScratch});
  if (setup.has_files() && std::ranges::count(folders, kScratch) == 0) folders.emplace_back(kScratch);
  const std::string current = surroundings.workspace != nullptr ? jail::kTestbed : kScratch;
  std::ranges::stable_partition(folders, [&](const std::string& folder) { return folder == current; });
  return folders;
}

jail::Mount mount_for(const std::string& folder, const Setup& setup, const Surroundings& surroundings) {
  if (folder == jail::kTestbed && surroundings.workspace != nullptr) {
    return {jail::Access::write, surroundings.workspace->path(), folder};
  }
  // The host's folder shows only where the user named it. The default paths are always empty scratch folders.
  std::error_code error;
  if (setup.config.allowed_directories && fs::exists(folder, error))
    return {jail::Access::copy_on_write, folder, folder};
  return {jail::Access::scratch, "", folder};
}

void show(std::vector<jail::Mount>& mounts, const std::string& path) {
  const auto covers = [&](const jail::Mount& shown) {
    return shown.access == jail::Access::read && is_within(path, shown.target);
  };
  if (std::ranges::none_of(mounts, covers)) mounts.push_back({jail::Access::read, path, path});
}

jail::Hidden hidden_without_tree(const Setup& setup) {
  std::vector<fs::path> paths = {config_folder(), cache_folder(), state_folder()};
  paths.insert(paths.end(), setup.private_files.begin(), setup.private_files.end());
  jail::Hidden hidden;
  for (const fs::path& path : paths) {
    std::error_code error;
    if (const fs::path real = fs::canonical(path, error); !error) hidden.paths.push_back(real);
  }
  return hidden;
}

bool has_unusual_imports(const Setup& setup) {
  const std::vector<std::string> usual = default_imports();
  return !setup.more_imports.empty() ||
         std::ranges::any_of(setup.config.authorized_imports,
                             [&](const std::string& name) { return std::ranges::find(usual, name) == usual.end(); });
}

jail::Program python_program(const Installation& python, const fs::path& script) {
  // Unbuffered, so that what was printed survives a kill. A fixed hash seed makes a step repeatable. Thread pools and
  // extra malloc arenas would only use up the limits.
  return {.argv = {python.executable, "-SsBu", "-Xutf8", script},
          .environment = {"PATH=/usr/local/bin:/usr/bin:/bin", "PYTHONHASHSEED=0",
                          "PYTHONIOENCODING=utf-8:backslashreplace", "PYTHONCOERCECLOCALE=0", "OPENBLAS_NUM_THREADS=1",
                          "OMP_NUM_THREADS=1", "MALLOC_ARENA_MAX=1"}};
}

}  // namespace

jail::Launch interpreter_launch(const Setup& setup, const Surroundings& surroundings) {
  const Config& config = setup.config;
  // Only a module beyond the default list sends a signal or sets a timer, and so needs an init.
  jail::Launch launch{.policy = {.profile = jail::Profile::interpreter,
                                 .mounts = jail::system_mounts(),
                                 .resources = {config.max_memory_mb, config.max_processes, config.max_disk_mb},
                                 .disabled_walls = config.disabled_walls,
                                 .init = surroundings.has_checkpoints() || has_unusual_imports(setup),
                                 .kept_processes = surroundings.kept_checkpoints},
                      .tree = surroundings.workspace,
                      .container = setup.container};
  for (const std::string& path : setup.python.folders) show(launch.policy.mounts, path);
  const std::vector<std::string> folders = allowed_folders(setup, surroundings);
  const jail::Hidden hidden = surroundings.hidden.tree.empty() ? hidden_without_tree(setup) : surroundings.hidden;
  const bool stands_in = hidden.workspace_fits_tree && std::ranges::count(folders, jail::kTestbed) > 0;
  // The workspace takes the place of the user's tree, and so of each folder in it.
  for (const std::string& path : setup.readable) {
    show(launch.policy.mounts, stands_in && is_within(path, hidden.tree) ? hidden.tree : path);
  }
  for (const std::string& folder : folders) launch.policy.mounts.push_back(mount_for(folder, setup, surroundings));
  jail::hide_in(launch.policy.mounts, hidden, stands_in ? surroundings.workspace->path().string() : "");

  jail::Program& program = launch.program =
      python_program(setup.python, fs::path(jail::kHelperPath) / "python/start.py");
  if (!folders.empty()) program.folder = folders.front();
  const std::string home = std::ranges::count(folders, kScratch) > 0 ? kScratch : program.folder;
  program.environment.insert(program.environment.end(), {"HOME=" + home, "TMPDIR=" + home, "MPLBACKEND=agg"});
  for (const char* name : {"XDG_CACHE_HOME", "XDG_CONFIG_HOME"})
    program.environment.push_back(fmt::format("{}={}", name, kLibraryCache));
  if (setup.fork_server) {
    launch.fork_server = setup.fork_server.get();
    launch.policy.mounts.push_back({jail::Access::read, helper_folder(), jail::kHelperPath});
  }
  return launch;
}

jail::Program fork_server_program(const Installation& python) {
  return python_program(python, helper_folder() / "python/fork_server.py");
}

jail::Program library_fork_server_program(const Setup& setup) {
  jail::Program program = fork_server_program(setup.python);
  program.argv.push_back(join(setup.preload, " "));
  program.argv.insert(program.argv.end(), setup.python.package_paths.begin(), setup.python.package_paths.end());
  return program;
}

Frame runner_settings(const Setup& setup, const Surroundings& surroundings, const jail::Places& places) {
  Frame frame;
  const auto add = [&](const char* key, const std::string& value) { frame.insert(frame.end(), {key, value}); };
  add("imports", join(allowed_imports(setup, surroundings.workspace != nullptr), "\n"));
  add("cache", jail::locate(places, kLibraryCache));
  for (const std::string& folder : allowed_folders(setup, surroundings)) add("writable", jail::locate(places, folder));
  for (const std::string& path : setup.readable) add("readable", path);
  for (const std::string& path : setup.python.package_paths) add("package_path", path);
  for (const std::string& wall : with_python_walls({}, setup.config).active) add("wall", wall);
  for (const auto& [target, place] : places) {
    add("target", target);
    add("place", place);
  }
  // Finding the system's packages takes time, and the default list has no use for them.
  const bool any_import = std::ranges::count(setup.config.disabled_walls, "allow_list") > 0;
  if (setup.python.package_paths.empty() && (any_import || has_unusual_imports(setup))) add("option", "site");
  for (const std::string& module : setup.preload) add("preload", module);
  if (surroundings.has_checkpoints()) add("option", "checkpoints");
  if (surroundings.use == Use::checking) add("option", "checking");
  if (surroundings.use == Use::library) add("option", "library");
  if (surroundings.use == Use::prompt) add("option", "prompt");
  if (surroundings.use == Use::steps || surroundings.use == Use::library) add("option", "plots");
  if (surroundings.tools == nullptr) return frame;
  for (const ToolSignature& tool : surroundings.tools->signatures()) {
    std::string signature = tool.name;
    for (const auto& parameter : tool.parameters) signature += " " + parameter.name + (parameter.required ? "" : "?");
    add("tool", signature);
    add("manual", tool.manual);
  }
  return frame;
}

jail::Walls with_python_walls(jail::Walls walls, const Config& config) {
  const bool any_import = std::ranges::count(config.authorized_imports, "*") > 0;
  for (const std::string_view name : kPythonWalls) {
    if (std::ranges::count(config.disabled_walls, name) > 0) {
      walls.missing[std::string(name)] = "turned off in the sandbox config";
    } else if (any_import && name != "audit_hook") {
      walls.missing[std::string(name)] = "the sandbox config allows every import";
    } else {
      walls.active.emplace_back(name);
    }
  }
  return walls;
}

}  // namespace smith::sandbox
