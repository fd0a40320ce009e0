#include "workspace/images/cache.h"

#include <algorithm>
#include <map>

#include "base/environment.h"
#include "base/text.h"
#include "fetch/cache_entry.h"
#include "workspace/images/pull.h"
#include "workspace/images/room.h"

namespace smith::images {
namespace {

/// An image that came from a file is out of date once that file has changed, but not once it has gone.
Result<std::optional<Record>> find_current(const Store& store, const Reference& reference) {
  std::optional<Record> record = SMITH_TRY(store.find(reference.name));
  if (const std::string stamp = stamp_of(reference); record && !stamp.empty() && stamp != record->stamp) record.reset();
  return record;
}

Result<std::optional<Kept>> keep_if_here(const Store& store, const Reference& reference, const Deadline& deadline) {
  std::optional<Record> record = SMITH_TRY(find_current(store, reference));
  while (record) {
    const std::string tree = record->trees.back();
    Fd hold = SMITH_TRY(fetch::lock_to_use(store.use_lock(tree), deadline));
    record = SMITH_TRY(find_current(store, reference));  // It may have gone before we had the lock.
    if (record && record->trees.back() == tree) return std::optional(Kept{std::move(*record), std::move(hold)});
  }
  return std::optional<Kept>();
}

Result<Kept> keep(const Store& store, const Reference& reference, uint64_t max_bytes, const Progress& progress,
                  const Deadline& deadline) {
  std::optional<Kept> here = SMITH_TRY(keep_if_here(store, reference, deadline));
  if (here) return std::move(*here);
  if (const Result<> prepared = store.prepare(); !prepared) {
    return fail(Cause::system,
                "{}. Run `smith cache pull` where that folder can be written, or set SMITH_IMAGES_FOLDER",
                prepared.error().message);
  }
  SMITH_TRY(require_pull_programs());
  if (contains(store.folder().string(), ":")) {
    return fail(Cause::system, "skopeo cannot write to a path with a colon, as {} has. Set SMITH_IMAGES_FOLDER",
                store.folder().string());
  }
  const fs::path lock_file = store.pull_lock(reference.name);
  const Fd lock = SMITH_TRY(fetch::lock_to_fill(lock_file, reference.name, progress, deadline));
  here = SMITH_TRY(keep_if_here(store, reference, deadline));
  Result<Kept> kept = here ? std::move(*here) : pull(store, reference, max_bytes, progress, deadline);
  ::rmdir(store.work_folder(reference.name).c_str());
  ::unlink(lock_file.c_str());
  if (!kept || here) return kept;

  SMITH_TRY(shrink_to(store, max_bytes, progress));
  if (const uint64_t bytes = store.bytes(); bytes > max_bytes) {
    progress.notice(fmt::format("The images in use take {}, which is over the cache's limit of {}.",
                                format_bytes(bytes), format_bytes(max_bytes)));
  }
  return kept;
}

}  // namespace

Result<Lease> Cache::lease(const std::string& reference, const Progress& progress, const Deadline& deadline) const {
  const Reference parsed = SMITH_TRY(parse_reference(reference));
  const Store store(folder_);
  SMITH_TRY(store.check_owner());
  Result<Kept> kept =
      keep(store, parsed, max_bytes_, progress, deadline).context("cannot get the image " + parsed.name);
  if (!kept && kept.error().cause == Cause::input) kept.error().cause = Cause::system;
  if (!kept) return fail(kept.error());
  const Record& record = kept->record;
  store.mark_used(record);
  return Lease{.reference = reference,
               .id = record.id,
               .root = store.root_of(record.trees.back()),
               .environment = record.environment,
               .working_folder = record.working_folder,
               .hold = std::make_shared<Fd>(std::move(kept->hold))};
}

bool Cache::has(const std::string& reference) const {
  const Result<Reference> parsed = parse_reference(reference);
  return parsed && find_current(Store(folder_), *parsed).value_or(std::nullopt).has_value();
}

Result<> Cache::check() const {
  const Store store(folder_);
  SMITH_TRY(store.check_owner());
  SMITH_TRY(store.records());
  return {};
}

Result<std::vector<Listed>> Cache::list() const {
  const Store store(folder_);
  const std::vector<Record> records = SMITH_TRY(store.records());
  std::map<std::string, uint64_t> sizes = store.tree_sizes();
  std::map<std::string, int> users;
  for (const Record& record : records) {
    for (const std::string& tree : record.trees) ++users[tree];
  }
  std::vector<Listed> listing;
  for (const Record& record : records) {
    Listed image{.name = record.name, .used_at = record.used_at, .is_in_use = store.is_in_use(record)};
    for (const std::string& tree : record.trees)
      (users[tree] == 1 ? image.own_bytes : image.shared_bytes) += sizes[tree];
    listing.push_back(std::move(image));
  }
  return listing;
}

uint64_t Cache::bytes() const { return Store(folder_).bytes(); }

Result<bool> Cache::remove(const std::string& reference) const {
  const Reference parsed = SMITH_TRY(parse_reference(reference));
  const Store store(folder_);
  const std::vector<Record> records = SMITH_TRY(store.records());
  const auto record = std::ranges::find(records, parsed.name, &Record::name);
  return record == records.end() ? true : store.remove(*record);
}

Result<uint64_t> Cache::tidy(const Progress& progress) const {
  const Store store(folder_);
  const uint64_t freed = SMITH_TRY(store.sweep());
  SMITH_TRY(shrink_to(store, max_bytes_, progress));
  return freed;
}

Result<> require_pull_programs() {
  std::vector<std::string> missing;
  for (const char* name : {"skopeo", "umoci"}) {
    if (!find_program(name)) missing.emplace_back(name);
  }
  if (missing.empty()) return {};
  return fail(Cause::system,
              "pulling an image needs {0}. Run: sudo apt install {1}\nWithout root: `apt-get download {1}`, "
              "unpack each with `dpkg -x`, and put its usr/bin on PATH. skopeo needs libgpgme11 and libdevmapper too",
              join(missing, " and "), join(missing, " "));
}

}  // namespace smith::images
