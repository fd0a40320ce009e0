#include "workspace/diff/files.h"

#include <fcntl.h>

#include <charconv>

namespace smith::workspace::diff {

// Each file is its kind, its size, a space, its path, a NUL and its bytes.
std::string pack_files(const Files& files) {
  std::string packed;
  for (const auto& [path, version] : files) {
    packed += fmt::format("{}{} {}{}", static_cast<char>(version.kind), version.bytes.size(), path, '\0');
    packed += version.bytes;
  }
  return packed;
}

Result<Files> unpack_files(std::string_view packed) {
  Files files;
  while (!packed.empty()) {
    const size_t space = packed.find(' ');
    const size_t end = packed.find('\0');
    size_t size = 0;
    if (end == std::string_view::npos || space == 0 || space > end ||
        std::from_chars(&packed[1], &packed[space], size).ptr != &packed[space] || size >= packed.size() - end) {
      return fail(Cause::system, "a list of files from the workspace is damaged");
    }
    files[std::string(packed.substr(space + 1, end - space - 1))] = {static_cast<Kind>(packed[0]),
                                                                     std::string(packed.substr(end + 1, size))};
    packed.remove_prefix(end + 1 + size);
  }
  return files;
}

Result<> write_files(const fs::path& root, const Files& files) {
  // All removals come first, since a file may take the place of a folder.
  for (const auto& [path, version] : files) {
    if (version.kind != Kind::absent) continue;
    SMITH_TRY(write_version(root, path, version));
    for (fs::path at = fs::path(path).parent_path(); !at.empty(); at = at.parent_path()) {
      if (::unlinkat(open_parent(root, at).get(), at.filename().c_str(), AT_REMOVEDIR) != 0) break;
    }
  }
  for (const auto& [path, version] : files) {
    if (version.kind == Kind::absent) continue;
    clear_way(root, path);
    SMITH_TRY(write_version(root, path, version));
  }
  return {};
}

}  // namespace smith::workspace::diff
