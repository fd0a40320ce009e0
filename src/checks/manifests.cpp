#include "checks/manifests.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/text.h"
#include "base/text_file.h"
#include "schema/codec.h"
#include "schema/toml.h"

namespace smith::checks {
namespace {

constexpr size_t kMaxManifestBytes = 4 << 20;
constexpr int kMaxDotsInALine = 500;

struct Manifest {
  std::string_view name;
  std::string_view test_keys;  ///< The keys that hold test settings, as dotted paths separated by spaces.
};

constexpr std::array kMixedManifests = std::to_array<Manifest>({
    {"package.json", "scripts config jest mocha ava vitest tap jasmine c8 nyc eslintConfig"},
    {"composer.json", "scripts"},
    {"pyproject.toml",
     "tool.pytest tool.coverage tool.tox tool.poe tool.taskipy tool.hatch.envs tool.pdm.scripts tool.rye.scripts "
     "tool.pixi.tasks tool.mypy tool.pyright tool.ruff tool.pylint tool.flake8 project.entry-points.pytest11"},
    {"Cargo.toml", "test lib.test lib.doctest lib.harness package.autotests profile.test profile.dev lints"},
});

Result<Json> parse_manifest(std::string_view name, const std::string& bytes) {
  std::string text = SMITH_TRY(decode_text(bytes, kMaxManifestBytes));
  if (trim(text).empty()) return Json::object();
  if (name.ends_with(".toml")) text = SMITH_TRY(toml_as_json(text, kMaxDotsInALine));
  return parse_json(text);
}

/// Copies the value at a path of keys from `from` to `to`. If `from` has no such value, it is removed from `to`.
void copy_setting(const Json& from, Json& to, std::span<const std::string_view> keys) {
  if (!to.is_object()) return;
  const std::string key(keys.front());
  const Json& value = member(from, key);
  if (keys.size() > 1) {
    copy_setting(value, to.emplace(key, Json::object()).first.value(), keys.subspan(1));
    if (to[key].empty() && !(value.is_object() && value.empty())) to.erase(key);
  } else if (value.is_null()) {
    to.erase(key);
  } else {
    to[key] = value;
  }
}

/// Writes a value in TOML's inline form, which is JSON with equals signs in place of colons.
std::string toml_value(const Json& value) {
  if (!value.is_structured()) return to_text(value);
  std::vector<std::string> parts;
  for (const auto& item : value.items())
    parts.push_back((value.is_object() ? to_text(item.key()) + " = " : "") + toml_value(item.value()));
  return value.is_object() ? "{" + join(parts, ", ") + "}" : "[" + join(parts, ", ") + "]";
}

bool is_same_manifest(const Json& a, const Json& b) {
  if (!a.is_object() || !b.is_object()) return a == b;
  return a.size() == b.size() && std::ranges::all_of(a.get_ref<const Json::object_t&>(), [&](const auto& item) {
           return is_same_manifest(item.second, member(b, item.first));
         });
}

}  // namespace

bool is_mixed_manifest(std::string_view name) { return std::ranges::count(kMixedManifests, name, &Manifest::name) > 0; }

std::optional<std::string> merge_test_settings(std::string_view name, const std::string& code,
                                               const std::string& tests) {
  const Result<Json> own = parse_manifest(name, code);
  const Result<Json> other = parse_manifest(name, tests);
  if (!own || !other || !own->is_object()) return std::nullopt;
  Json merged = *own;
  for (const std::string_view path : split(std::ranges::find(kMixedManifests, name, &Manifest::name)->test_keys, ' '))
    copy_setting(*other, merged, split(path, '.'));
  if (is_same_manifest(merged, *own)) return code;
  if (is_same_manifest(merged, *other)) return tests;
  if (!name.ends_with(".toml")) return to_pretty_text(merged) + "\n";
  std::string text;
  for (const auto& item : merged.items())
    text += fmt::format("{} = {}\n", to_text(item.key()), toml_value(item.value()));
  return text;
}

}  // namespace smith::checks
