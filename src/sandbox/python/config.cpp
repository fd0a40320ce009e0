#include "sandbox/python/config.h"

#include <algorithm>

#include "base/text.h"
#include "sandbox/jail/policy.h"
#include "schema/codec.h"

namespace smith::sandbox {
namespace {

constexpr size_t kMaxConfigBytes = 1 << 20;
constexpr std::string_view kDefaultImports = "@default";

bool is_import_pattern(std::string_view pattern) {
  if (pattern == "*" || pattern == kDefaultImports) return true;
  if (pattern.ends_with(".*")) pattern.remove_suffix(2);
  return is_module_name(pattern);
}

// Normalises `folder`, and gives what was expected of it if it will not do.
std::optional<std::string> check_allowed_folder(std::string& folder) {
  if (!folder.starts_with('/') || folder.find('\0') != std::string::npos) return "an absolute path";
  folder = (fs::path(folder) / "").lexically_normal().parent_path().string();
  const auto holds_it = [&](const char* reserved) { return is_within(folder, reserved); };
  if (folder == "/" || std::ranges::any_of(std::array{"/proc", "/sys", "/dev", jail::kHelperPath}, holds_it)) {
    return "a folder other than /, and outside /proc, /sys and /dev";
  }
  std::error_code error;
  if (fs::exists(folder, error) && !fs::is_directory(folder, error)) return "a folder";
  return std::nullopt;
}

template <class Check>
Result<> check_each(std::string_view field, std::vector<std::string>& items, Check check) {
  for (size_t at = 0; at < items.size(); ++at) {
    const std::string given = to_text(items[at]);
    if (const std::optional<std::string> expected = check(items[at])) {
      return fail(Cause::input, "{}[{}]: expected {}, found {}", field, at, *expected, given);
    }
  }
  return {};
}

Result<Config> checked_config(const Json& json) {
  Config config = SMITH_TRY(schema::read<Config>(json, schema::Unknown::refuse));
  config.lists_imports = !member(json, "authorized_imports").is_null();
  SMITH_TRY(check_each("authorized_imports", config.authorized_imports, [](const std::string& pattern) {
    return is_import_pattern(pattern) ? std::nullopt : std::optional<std::string>("a module, as in x, x.y or x.*");
  }));
  if (std::erase(config.authorized_imports, kDefaultImports) > 0) {
    std::ranges::copy(default_imports(), std::back_inserter(config.authorized_imports));
  }
  if (config.allowed_directories) {
    SMITH_TRY(check_each("allowed_directories", *config.allowed_directories, check_allowed_folder));
  }
  std::vector<std::string> walls{kPythonWalls.begin(), kPythonWalls.end()};
  walls.insert(walls.end(), {"namespaces", "landlock", "cgroup"});
  SMITH_TRY(check_each("disabled_walls", config.disabled_walls, [&](const std::string& wall) {
    return std::ranges::count(walls, wall) > 0 ? std::nullopt : std::optional("one of " + join(walls, ", "));
  }));
  return config;
}

}  // namespace

bool is_module_name(std::string_view name) {
  return std::ranges::all_of(split(name, '.'), [](std::string_view part) {
    return !part.empty() && std::ranges::all_of(part, [](unsigned char letter) {
      return letter == '_' || letter >= 0x80 || std::isalnum(letter) != 0;
    });
  });
}

std::vector<std::string> default_imports() {
  const std::vector<std::string_view> names = split(
      "abc argparse array ast asyncio base64 binascii bisect bz2 calendar cmath codecs collections.* colorsys "
      "concurrent.futures configparser contextlib contextvars copy csv dataclasses datetime decimal difflib email.* "
      "enum errno fnmatch fractions functools graphlib gzip hashlib heapq hmac html.* io ipaddress itertools json.* "
      "keyword logging lzma math numbers operator pathlib pprint queue random re reprlib secrets shlex statistics "
      "string struct sys tempfile textwrap threading time tomllib traceback types typing unicodedata unittest.* "
      "urllib.parse uuid warnings weakref xml.etree.* zlib zoneinfo",
      ' ');
  return {names.begin(), names.end()};
}

Result<Config> parse_config(std::string_view text) {
  const Json json = SMITH_TRY(parse_json(text));
  return checked_config(json);
}

Result<Config> read_config(const fs::path& path) {
  const Json json = SMITH_TRY(read_json_file(path, kMaxConfigBytes));
  return checked_config(json).context(path.string());
}

}  // namespace smith::sandbox
