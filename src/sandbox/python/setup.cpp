#include "sandbox/python/setup.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/child.h"
#include "base/environment.h"
#include "base/text.h"
#include "sandbox/jail/fork_server.h"
#include "sandbox/python/launch.h"

namespace smith::sandbox {
namespace {

constexpr const char* kSystemPython = "/usr/bin/python3";

constexpr int kFreeThreadedExit = 77;  // As in the script below.

// Prints the real executable, the version, the two prefixes and `sys.path`, with a zero byte after each.
constexpr const char* kDescribeYourself = R"(
import os, sys
if sys.version_info < (3, 10) or sys.implementation.name != "cpython":
    sys.exit("it is version " + sys.version.split()[0])
if "t" in sys.abiflags:
    sys.exit(77)
facts = [os.path.realpath(sys._base_executable), sys.version.split()[0], sys.prefix, sys.base_prefix] + sys.path
sys.stdout.buffer.write(b"".join(os.fsencode(fact) + b"\0" for fact in facts))
)";

Result<fs::path> find_python(const std::string& name) {
  std::error_code error;
  const bool is_environment = fs::exists(fs::path(name) / "bin/python3", error);
  const std::optional<fs::path> program = find_program(is_environment ? name + "/bin/python3" : name);
  if (!program) return fail(Cause::input, "{} is no program and no virtual environment: see --python", name);
  return *program;
}

Result<Installation> describe_python(const std::string& name, const Deadline& deadline) {
  const fs::path program = SMITH_TRY(find_python(name));
  Command command{.argv = {program.string(), "-I", "-c", kDescribeYourself}};
  for (const char* variable : {"PATH", "HOME", "PYENV_ROOT", "PYENV_VERSION"}) {  // For a version manager's shim.
    if (const auto value = environment(variable)) command.environment.push_back(fmt::format("{}={}", variable, *value));
  }
  const Captured said = SMITH_TRY(capture(command, deadline.within(Seconds(60))));
  const std::vector<std::string_view> facts = split(said.out, '\0');
  if (said.exit.code == kFreeThreadedExit) {
    return fail(Cause::input,
                "{} is free-threaded Python, which the sandbox cannot run: choose an ordinary build with --python",
                name);
  }
  if (!said.exit.ok() || facts.size() < 6) {
    return fail(Cause::input, "{} is not CPython 3.10 or later: {}", name,
                said.err.empty() ? "it did not describe itself" : trim(first_bytes(said.err, 300)));
  }

  return installation_of({std::string(facts[0]), std::string(facts[1]), std::string(facts[2]), std::string(facts[3]),
                          std::vector<std::string>(facts.begin() + 4, facts.end() - 1)});
}

Result<Installation> choose_python(const Options& options, const Deadline& deadline) {
  if (!options.container.empty()) {
    // The image's own, so a path here is one in the image.
    return Installation{.executable = options.python.empty() ? kSystemPython : options.python};
  }
  // The system's Python needs no asking, which would cost as much as starting the sandbox.
  if (options.python.empty() && find_program(kSystemPython)) return Installation{.executable = kSystemPython};
  return describe_python(options.python.empty() ? "python3" : options.python, deadline);
}

Result<std::vector<std::string>> checked_files(const std::vector<std::string>& given, const Config& config) {
  std::vector<std::string> files;
  std::set<fs::path> names;
  uintmax_t bytes = 0;
  for (const std::string& file : given) {
    std::error_code error;
    if (fs::is_directory(file, error)) return fail(Cause::input, "--file {}: it is a folder; use --allow-read", file);
    if (!fs::is_regular_file(file, error))
      return fail(Cause::input, "--file {}: {}", file, error ? error.message() : "it is not a plain file");
    if (::access(file.c_str(), R_OK) != 0) return fail(Cause::input, "--file {}: it cannot be read", file);
    const fs::path path = fs::absolute(file, error);
    if (path.string() != valid_utf8(path.string()))
      return fail(Cause::input, "--file {}: its path is not UTF-8; rename it", valid_utf8(file));
    if (!names.insert(path.filename()).second)
      return fail(Cause::input, "--file {}: another file has the name {}", file, path.filename().string());
    bytes += fs::file_size(file, error);
    if (bytes >= static_cast<uintmax_t>(config.max_disk_mb) << 20) {
      return fail(Cause::input,
                  "--file {}: the files do not fit in the sandbox's {} MB. Show their folder with --allow-read, or "
                  "raise max_disk_mb in a --sandbox-config",
                  file, config.max_disk_mb);
    }
    files.push_back(path);
  }
  return files;
}

// The folder is made only when there is a file to save, but a run must not find out at its end that it cannot be.
Result<std::string> checked_out_dir(const std::string& given) {
  std::error_code error;
  const fs::path folder = fs::absolute(given, error);
  if (folder.string() != valid_utf8(folder.string()))
    return fail(Cause::input, "--out-dir {}: its path is not UTF-8", valid_utf8(given));
  fs::path nearest = folder;
  while (!fs::exists(fs::symlink_status(nearest, error)) && nearest.has_relative_path())
    nearest = nearest.parent_path();
  if (!fs::is_directory(nearest, error) || ::access(nearest.c_str(), W_OK | X_OK) != 0)
    return fail(Cause::input, "--out-dir {}: {} is not a folder that you can write", given, nearest.string());
  return folder.string();
}

}  // namespace

