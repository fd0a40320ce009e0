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
    return std::tuple{optional("authorized_imports", &Config::authorized_imports),
                      optional("allowed_directories", &Config::allowed_directories),
                      optional("max_execution_time_seconds", &Config::max_execution_time_seconds).between(0.001, 1e7),
                      optional("max_memory_mb", &Config::max_memory_mb).between(32, 1e8),
                      optional("max_processes", &Config::max_processes).between(8, 1e6),
                      optional("max_disk_mb", &Config::max_disk_mb).between(1, 1e8),
                      optional("max_output_bytes", &Config::max_output_bytes).between(100, 1e8),
                      optional("disabled_walls", &Config::disabled_walls)};
  }
};

/// Checks a config that is JSON text.
Result<Config> parse_config(std::string_view text);

/// Reads and checks a config. An unknown field is an error.
Result<Config> read_config(const fs::path& path);

}  // namespace smith::sandbox
