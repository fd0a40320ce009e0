#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sandbox/python/python.h"

/// Files go into an interpreter's `kScratch` and out of it through its channel. So the host opens no path that the
/// code has made, and follows none of its links.
namespace smith::sandbox {

/// Copies a file of the host there, under its own name.
Result<> copy_in(Python& python, const fs::path& file, const Deadline& deadline);

/// What the code says that it has there. Both members are untrusted.
struct LeftFile {
  std::string path;              ///< Below that folder.
  std::optional<uint64_t> size;  ///< Empty for a link, or anything else that is not a plain file.
};

/// At most `most` entries, the shallowest first.
Result<std::vector<LeftFile>> list_left_files(Python& python, size_t most, const Deadline& deadline);

/// The first `size` bytes of one. If the code keeps it from being read, that is an input error.
Result<std::string> read_left_file(Python& python, const std::string& path, uint64_t size, const Deadline& deadline);

}  // namespace smith::sandbox
