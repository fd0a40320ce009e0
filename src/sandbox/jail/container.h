#pragma once

#include "sandbox/jail/box.h"

namespace smith::jail {

/// Starts `smith-box` in a new container of `engine`, "docker" or "podman", that has no network, no capabilities, no
/// root and a read-only image. It shows what `policy` mounts beyond the system's own folders. The container ends and
/// is removed when the socket closes.
Result<std::unique_ptr<Box>> spawn_in_container(const std::string& engine, const Policy& policy,
                                                const Deadline& deadline);

/// A container whose root is an image that is not ours.
struct ImageContainer {
  std::string engine;
  std::string image;
  std::vector<std::string> box;  ///< The command that starts `smith-box` in it.
  std::vector<Mount> mounts;     ///< Those to be read. Our helpers need none.
  Resources resources;
};

/// Starts `smith-box` as root in such a container, with `tree` at /testbed. It has no network, and no capabilities but
/// those over files. It ends and is removed, with all that was written to its root, when the socket closes.
Result<std::unique_ptr<Box>> spawn_in_image(const ImageContainer& container, const fs::path& tree,
                                            const Deadline& deadline);

/// Runs `engine` with `arguments`, and gives its output. Its failure is an error with its complaint.
Result<std::string> ask_engine(const std::string& engine, std::vector<std::string> arguments, const Deadline& deadline);

}  // namespace smith::jail
