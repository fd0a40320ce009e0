#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "sandbox/jail/jail.h"
#include "sandbox/python/config.h"

namespace smith::sandbox {

/// The code's own folder, where the user's files arrive. Without a workspace it is the current folder.
inline constexpr const char* kScratch = "/tmp/agent";

/// What the user asked of the sandbox.
struct Options {
  std::string config_file;
  std::string python;
  std::vector<std::string> allow_read;
  std::string container;
  /// The files that other flags name and that may hold the user's keys. No jail shows them.
  std::vector<std::string> private_files;
  std::vector<std::string> allow_imports;
  std::vector<std::string> files;
  std::string out_dir;
  std::optional<Config> config;  ///< If set, `config_file` is not read.
};

/// What a CPython says of itself, in `sys`.
struct PythonFacts {
  std::string executable;  ///< The real path of `_base_executable`.
  std::string version;
  std::string prefix;
  std::string base_prefix;
  std::vector<std::string> path;
};

/// A CPython installation, as it describes itself.
struct Installation {
  std::string executable;
  std::string version;
  std::vector<std::string> folders;        ///< What a jail must show for it to run.
  std::vector<std::string> package_paths;  ///< Its `sys.path`. Empty for the system's Python, which is not asked.

  bool operator==(const Installation&) const = default;
};

/// All that it takes to start interpreters. It is made once, and any number of threads may share it.
struct Setup {
  Config config;
  Installation python;
  std::vector<std::string> readable;  ///< More folders of the host, as absolute paths.
  std::string container;
  std::vector<std::string> private_files;         ///< Those of the options and our own settings, as absolute paths.
  std::shared_ptr<jail::ForkServer> fork_server;  ///< Null if `python` lies in a container.
  std::vector<std::string> more_imports;          ///< Patterns that join those of the config.
  /// The user's files, as absolute paths. Each interpreter but one for checking starts with copies in `kScratch`.
  std::vector<std::string> files;
  std::string out_dir;               ///< Where the files that the code leaves in that folder are saved, or empty.
  std::vector<std::string> preload;  ///< Modules that each interpreter has imported before its first step.

  [[nodiscard]] bool has_files() const { return !files.empty() || !out_dir.empty(); }
  bool operator==(const Setup&) const = default;
};

/// What the code may import, as patterns. With a workspace that includes `os`, `glob` and `shutil`, unless the config
/// lists its own imports.
std::vector<std::string> allowed_imports(const Setup& setup, bool has_workspace);

/// `setup` with none of Python's own walls, for a grader: a right answer must not fail for an import or an `eval`.
Setup with_kernel_walls_alone(Setup setup);

Installation installation_of(const PythonFacts& facts);

/// The absolute paths by which a jail shows the folder `given`, or an error that names it.
Result<std::vector<std::string>> readable_paths(const std::string& given);

/// Reads the config, finds the interpreter, and starts its fork server without waiting for it.
Result<Setup> prepare(const Options& options, const Deadline& deadline);

}  // namespace smith::sandbox
