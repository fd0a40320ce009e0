#include "sandbox/jail/box/landlock.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/fd.h"

namespace smith::jail {
namespace {

// The kernel's values that are newer than the oldest headers that we build with.
constexpr uint64_t kRefer = 1U << 13;
constexpr uint64_t kTruncate = 1U << 14;

constexpr uint64_t kScopeAbstractSocketsAndSignals = 0b11;

struct RulesetAttributes {
  uint64_t handled_files = 0;
  uint64_t handled_network = 0;
  uint64_t scoped = 0;
};

constexpr uint64_t kReading = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr uint64_t kOfFiles =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate;

uint64_t handled_by(int version) {
  uint64_t rights = kRefer - 1;
  if (version >= kLandlockMoves) rights |= kRefer;
  if (version >= kLandlockTruncate) rights |= kTruncate;
  return rights;
}

Result<> allow_beneath(int ruleset, const std::string& path, uint64_t rights) {
  const Fd place(::open(path.c_str(), O_PATH | O_CLOEXEC));
  struct stat status{};
  if (!place || ::fstat(place.get(), &status) != 0) return {};
  const landlock_path_beneath_attr rule{S_ISDIR(status.st_mode) ? rights : rights & kOfFiles, place.get()};
  if (::syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) != 0) {
    return fail_errno("Landlock refused a rule for {}", path);
  }
  return {};
}

}  // namespace

Result<int> landlock_version() {
  const long version = ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  if (version < 1) return fail_errno("this kernel has no Landlock");
  return static_cast<int>(version);
}

Result<> apply_landlock(int version, const std::vector<std::string>& readable, const std::vector<std::string>& listable,
                        const std::vector<std::string>& writable) {
  const RulesetAttributes attributes{.handled_files = handled_by(version),
                                     .scoped = version >= kLandlockSignals ? kScopeAbstractSocketsAndSignals : 0};
  const Fd ruleset(static_cast<int>(::syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0)));
  if (!ruleset) return fail_errno("cannot make a Landlock ruleset");
  const uint64_t writing = handled_by(version) & ~(LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK);
  for (const std::string& path : readable) SMITH_TRY(allow_beneath(ruleset.get(), path, kReading));
  for (const std::string& path : listable) SMITH_TRY(allow_beneath(ruleset.get(), path, LANDLOCK_ACCESS_FS_READ_DIR));
  for (const std::string& path : writable) SMITH_TRY(allow_beneath(ruleset.get(), path, writing));
  if (::syscall(SYS_landlock_restrict_self, ruleset.get(), 0) != 0) return fail_errno("cannot enter Landlock");
  return {};
}

}  // namespace smith::jail
