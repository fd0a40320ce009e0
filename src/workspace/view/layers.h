#pragma once

#include "sandbox/jail/policy.h"
#include "workspace/toolchains/toolchains.h"
#include "workspace/view/options.h"

/// The folders beside the tree that each workspace has a copy-on-write view of.
namespace smith::workspace {

struct Layer {
  std::string target;               ///< Where commands see it.
  std::vector<std::string> lowers;  ///< The first covers the others.
  /// For a cache: what shows it read-only, where no overlay can be had. Any other layer must have an overlay.
  std::optional<std::vector<jail::Mount>> read_only;
  bool is_for_installs = false;  ///< Only an install needs its overlay, so the lack of one draws no warning.
};

/// `mask` is a new folder, for what hides the cache's files. Our own folders and `root`, the user's tree, are hidden
/// too if they lie in the cache.
Result<Layer> cache_layer(HostCache cache, const fs::path& root, const fs::path& mask);

/// Where an install writes, beside the tree and the caches: the home folder, and a virtual environment outside the
/// tree. `store` is the project's.
Result<std::vector<Layer>> layers_for_installs(const Toolchains& toolchains, const Options& options,
                                               const fs::path& store);

/// The overlay of the layer at `index`, in the folder of a workspace.
jail::Overlay overlay_of(const std::vector<Layer>& layers, size_t index, const fs::path& folder);

/// Read-only mounts that show `source` at `target`, but none of `holes`, which are paths of the host.
void show_around(const fs::path& source, const fs::path& target, const std::vector<fs::path>& holes,
                 std::vector<jail::Mount>& mounts);

}  // namespace smith::workspace
