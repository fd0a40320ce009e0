#include "fetch/cache_entry.h"

#include <ctime>

#include <nlohmann/json.hpp>

#include "base/environment.h"
#include "base/file_lock.h"
#include "base/text.h"
#include "fetch/digest.h"
#include "schema/json.h"

namespace smith::fetch {
namespace {

constexpr int kEntryVersion = 1;
constexpr std::time_t kRefusalSeconds = 7 * 86400;

/// Null where it is missing, damaged or of another version.
Json read_record(const fs::path& path) {
  Json record = read_json_file(path, 1 << 16).value_or(Json());
  return member(record, "format_version") == kEntryVersion ? record : Json();
}

}  // namespace

Result<Fd> lock_to_fill(const fs::path& file, std::string_view what, const Progress& progress,
                        const Deadline& deadline) {
  const auto notify = [&] { progress.notice(fmt::format("Another smith is getting {}; waiting for it.", what)); };
  return wait_for_lock(file, deadline, {LockTarget::public_file}, notify);
}

Result<std::optional<Fd>> try_lock_to_change(const fs::path& file) { return try_lock(file, {LockTarget::public_file}); }

Result<Fd> lock_to_use(const fs::path& file, const Deadline& deadline) {
  Result<Fd> lock = wait_for_lock(file, deadline, {.target = LockTarget::public_file, .shared = true});
  if (lock) return lock;
  const int code = lock.error().code;
  if (means_no_locks(lock.error()) || code == EROFS || code == EACCES || code == ENOENT) return Fd();
  return lock;
}

CacheEntry::CacheEntry(const fs::path& name) : path_(cache_folder() / name) {}

bool CacheEntry::is_ready() const { return !read_record(path_ / "ready.json").is_null(); }

Result<> CacheEntry::mark_ready() const {
  return write_file(path_ / "ready.json", to_text({{"format_version", kEntryVersion}}));
}

Result<Fd> CacheEntry::lock(std::string_view what, const Progress& progress, const Deadline& deadline) const {
  SMITH_TRY(make_folders(path_));
  return lock_to_fill(path_ / "lock", what, progress, deadline);
}

Result<> CacheEntry::require_room(std::string_view what, uint64_t bytes) const {
  std::error_code error;
  const fs::space_info space = fs::space(path_, error);
  if (error || space.available >= bytes) return {};
  return fail(Cause::system,
              "setting up {} needs {} of disk, and {} has {} free. Make room, or set SMITH_HOME to a "
              "folder on another disk",
              what, format_bytes(bytes), path_.string(), format_bytes(space.available));
}

// The hub's address may hold a password, so only its hash is kept.
void CacheEntry::remember_refusal(const std::string& hub) const {
  const Json record = {
      {"format_version", kEntryVersion}, {"hub_sha256", sha256_of_text(hub)}, {"time", std::time(nullptr)}};
  ignore(write_file(path_ / "refused.json", to_text(record)));
}

bool CacheEntry::was_refused(const std::string& hub) const {
  const Json record = read_record(path_ / "refused.json");
  return string_member(record, "hub_sha256") == sha256_of_text(hub) &&
         member(record, "time") > std::time(nullptr) - kRefusalSeconds;
}

}  // namespace smith::fetch
