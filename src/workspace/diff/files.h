#pragma once

#include <map>

#include "workspace/diff/version.h"

namespace smith::workspace::diff {

/// Some files of a tree, by their paths from its top.
using Files = std::map<std::string, Version>;

/// The form in which files pass between `smith` and `smith-diff`. It is never stored.
std::string pack_files(const Files& files);
Result<Files> unpack_files(std::string_view packed);

/// The verb `apply-and-read` gets a patch under the first name, among the paths to read. It gives each path twice, with
/// these prefixes.
inline constexpr const char* kPatchEntry = "";
inline constexpr const char* kBeforePrefix = "a/";
inline constexpr const char* kAfterPrefix = "b/";

/// Writes each of `files` below `root`. An absent one is removed, along with the folders that this leaves empty. So is
/// whatever stands in the way of another.
Result<> write_files(const fs::path& root, const Files& files);

}  // namespace smith::workspace::diff
