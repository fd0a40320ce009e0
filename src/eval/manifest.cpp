#include "eval/manifest.h"

#include <algorithm>
#include <set>

#include "base/private_files.h"
#include "base/text.h"

namespace smith::eval {
namespace {

std::string setting_in_words(const Json& value) {
  return value.is_null() ? "not set" : std::string(first_bytes(to_text(value), 200));
}

void list_differences(const std::string& name, const Json& there, const Json& here, std::vector<std::string>& lines) {
  if (!there.is_object() && !here.is_object()) {
    if (there != here)
      lines.push_back(fmt::format("  {}: {} there, {} now", name, setting_in_words(there), setting_in_words(here)));
    return;
  }
  std::set<std::string> keys;
  for (const Json* side : {&there, &here})
    if (side->is_object())
      for (const auto& item : side->items()) keys.insert(item.key());
  for (const std::string& key : keys)
    list_differences(name.empty() ? key : fmt::format("{}.{}", name, key), member(there, key), member(here, key),
                     lines);
}

Result<> check_same(const fs::path& folder, const Manifest& there, const Manifest& here) {
  std::vector<std::string> lines;
  list_differences("benchmark", there.benchmark, here.benchmark, lines);
  list_differences("model", there.model, here.model, lines);
  if (there.benchmark == here.benchmark) list_differences("", there.settings, here.settings, lines);
  if (lines.empty()) return {};
  return fail(Cause::input, "{} holds another evaluation, and their results must not mix:\n{}\nChoose another --out.",
              folder.string(), join(lines, "\n"));
}

}  // namespace

Result<Fd> lock_folder(const fs::path& folder, const Deadline& deadline) {
  return wait_for_lock(folder / ".lock", deadline);
}

Result<> check_out_folder(const fs::path& folder) {
  if (const Result<> made = make_private_folders(folder); !made)
    return fail(Cause::input, "--out: {}", made.error().message);
  if (::access(folder.c_str(), W_OK) != 0) return fail(Cause::input, "--out: {} cannot be written", folder.string());
  SMITH_TRY(check_plain_files(folder, {"evaluation.json", "tasks", "logs", "screened"}));
  // The manifest is looked for last, since another shard writes it before the others.
  for (const char* name : {"summary.json", "predictions.jsonl", "tasks"}) {
    if (std::error_code ignored; fs::exists(folder / name, ignored) && !is_evaluation(folder))
      return fail(Cause::input, "--out: {} holds a {} that is no evaluation's; choose another folder", folder.string(),
                  name);
  }
  if (is_evaluation(folder)) SMITH_TRY(read_manifest(folder));
  return {};
}

Result<Manifest> create_or_join(const fs::path& folder, const Manifest& wanted, std::optional<int64_t> shards,
                                const Deadline& deadline) {
  const Fd lock = SMITH_TRY(lock_folder(folder, deadline));
  Manifest manifest = wanted;
  if (is_evaluation(folder)) {
    manifest = SMITH_TRY(read_manifest(folder));
    SMITH_TRY(check_same(folder, manifest, wanted));
    const std::set<std::string> known(manifest.ids.begin(), manifest.ids.end());
    for (const std::string& id : wanted.ids)
      if (!known.contains(id)) manifest.ids.push_back(id);
    const bool grows = manifest.ids.size() > known.size() || wanted.samples > manifest.samples;
    if (!grows && shards.value_or(manifest.shards) == manifest.shards) return manifest;
    manifest.samples = std::max(manifest.samples, wanted.samples);
  }
  manifest.shards = shards.value_or(manifest.shards);
  SMITH_TRY(write_manifest(folder, manifest));
  return manifest;
}

}  // namespace smith::eval
