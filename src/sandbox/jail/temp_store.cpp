#include "sandbox/jail/temp_store.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file_lock.h"
#include "base/random.h"

namespace smith::jail {
namespace {

constexpr std::string_view kStorePrefix = "smith-jail_";
constexpr size_t kStoreNameBytes = 6;

fs::path parent_of_stores() { return environment("TMPDIR").value_or("/tmp"); }

bool is_name_of_store(std::string_view name) {
  return name.starts_with(kStorePrefix) && name.size() == kStorePrefix.size() + 2 * kStoreNameBytes &&
         name.find_first_not_of("0123456789abcdef", kStorePrefix.size()) == std::string_view::npos;
}

}  // namespace

Result<TempStore> TempStore::make() {
  const fs::path parent = parent_of_stores();
  while (true) {
    fs::path path = parent / fmt::format("{}{}", kStorePrefix, random_hex(kStoreNameBytes));
    if (::mkdir(path.c_str(), 0700) != 0) return fail_errno("cannot make a folder in {}", parent.string());
    // On a file system with no locks this fails. Then no store can be shown dead, and none is cleared.
    Fd lock = wait_for_lock(path, Deadline(), {LockTarget::folder}).value_or(Fd());
    // Until it was locked it looked dead, and may have been cleared.
    if (std::error_code error; fs::exists(path, error)) return TempStore(std::move(path), std::move(lock));
  }
}

TempStore::~TempStore() {
  if (!path_.empty()) remove_tree(path_);
}

Result<size_t> clear_dead_stores() {
  size_t cleared = 0;
  std::error_code error;
  for (fs::directory_iterator entry(parent_of_stores(), error), end; !error && entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    if (!is_name_of_store(path.filename().native())) continue;
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != ::geteuid()) continue;
    const std::optional<Fd> lock = try_lock(path, {LockTarget::folder}).value_or(std::nullopt);
    if (!lock) continue;
    remove_tree(path);
    if (std::error_code ignored; fs::exists(path, ignored))
      return fail(Cause::system, "cannot remove {}", path.string());
    ++cleared;
  }
  return cleared;
}

}  // namespace smith::jail
