#include "cache/prune.h"

#include <algorithm>
#include <ctime>

#include "base/text.h"
#include "benchmarks/registry.h"
#include "sandbox/jail/temp_store.h"
#include "workspace/images/reference.h"
#include "workspace/view/tree_folders.h"

namespace smith::cache {
namespace {

/// Whether `name` is the item's, in any spelling that `pull` takes, or the path of a run.
bool names_item(const std::string& name, const Item& item) {
  std::error_code error;
  if (name == item.name) return true;
  if (item.kind == ItemKind::runs) return contains(name, "/") && fs::equivalent(name, item.folder, error);
  if (item.kind == ItemKind::datasets) return benchmarks::catalog().folder_of(name).value_or("") == item.folder;
  if (item.kind != ItemKind::images) return false;
  const Result<images::Reference> reference = images::parse_reference(name);
  return reference && reference->name == item.name;
}

/// All names are looked up before anything is removed, so that a mistyped name removes nothing.
Result<std::vector<Item>> choose_to_prune(const PruneRequest& request, const images::Cache& images) {
  if (request.names.empty() && request.older_than_days) {
    return fail(Cause::input, "--older-than: say of what, as in `smith cache prune images runs --older-than 30`");
  }
  if (request.names.empty()) return std::vector<Item>();
  if (std::ranges::count(request.names, "runs") > 0 && !request.older_than_days) {
    return fail(Cause::input, "a run cannot be got back. Name each one, or give --older-than DAYS (0 for all)");
  }
  std::vector<std::string> unmatched = request.names;
  std::vector<Item> chosen;
  const double newest = static_cast<double>(std::time(nullptr) + 1) - request.older_than_days.value_or(0) * 86400;
  for (const ItemKind kind : kItemKinds) {
    const bool whole_kind = std::erase(unmatched, schema::name_of(kind)) > 0;
    const std::vector<Item> items = SMITH_TRY(list_items(kind, images));
    for (const Item& item : items) {
      const auto is_its_name = [&](const std::string& name) { return names_item(name, item); };
      std::erase_if(unmatched, is_its_name);
      if (!whole_kind && std::ranges::none_of(request.names, is_its_name)) continue;
      if (!request.older_than_days || item.changed_at <= newest) chosen.push_back(item);
    }
  }
  if (unmatched.empty()) return chosen;
  return fail(Cause::input, "nothing is kept as {}, so nothing was removed. See `smith cache list`",
              join(unmatched, ", "));
}

Result<> clear_leftovers(const images::Cache& images, const std::function<void(std::string_view)>& say) {
  const uint64_t of_downloads = SMITH_TRY(clear_unfinished_downloads());
  const uint64_t of_pulls = SMITH_TRY(images.tidy({.notice = say}));
  const size_t workspaces = SMITH_TRY(workspace::clear_dead_workspaces());
  const size_t stores = SMITH_TRY(jail::clear_dead_stores());
  const uint64_t bytes = of_downloads + of_pulls;
  if (bytes > 0) say(fmt::format("Removed {} of unfinished downloads.", format_bytes(bytes)));
  if (workspaces > 0) say(fmt::format("Removed {}.", counted(static_cast<int64_t>(workspaces), "abandoned workspace")));
  if (stores > 0)
    say(fmt::format("Removed the temporary files of {} killed sandbox{}.", stores, stores == 1 ? "" : "es"));
  if (bytes == 0 && workspaces == 0 && stores == 0) say("No crash has left anything behind.");
  return {};
}

}  // namespace

Result<> prune(const PruneRequest& request, const images::Cache& images,
               const std::function<void(std::string_view)>& say, const Deadline& deadline) {
  const std::vector<Item> chosen = SMITH_TRY(choose_to_prune(request, images));
  if (request.names.empty()) {
    if (request.dry_run) return fail(Cause::input, "--dry-run: name what to remove");
    SMITH_TRY(clear_leftovers(images, say));
  } else if (chosen.empty()) {
    say("Nothing to remove.");
  }
  for (const Item& item : chosen) {
    SMITH_TRY(deadline.check());
    // What an image frees depends on which other images have been removed.
    const uint64_t before = item.kind == ItemKind::images ? images.bytes() : 0;
    Result<bool> goes = request.dry_run ? !item.in_use : remove_item(item, images);
    if (!goes) return fail(goes.error());
    const bool is_measured = item.kind == ItemKind::images && !request.dry_run;
    const uint64_t bytes = is_measured ? before - std::min(before, images.bytes()) : item.bytes;
    say(*goes ? fmt::format("{} {} ({}).", request.dry_run ? "Would remove" : "Removed", item.name, format_bytes(bytes))
              : fmt::format("Kept {}: it is in use.", item.name));
  }
  return {};
}

}  // namespace smith::cache