Installation installation_of(const PythonFacts& facts) {
  Installation python{.executable = facts.executable, .version = facts.version, .package_paths = facts.path};
  // Not whole prefixes, nor editable installs: those may be a project or a home, with its secrets.
  python.folders = {python.executable};
  for (const fs::path& prefix :
       {fs::path(facts.executable).parent_path().parent_path(), fs::path(facts.prefix), fs::path(facts.base_prefix)}) {
    for (const char* part : {"lib", "share/zoneinfo"}) python.folders.push_back(prefix / part);
    // A virtual environment's is a link to lib, which few use. Showing it would cost each jail a second overlay.
    const fs::path lib64 = prefix / "lib64";
    const bool is_used =
        std::ranges::any_of(facts.path, [&](const std::string& path) { return is_within(path, lib64); });
    std::error_code error;
    if (is_used || prefix == facts.base_prefix || !fs::is_symlink(lib64, error)) python.folders.push_back(lib64);
  }
  for (const std::string& path : python.package_paths) {
    if (path.ends_with("/site-packages") || path.ends_with("/dist-packages")) python.folders.push_back(path);
  }
  return python;
}

Result<std::vector<std::string>> readable_paths(const std::string& given) {
  std::error_code error;
  const fs::path path = fs::canonical(given, error);
  if (error) return fail(Cause::input, "{}: {}", given, error.message());
  if (path == "/" || is_within(path, "/proc") || is_within(path, "/dev") || is_within(path, "/sys")) {
    return fail(Cause::input, "{}: name a folder other than /, and outside /proc, /sys and /dev", given);
  }
  std::vector<std::string> paths{path};
  // The code will use the name that the user knows, which may lead through a link.
  const fs::path known = (fs::absolute(given, error) / "").lexically_normal().parent_path();
  if (known != path && fs::equivalent(known, path, error)) paths.push_back(known);
  return paths;
}

Setup with_kernel_walls_alone(Setup setup) {
  std::vector<std::string>& walls = setup.config.disabled_walls;
  walls.insert(walls.end(), kPythonWalls.begin(), kPythonWalls.end());
  return setup;
}

std::vector<std::string> allowed_imports(const Setup& setup, bool has_workspace) {
  std::vector<std::string> imports = setup.config.authorized_imports;
  if (has_workspace && !setup.config.lists_imports) imports.insert(imports.end(), {"os", "glob", "shutil"});
  imports.insert(imports.end(), setup.more_imports.begin(), setup.more_imports.end());
  return imports;
}

Result<Setup> prepare(const Options& options, const Deadline& deadline) {
  Setup setup{.container = options.container};
  if (options.config) {
    setup.config = *options.config;
  } else if (!options.config_file.empty()) {
    setup.config = SMITH_TRY(read_config(options.config_file));
  }
  for (std::string_view name : options.allow_imports) {
    if (name.ends_with(".*")) name.remove_suffix(2);
    if (!is_module_name(name)) return fail(Cause::input, "--allow-import {}: name one module, such as numpy", name);
    setup.more_imports.push_back(fmt::format("{}.*", name));
  }
  setup.files = SMITH_TRY(checked_files(options.files, setup.config));
  if (!options.out_dir.empty()) setup.out_dir = SMITH_TRY(checked_out_dir(options.out_dir));
  for (const std::string& given : options.allow_read) {
    Result<std::vector<std::string>> paths = readable_paths(given);
    if (!paths) return fail(Cause::input, "--allow-read {}", paths.error().message);
    setup.readable.insert(setup.readable.end(), paths->begin(), paths->end());
  }
  // The settings may be a link to a file elsewhere, as among a user's dotfiles.
  setup.private_files = {config_folder() / "config.toml"};
  for (const std::string& file : options.private_files) {
    if (std::error_code error; fs::is_regular_file(file, error))
      setup.private_files.push_back(fs::absolute(file, error));
  }
  setup.python = SMITH_TRY(choose_python(options, deadline));
  if (setup.container.empty())
    setup.fork_server = std::make_shared<jail::ForkServer>(fork_server_program(setup.python));
  return setup;
}

}  // namespace smith::sandbox
