#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/result.h"

namespace smith {

namespace fs = std::filesystem;

/// A file's exact bytes. A file that is missing, unreadable or over `max_bytes` is an input error that names it.
Result<std::string> read_file(const fs::path& path, size_t max_bytes);

/// Writes all of `bytes` to an open file, in one call unless the disk is full.
Result<> append_to(int fd, std::string_view bytes);

/// Replaces `path` by a rename, so that a reader sees the old file or the whole new one. A link is followed, and a
/// device or a FIFO, such as /dev/stdout, is written to in place.
Result<> write_file(const fs::path& path, std::string_view bytes);

/// Makes a folder and its parents, unless they exist.
Result<> make_folders(const fs::path& path);

/// Removes a tree, even one whose folders have been made unwritable. Links are not followed.
void remove_tree(const fs::path& path);

/// Whether `path` is `folder` or lies below it, judging by the names alone.
bool is_within(const fs::path& path, const fs::path& folder);

/// A private folder that is removed with its owner.
class TempFolder {
 public:
  /// Makes it in `parent`: by default $TMPDIR, or /tmp.
  static Result<TempFolder> make(const fs::path& parent = {});

  TempFolder(TempFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  TempFolder& operator=(TempFolder&& other) noexcept {
    std::swap(path_, other.path_);
    return *this;
  }
  ~TempFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  explicit TempFolder(fs::path path) : path_(std::move(path)) {}
  fs::path path_;
};

}  // namespace smith
