#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "schema/fields.h"

namespace smith::sandbox {

/// The walls inside the interpreter.
inline constexpr auto kPythonWalls = schema::names("static_check", "allow_list", "audit_hook");

/// The pure standard library, and `sys`.
std::vector<std::string> default_imports();

/// Whether `name` is that of a module, as in x or x.y.
bool is_module_name(std::string_view name);

/// The sandbox's JSON config.
struct Config {
  std::vector<std::string> authorized_imports = default_imports();
  /// By default /testbed and /tmp/agent, both private and empty.
  std::optional<std::vector<std::string>> allowed_directories;
  double max_execution_time_seconds = 30;
  int64_t max_memory_mb = 512;
  int64_t max_processes = 64;
  int64_t max_disk_mb = 128;
  std::optional<int64_t> max_output_bytes;
  std::vector<std::string> disabled_walls;
  bool lists_imports = false;  ///< Whether the file has `authorized_imports`. It is not a field of the file.

  bool operator==(const Config&) const = default;

  static constexpr auto fields() {
    using schema::optional;
    return std::tuple{
        optional("authorized_imports", &Config::authorized_imports,
                 "`x` allows a module, `x.*` its submodules too, `@default` the default list, and `*` everything. "
                 "`builtins` gives back `eval`, `exec` and `compile`"),
        optional("allowed_directories", &Config::allowed_directories,
                 "Where the code may write; by default `/testbed` and `/tmp/agent`. A folder that exists shows your "
                 "files, and writes to it stay in the sandbox"),
        optional("max_execution_time_seconds", &Config::max_execution_time_seconds,
                 "For one step, not counting its tool calls")
            .between(0.001, 1e7),
        optional("max_memory_mb", &Config::max_memory_mb, "An allocation past it raises `MemoryError`")
            .between(32, 1e8),
        optional("max_processes", &Config::max_processes, "Threads count too").between(8, 1e6),
        optional("max_disk_mb", &Config::max_disk_mb, "For all writable folders together").between(1, 1e8),
        optional("max_output_bytes", &Config::max_output_bytes,
                 "For one step; the start and the end are kept. By default 1,500 for a function, 8,000 for a goal and "
                 "4 MB in `smith sandbox`")
            .between(100, 1e8),
        optional("disabled_walls", &Config::disabled_walls,
                 "For testing: `static_check`, `allow_list`, `audit_hook`, `namespaces`, `landlock` or `cgroup`")};
  }
};

/// Checks a config that is JSON text.
Result<Config> parse_config(std::string_view text);

/// Reads and checks a config. An unknown field is an error.
Result<Config> read_config(const fs::path& path);

}  // namespace smith::sandbox
