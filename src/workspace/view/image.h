#pragma once

#include "base/deadline.h"
#include "workspace/secrets/git_folder.h"
#include "workspace/view/options.h"

/// Reads an image without following any of its links.
namespace smith::workspace {

/// The /testbed of an unpacked image.
Result<fs::path> find_testbed(const Image& image);

/// Copies the /testbed of an image that `engine` holds to the new folder `to`, and fills in the image's variables.
Result<> extract_testbed(const std::string& engine, Image& image, const fs::path& to, const Deadline& deadline);

/// The repository of an image's /testbed, if its `.git` is a folder.
std::optional<GitFolder> find_image_repository(const fs::path& testbed);

/// Fills the new folder `mask` with what a jail needs on top of the image at `root`: a folder, and so no link, at each
/// mount point, and an /etc/hosts as an engine would give it.
Result<> write_root_mask(const fs::path& root, const fs::path& mask);

/// The image's variables, with those that an engine would add.
std::map<std::string, std::string> variables_of(const Image& image);

}  // namespace smith::workspace
