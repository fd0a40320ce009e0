#include "llm/local/import.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "fetch/digest.h"
#include "llm/local/ollama.h"
#include "llm/local/server.h"

namespace smith::local {
namespace {

// Ollama chooses a chat template by its similarity to a few that it knows. Qwen's has a part about tools and matches
// none of them, so we give this one.
constexpr std::string_view kChatMl =
    "{{- range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n";

/// Puts a file where Ollama would store an upload of it, and returns its digest.
Result<std::string> place_blob(const Weights::File& file, bool may_link, const fs::path& blobs,
                               const Deadline& deadline) {
  std::string digest = file.sha256;
  if (digest.empty()) digest = SMITH_TRY(fetch::sha256_of_file(file.path, deadline));
  const fs::path blob = blobs / ("sha256-" + digest);
  std::error_code error;
  if (may_link) fs::create_hard_link(file.path, blob, error);
  if (!may_link || error) fs::copy_file(file.path, blob, fs::copy_options::skip_existing, error);
  if (error)
    return fail(Cause::system, "cannot copy {} to {}: {}", file.path.string(), blobs.string(), error.message());
  return "sha256:" + digest;
}

/// Removes the source files and the intermediate files of a conversion, which Ollama would keep for a while.
void remove_unused_blobs(const fs::path& store) {
  std::string manifests;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(store / "manifests", error), end; !error && entry != end;
       entry.increment(error)) {
    manifests += read_file(entry->path(), 1 << 20).value_or("");
  }
  if (error || manifests.empty()) return;
  for (fs::directory_iterator entry(store / "blobs", error), end; !error && entry != end; entry.increment(error)) {
    if (!contains(manifests, replace_all(entry->path().filename().string(), "-", ":"))) remove_tree(entry->path());
  }
}

Result<> create_model(const Weights& weights, const fetch::CacheEntry& entry, const fs::path& ollama,
                      const Progress& progress, const Deadline& deadline) {
  const fs::path blobs = entry.path() / "store/blobs";
  SMITH_TRY(make_folders(blobs));
  const bool is_gguf = weights.files.size() == 1;
  Json request = {{"model", kServedName}, {"stream", false}};
  for (const Weights::File& file : weights.files) {
    const std::string digest = SMITH_TRY(place_blob(file, weights.may_be_linked, blobs, deadline));
    request["files"][is_gguf ? "model.gguf" : file.path.filename().string()] = digest;
  }
  if (!is_gguf) request["quantize"] = "q8_0";
  if (weights.is_chatml) request["template"] = kChatMl;

  const Server server = SMITH_TRY(Server::start(ollama, entry.path(), 1, deadline));
  SMITH_TRY(server.call("/api/create", request, deadline));
  const Json shown = SMITH_TRY(server.call("/api/show", {{"model", kServedName}}, deadline));
  if (string_member(shown, "template") == "{{ .Prompt }}") {
    progress.notice(
        "Ollama does not know this model's chat template, so it may answer badly. If it does, set it up in "
        "Ollama with a TEMPLATE, and name it as ollama/NAME.");
  }
  return {};
}

}  // namespace

// A conversion holds the 16-bit form twice, and then once beside two copies of the 8-bit form.
uint64_t import_bytes(size_t files, uint64_t bytes) { return files == 1 ? bytes : bytes / 10 * 22; }

bool is_imported(const fetch::CacheEntry& entry) {
  std::error_code error;
  return fs::exists(entry.path() / "store/blobs", error) && fs::exists(entry.path() / "store/manifests", error) &&
         entry.is_ready();
}

Result<> import_weights(const Weights& weights, const fetch::CacheEntry& entry, const fs::path& ollama,
                        const Progress& progress, const Deadline& deadline) {
  const auto clear = [&] {
    remove_tree(entry.path() / "ready.json");
    remove_tree(entry.path() / "store");
    remove_tree(entry.path() / "home");
  };
  const auto create = [&](const fs::path& program) {
    clear();
    return create_model(weights, entry, program, progress, deadline);
  };
  progress.notice("Preparing the model for its server, once.");
  if (Result<> created = try_with_ollama(ollama, create, progress, deadline); !created) {
    clear();
    return std::move(created).context("cannot prepare the model");
  }
  remove_unused_blobs(entry.path() / "store");
  return entry.mark_ready();
}

}  // namespace smith::local
