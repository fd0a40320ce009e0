#include "llm/local/model.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/environment.h"
#include "base/text.h"
#include "http/url.h"
#include "llm/local/catalog.h"
#include "llm/local/cores.h"
#include "llm/local/import.h"
#include "llm/local/label.h"
#include "llm/local/ollama.h"
#include "llm/local/pre_tokenizer.h"

namespace smith::local {
namespace {

constexpr int64_t kWindowOfOwnModel = 8'192;

/// A model that is ready in its cache entry.
struct CachedModel {
  fetch::CacheEntry entry;
  std::string name;
  int64_t context_window = 0;
  bool takes_chatml = false;
};

fetch::CacheEntry cache_entry_of(const CatalogModel& model) { return fetch::CacheEntry("models/" + model.name); }

Result<Weights> download_weights(const CatalogModel& model, const fs::path& folder, std::string hub,
                                 const Progress& progress, const Deadline& deadline) {
  while (hub.ends_with('/')) hub.pop_back();
  SMITH_TRY(make_folders(folder));
  const http::Client client;
  Weights weights{.is_chatml = true, .may_be_linked = true};
  for (const fetch::RemoteFile& file : model.files) {
    const std::string url = fmt::format("{}/{}/resolve/{}/{}", hub, model.repository, model.revision, file.name);
    SMITH_TRY(fetch::download(client, url, file, folder, progress, deadline));
    weights.files.push_back({folder / file.name, file.sha256});
  }
  return weights;
}

Result<> import_from_catalog(const CatalogModel& model, const std::string& hub, const Progress& progress,
                             const Deadline& deadline) {
  const fetch::CacheEntry entry = cache_entry_of(model);
  if (is_imported(entry)) return {};
  const http::Url hub_address = SMITH_TRY(http::parse_url(hub).context("HF_ENDPOINT"));
  const Fd lock = SMITH_TRY(entry.lock(model.name, progress, deadline));
  if (is_imported(entry)) return {};

  const fs::path folder = entry.path() / "download";
  remove_tree(entry.path() / "store");  // A killed import may have left files that take room.
  uint64_t missing = model.bytes();
  for (const fetch::RemoteFile& file : model.files) missing -= fetch::downloaded_bytes(file, folder);
  SMITH_TRY(entry.require_room(model.name, missing + import_bytes(model.files.size(), model.bytes())));
  const fs::path ollama = SMITH_TRY(get_ollama_for_import(model.files.size() == 1, progress, deadline));
  if (missing == model.bytes()) {
    progress.notice(
        fmt::format("Downloading {} ({}, once) from {}.", model.name, format_bytes(missing), hub_address.origin));
  } else if (missing > 0) {
    progress.notice(fmt::format("Resuming the download of {}: {} of {} to go.", model.name, format_bytes(missing),
                                format_bytes(model.bytes())));
  }
  const Result<Weights> weights = download_weights(model, folder, hub, progress, deadline);
  if (!weights && fetch::is_refusal(weights.error())) entry.remember_refusal(hub);
  if (!weights) return fail(weights.error());
  SMITH_TRY(import_weights(*weights, entry, ollama, progress, deadline));
  remove_tree(folder);
  return {};
}

Result<CachedModel> cache_from_catalog(const CatalogModel& model, const std::string& hub, const Progress& progress,
                                       const Deadline& deadline) {
  SMITH_TRY(import_from_catalog(model, hub, progress, deadline));
  const CachedModel cached{cache_entry_of(model), model.name, model.context_window, true};
  // This is done on every start, because an earlier version may have imported the model.
  if (!model.pre_tokenizer.empty())
    SMITH_TRY(relabel_pre_tokenizer(cached.entry.path() / "store/blobs", model.pre_tokenizer));
  return cached;
}

Result<CachedModel> cache_best(const std::string& hub, const Progress& progress, const Deadline& deadline) {
  const std::span<const CatalogModel> models = catalog();
  for (size_t at = 0; at + 1 < models.size(); ++at) {
    const fetch::CacheEntry entry = cache_entry_of(models[at]);
    if (!is_imported(entry) && entry.was_refused(hub)) continue;
    Result<CachedModel> cached = cache_from_catalog(models[at], hub, progress, deadline);
    if (cached || cached.error().cause != Cause::system) return cached;
    // A temporary failure is no reason to download a worse model. One that is already in the cache may be used.
    const CatalogModel& next = models[at + 1];
    const bool refused = fetch::is_refusal(cached.error());
    if (!refused && !is_imported(cache_entry_of(next))) return cached;
    progress.notice(fmt::format("{} {} ({}). Using the smaller {}; --model local/{} asks again.",
                                refused ? "The hub refused" : "Could not get", models[at].name, cached.error().message,
                                next.name, models[at].name));
  }
  return cache_from_catalog(models.back(), hub, progress, deadline);
}

Result<CachedModel> cache_from_path(const std::string& typed, const Progress& progress, const Deadline& deadline) {
  // No shell expands a tilde in the middle of local/~/model.gguf.
  const fs::path path = with_home(typed);
  if (std::error_code error; !fs::exists(path, error)) {
    std::vector<std::string> names;
    for (const CatalogModel& model : catalog()) names.push_back(label_of(model.name));
    return fail(Cause::input,
                "local/{0}: there is no such file or folder as {0}, and the listed models are {1}. An absolute "
                "path makes two slashes: local//home/me/model.gguf",
                typed, join(names, " and "));
  }
  const Weights weights = SMITH_TRY(find_weights(path));
  const CachedModel cached{fetch::CacheEntry("models/path-" + fingerprint(weights)), typed, kWindowOfOwnModel};
  const fetch::CacheEntry& entry = cached.entry;
  if (is_imported(entry)) return cached;
  const Fd lock = SMITH_TRY(entry.lock(typed, progress, deadline));
  if (is_imported(entry)) return cached;
  const uint64_t bytes = total_bytes(weights);
  SMITH_TRY(entry.require_room(typed, bytes + import_bytes(weights.files.size(), bytes)));
  const fs::path ollama = SMITH_TRY(get_ollama_for_import(weights.files.size() == 1, progress, deadline));
  SMITH_TRY(import_weights(weights, entry, ollama, progress, deadline));
  return cached;
}

Result<CachedModel> cache_model(const ModelRequest& wanted, const Progress& progress, const Deadline& deadline) {
  if (wanted.model.empty()) return cache_best(wanted.hub_url, progress, deadline);
  const auto listed = std::ranges::find(catalog(), wanted.model, &CatalogModel::name);
  if (listed == catalog().end()) return cache_from_path(wanted.model, progress, deadline);
  return cache_from_catalog(*listed, wanted.hub_url, progress, deadline);
}

/// Has the model write one token, so that its weights are loaded. Returns the context window, which may be smaller than
/// the one that was asked for.
Result<int64_t> warm_up(const Server& server, int64_t window, std::optional<int> threads, const Deadline& deadline) {
  const Json greeting = {{"role", "user"}, {"content", "Hi"}};
  Json request = {{"model", kServedName},
                  {"messages", Json::array({greeting})},
                  {"stream", false},
                  // Real requests have these, and the server loads the model again if they differ.
                  {"truncate", false},
                  {"shift", false},
                  {"options", {{"num_ctx", window}, {"num_predict", 1}}}};
  if (threads) request["options"]["num_thread"] = *threads;
  SMITH_TRY(server.call("/api/chat", request, deadline));
  const Json running = SMITH_TRY(server.call("/api/ps", Json(), deadline));
  for (const Json& model : member(running, "models")) {
    const Json& granted = member(model, "context_length");
    if (granted.is_number_integer() && granted > 0) window = std::min(window, granted.get<int64_t>());
  }
  return window;
}

}  // namespace

Result<RunningModel> start_model(const ModelRequest& wanted, const Progress& progress, const Deadline& deadline) {
  const CachedModel cached = SMITH_TRY(cache_model(wanted, progress, deadline));
  const fs::path ollama = SMITH_TRY(get_ollama(progress, deadline));
  const std::optional<int> threads = threads_for_busy_machine(deadline);
  const std::string why = threads ? fmt::format(", on {}: the rest are not free", counted(*threads, "core")) : "";
  progress.notice(fmt::format("Loading {}{}.", cached.name, why));
  std::optional<RunningModel> running;
  const auto load = [&](const fs::path& program) -> Result<> {
    Server server = SMITH_TRY(Server::start(program, cached.entry.path(), wanted.slots, deadline));
    Result<int64_t> window = warm_up(server, wanted.context_window.value_or(cached.context_window), threads, deadline);
    if (!window && window.error().cause == Cause::system) {
      return fail(Cause::system, "cannot load {}: {}\nIf its files are damaged, delete {} and run again", cached.name,
                  window.error().message, cached.entry.path().string());
    }
    if (!window) return fail(window.error());
    running.emplace(
        RunningModel{std::move(server), cached.name, std::string(kServedName), *window, threads, cached.takes_chatml});
    return {};
  };
  SMITH_TRY(try_with_ollama(ollama, load, progress, deadline));
  return std::move(running).value();
}

Result<std::string> get_model(const ModelRequest& wanted, const Progress& progress, const Deadline& deadline) {
  const CachedModel cached = SMITH_TRY(cache_model(wanted, progress, deadline));
  SMITH_TRY(get_ollama(progress, deadline));
  return cached.name;
}

Inventory take_inventory(const Deadline& deadline) {
  Inventory inventory{find_ollama(deadline)};
  for (const CatalogModel& model : catalog()) {
    const fetch::CacheEntry entry = cache_entry_of(model);
    inventory.models.push_back({model.name, model.bytes(), is_imported(entry), entry.path()});
  }
  return inventory;
}

}  // namespace smith::local
