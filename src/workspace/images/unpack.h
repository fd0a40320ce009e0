#pragma once

#include "base/deadline.h"
#include "workspace/images/manifest.h"

namespace smith::images {

/// Makes the folder `root`: the files of `parent`, if that is not empty, with `layers` unpacked over them. What the
/// layers leave alone is a hard link to the parent's file. Gives the bytes of disk that are its own.
///
/// The files become the caller's and readable by it, with no set-id bit or capability, and a device an empty file.
Result<uint64_t> unpack(const Layout& layout, std::span<const Blob> layers, std::span<const std::string> diff_ids,
                        const fs::path& parent, const fs::path& root, const Deadline& deadline);

}  // namespace smith::images
