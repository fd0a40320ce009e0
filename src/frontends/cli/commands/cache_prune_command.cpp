#include <algorithm>
#include <ctime>

#include "base/text.h"
#include "benchmarks/datasets/datasets.h"
#include "frontends/cli/commands/cache_commands.h"
#include "frontends/cli/commands/cache_items.h"
#include "frontends/cli/options/cache_settings.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/output.h"
#include "sandbox/jail/temp_store.h"
#include "workspace/images/reference.h"
#include "workspace/view/tree_folders.h"

namespace smith::cli {
namespace {

struct PruneArguments {
  std::vector<std::string> names;
  std::optional<double> older_than_days;
  bool dry_run = false;
};

/// Whether `name` is the item's, in any spelling that `pull` takes, or the path of a run.
bool names_item(const std::string& name, const CacheItem& item) {
  std::error_code error;
  if (name == item.name) return true;
  if (item.kind == ItemKind::runs) return contains(name, "/") && fs::equivalent(name, item.folder, error);
  if (item.kind == ItemKind::datasets) return datasets::folder_of(name).value_or("") == item.folder;
  if (item.kind != ItemKind::images) return false;
  const Result<images::Reference> reference = images::parse_reference(name);
  return reference && reference->name == item.name;
}

/// One name that is wrong must cost nothing, so all are looked up before anything goes.
Result<std::vector<CacheItem>> choose_to_prune(const PruneArguments& arguments, const images::Cache& images) {
  if (arguments.names.empty() && arguments.older_than_days) {
    return fail(Cause::input, "--older-than: say of what, as in `smith cache prune images runs --older-than 30`");
  }
  if (arguments.names.empty()) return std::vector<CacheItem>();
  if (std::ranges::count(arguments.names, "runs") > 0 && !arguments.older_than_days) {
    return fail(Cause::input, "a run cannot be got back. Name each one, or give --older-than DAYS (0 for all)");
  }
  std::vector<std::string> unmatched = arguments.names;
  std::vector<CacheItem> chosen;
  const double newest = static_cast<double>(std::time(nullptr) + 1) - arguments.older_than_days.value_or(0) * 86400;
  for (const ItemKind kind : kItemKinds) {
    const bool whole_kind = std::erase(unmatched, schema::name_of(kind)) > 0;
    const std::vector<CacheItem> items = SMITH_TRY(list_items(kind, images));
    for (const CacheItem& item : items) {
      const auto is_its_name = [&](const std::string& name) { return names_item(name, item); };
      std::erase_if(unmatched, is_its_name);
      if (!whole_kind && std::ranges::none_of(arguments.names, is_its_name)) continue;
      if (!arguments.older_than_days || item.changed_at <= newest) chosen.push_back(item);
    }
  }
  if (unmatched.empty()) return chosen;
  return fail(Cause::input, "nothing is kept as {}, so nothing was removed. See `smith cache list`",
              join(unmatched, ", "));
}

void say_pruned(std::string_view text) { write_to_stdout(printable(text) + "\n"); }

Result<> clear_leftovers(const images::Cache& images) {
  const uint64_t of_downloads = SMITH_TRY(clear_unfinished_downloads());
  const uint64_t of_pulls = SMITH_TRY(images.tidy({.notice = say_pruned}));
  const size_t workspaces = SMITH_TRY(workspace::clear_dead_workspaces());
  const size_t stores = SMITH_TRY(jail::clear_dead_stores());
  const uint64_t bytes = of_downloads + of_pulls;
  if (bytes > 0) say_pruned(fmt::format("Removed {} of unfinished downloads.", format_bytes(bytes)));
  if (workspaces > 0)
    say_pruned(fmt::format("Removed {} abandoned workspace{}.", workspaces, workspaces == 1 ? "" : "s"));
  if (stores > 0)
    say_pruned(fmt::format("Removed the temporary files of {} killed sandbox{}.", stores, stores == 1 ? "" : "es"));
  if (bytes == 0 && workspaces == 0 && stores == 0) say_pruned("No crash has left anything behind.");
  return {};
}

Result<int> prune_cache(const PruneArguments& arguments, const Deadline& until) {
  const images::Cache images = SMITH_TRY(image_cache());
  const std::vector<CacheItem> chosen = SMITH_TRY(choose_to_prune(arguments, images));
  if (arguments.names.empty()) {
    if (arguments.dry_run) return fail(Cause::input, "--dry-run: name what to remove");
    SMITH_TRY(clear_leftovers(images));
  } else if (chosen.empty()) {
    say_pruned("Nothing to remove.");
  }
  for (const CacheItem& item : chosen) {
    SMITH_TRY(until.check());
    // What an image frees depends on which of the others have gone.
    const uint64_t before = item.kind == ItemKind::images ? images.bytes() : 0;
    Result<bool> goes = arguments.dry_run ? !item.in_use : remove_item(item, images);
    if (!goes) return fail(goes.error());
    const bool is_measured = item.kind == ItemKind::images && !arguments.dry_run;
    const uint64_t bytes = is_measured ? before - std::min(before, images.bytes()) : item.bytes;
    say_pruned(*goes ? fmt::format("{} {} ({}).", arguments.dry_run ? "Would remove" : "Removed", item.name,
                                   format_bytes(bytes))
                     : fmt::format("Kept {}: it is in use.", item.name));
  }
  return kExitSolved;
}

}  // namespace

void add_cache_prune_command(Flags& cache) {
  const auto arguments = std::make_shared<PruneArguments>();
  Flags flags = cache.command("prune", "Remove what is named, or else what crashes have left");
  flags.add("names", "NAME", arguments->names, "Names from `smith cache list`; or a kind, such as images");
  flags.add("--older-than", "DAYS", arguments->older_than_days, "Only those that are older; an image by its last use",
            {0, 1e6});
  flags.add("--dry-run", arguments->dry_run, "Say what would go, and remove nothing");
  flags.footer(
      "Examples:\n"
      "  smith cache prune\n"
      "  smith cache prune images\n"
      "  smith cache prune runs --older-than 30");
  flags.action([arguments](const Deadline& until) { return prune_cache(*arguments, until); });
}

}  // namespace smith::cli
