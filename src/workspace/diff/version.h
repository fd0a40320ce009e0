#pragma once

#include <ctime>
#include <string>
#include <vector>

#include "base/fd.h"
#include "base/files.h"

/// Files in a tree that may hold anything. No link is followed, at any level of a path below the tree's top.
namespace smith::workspace::diff {

/// Marks a folder of an upper layer that covers the lower one, in an overlay mounted with `userxattr`.
inline constexpr const char* kOpaqueAttribute = "user.overlay.opaque";

inline int64_t in_nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

/// The kinds that a patch knows. A folder, a FIFO or a device counts as absent.
enum class Kind : char { absent = '-', file = 'f', executable = 'x', link = 'l' };

/// What is at a path at some time.
struct Version {
  Kind kind = Kind::absent;
  std::string bytes;  ///< For a link, its target.

  bool operator==(const Version&) const = default;
};

/// Fails for a file that is unreadable or over `max_bytes`.
Result<Version> read_version(const fs::path& root, const std::string& path, size_t max_bytes);
/// Removes the file or link at `path`, and writes `version` there, with its folders.
Result<> write_version(const fs::path& root, const std::string& path, const Version& version);
/// Removes what would keep a file from being written at `path`: a folder there, or a file in place of one above it.
void clear_way(const fs::path& root, const std::string& path);

/// A hash for noticing an edit, which is empty for an absent file. It is not cryptographic. Reports store it, so the
/// algorithm must not change.
std::string fingerprint(const Version& version);
std::string hash_of(std::string_view bytes);

/// The folder that holds `path`. No descriptor if that is missing, or if a link is on the way.
Fd open_parent(const fs::path& root, const std::string& path);

struct Entry {
  std::string name;
  bool is_folder = false;  ///< False for a link to a folder.
};
Result<std::vector<Entry>> list_folder(const fs::path& folder);

/// The path of `name` in `folder`, where "" is the top.
inline std::string below(const std::string& folder, const std::string& name) {
  return folder.empty() ? name : folder + "/" + name;
}

}  // namespace smith::workspace::diff
