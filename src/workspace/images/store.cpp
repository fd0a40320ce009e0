#include "workspace/images/store.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "base/random.h"
#include "fetch/cache_entry.h"
#include "fetch/digest.h"
#include "fetch/disk.h"
#include "schema/codec.h"
#include "workspace/images/manifest.h"

namespace smith::images {
namespace {

bool is_hash(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// The folder may be one that holds other things too, and those are not ours to remove.
std::vector<std::string> hashes_in(const fs::path& folder) {
  std::set<std::string> found;
  for (const fs::path& entry : fetch::entries_of(folder)) {
    if (is_hash(entry.stem().string())) found.insert(entry.stem());
  }
  return {found.begin(), found.end()};
}

Result<std::optional<Record>> read_record(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::optional<Record>();
  const Result<Json> json = read_json_file(path, kMaxManifestBytes);
  // An image must not be deleted only because its record could not be read.
  if (!json && json.error().code != 0 && json.error().code != ENOENT)
    return fail(Cause::system, "{}", json.error().message);
  if (!json) return std::optional<Record>();
  if (const Json& version = member(*json, "format_version"); version.is_number() && version > Record::kVersion) {
    return fail(Cause::system, "{} has format_version {}: a newer smith wrote it. Upgrade, or use another folder",
                path.string(), to_text(version));
  }
  Result<Record> record = schema::read<Record>(*json);
  if (!record || record->trees.empty() || !std::ranges::all_of(record->trees, is_hash)) return std::optional<Record>();
  record->used_at = fetch::modified_at(path);
  return std::optional(std::move(*record));
}

uint64_t size_of_tree(const fs::path& folder) {
  const std::string text = read_file(folder / "bytes", 32).value_or("");
  uint64_t bytes = 0;
  std::from_chars(text.data(), text.data() + text.size(), bytes);
  return bytes;
}

}  // namespace

fs::path Store::record_file(const std::string& name) const {
  return folder_ / "names" / (fetch::sha256_of_text(name) + ".json");
}

fs::path Store::work_folder(const std::string& name) const { return folder_ / "work" / fetch::sha256_of_text(name); }

fs::path Store::pull_lock(const std::string& name) const {
  return folder_ / "locks" / (fetch::sha256_of_text(name) + ".pull");
}

Result<> Store::prepare() const {
  for (const char* part : {"locks", "names", "trees", "work"}) SMITH_TRY(make_folders(folder_ / part));
  // Images have folders that anyone may write in, as /testbed is in the official ones. This also drops a shared
  // folder's set-group-id bit, which would give the files a group that a jail does not have.
  for (const fs::path& part : {folder_ / "trees", folder_ / "work"}) {
    if (::chmod(part.c_str(), 0700) != 0) return fail_errno("cannot write in {}", folder_.string());
  }
  return {};
}

Result<> Store::check_owner() const {
  if (struct stat trees{}; ::stat((folder_ / "trees").c_str(), &trees) == 0 && trees.st_uid != ::geteuid()) {
    return fail(Cause::system,
                "the images in {0} belong to user {1}, and a jail can change only files of your own. Set "
                "SMITH_IMAGES_FOLDER to a folder of yours, or take these over: sudo chown -hR {2}:{3} {0}",
                folder_.string(), trees.st_uid, ::geteuid(), ::getegid());
  }
  return {};
}

Result<std::optional<Record>> Store::find(const std::string& name) const {
  std::optional<Record> record = SMITH_TRY(read_record(record_file(name)));
  if (record && !has_tree(record->trees.back())) record.reset();
  return record;
}

Result<std::vector<Record>> Store::records() const {
  std::vector<Record> found;
  for (const std::string& key : hashes_in(folder_ / "names")) {
    std::optional<Record> record = SMITH_TRY(read_record(folder_ / "names" / (key + ".json")));
    if (record) found.push_back(std::move(*record));
  }
  std::ranges::sort(found, {}, &Record::used_at);
  return found;
}

Result<> Store::add(const Record& record) const {
  const std::optional<Record> old = SMITH_TRY(read_record(record_file(record.name)));
  SMITH_TRY(write_file(record_file(record.name), to_pretty_text(schema::write(record)) + "\n"));
  if (old) SMITH_TRY(remove_unnamed(old->trees));
  return {};
}

void Store::mark_used(const Record& record) const {
  ::utimensat(AT_FDCWD, record_file(record.name).c_str(), nullptr, 0);
}

bool Store::is_in_use(const Record& record) const {
  const Result<std::optional<Fd>> lock = fetch::try_lock_to_change(use_lock(record.trees.back()));
  return lock && !*lock;
}

Result<bool> Store::remove(const Record& record) const {
  {
    const std::optional<Fd> lock = SMITH_TRY(fetch::try_lock_to_change(use_lock(record.trees.back())));
    if (!lock) return false;
    const fs::path file = record_file(record.name);
    if (::unlink(file.c_str()) != 0 && errno != ENOENT) return fail_errno("cannot remove {}", file.string());
  }
  SMITH_TRY(remove_unnamed(record.trees));
  return true;
}

bool Store::has_tree(const std::string& tree) const {
  std::error_code error;
  return fs::is_directory(root_of(tree), error);
}

Result<> Store::add_tree(const std::string& tree, const fs::path& draft, uint64_t bytes) const {
  SMITH_TRY(write_file(draft / "bytes", std::to_string(bytes)));
  const fs::path place = root_of(tree).parent_path();
  remove_tree(place);  // A user who was freeing disk space may have left a part of it.
  if (::rename(draft.c_str(), place.c_str()) != 0) return fail_errno("cannot write {}", place.string());
  return {};
}

std::map<std::string, uint64_t> Store::tree_sizes() const {
  std::map<std::string, uint64_t> sizes;
  for (const std::string& tree : hashes_in(folder_ / "trees")) sizes[tree] = size_of_tree(folder_ / "trees" / tree);
  return sizes;
}

uint64_t Store::bytes() const {
  uint64_t sum = 0;
  for (const auto& [tree, bytes] : tree_sizes()) sum += bytes;
  return sum;
}

Result<uint64_t> Store::remove_unnamed(const std::vector<std::string>& trees) const {
  const auto named_trees = [&]() -> Result<std::set<std::string>> {
    const std::vector<Record> all = SMITH_TRY(records());
    std::set<std::string> named;
    for (const Record& record : all) named.insert(record.trees.begin(), record.trees.end());
    return named;
  };
  std::set<std::string> named = SMITH_TRY(named_trees());
  uint64_t freed = 0;
  for (const std::string& tree : trees) {
    if (named.contains(tree)) continue;
    std::optional<Fd> lock = SMITH_TRY(fetch::try_lock_to_change(use_lock(tree)));
    if (!lock) continue;
    named = SMITH_TRY(named_trees());  // A pull may have ended meanwhile. With the lock, none can.
    if (named.contains(tree)) continue;
    const fs::path doomed = folder_ / "work" / random_hex(32);
    ::rename((folder_ / "trees" / tree).c_str(), doomed.c_str());
    for (const fs::path& file : {build_lock(tree), use_lock(tree)}) ::unlink(file.c_str());
    lock.reset();
    freed += size_of_tree(doomed);
    remove_tree(doomed);
  }
  return freed;
}

void Store::note_rate_limit(const std::string& registry) const {
  if (make_folders(folder_ / "limited"))
    ignore(write_file(folder_ / "limited" / fetch::sha256_of_text(registry), registry));
}

bool Store::was_rate_limited(const std::string& registry) const {
  std::error_code error;
  const fs::file_time_type noted = fs::last_write_time(folder_ / "limited" / fetch::sha256_of_text(registry), error);
  return !error && fs::file_time_type::clock::now() - noted < std::chrono::days(1);
}

Result<uint64_t> Store::sweep() const {
  uint64_t freed = 0;
  for (const std::string& key : hashes_in(folder_ / "work")) {
    const fs::path file = folder_ / "locks" / (key + ".pull");
    const std::optional<Fd> lock = SMITH_TRY(fetch::try_lock_to_change(file));
    if (!lock) continue;
    freed += fetch::disk_bytes(folder_ / "work" / key);
    remove_tree(folder_ / "work" / key);
    ::unlink(file.c_str());
  }
  const uint64_t of_trees = SMITH_TRY(remove_unnamed(hashes_in(folder_ / "trees")));
  return freed + of_trees;
}

}  // namespace smith::images
