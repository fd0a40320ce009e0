#include "workspace/view/layers.h"

#include <algorithm>

#include "base/environment.h"
#include "workspace/diff/version.h"
#include "workspace/snapshot/copy.h"

namespace smith::workspace {

Result<Layer> cache_layer(HostCache cache, const fs::path& root, const fs::path& mask) {
  SMITH_TRY(make_folders(mask));
  Layer layer{cache.target, {mask}, std::vector<jail::Mount>()};
  std::error_code error;
  const fs::path source = fs::canonical(cache.source, error);
  if (error) return layer;
  layer.lowers.push_back(source);

  std::vector<fs::path> holes;
  const auto hide = [&](const fs::path& path) {
    if (path != source && is_within(path, source) && fs::exists(fs::symlink_status(path, error))) holes.push_back(path);
  };
  for (const std::string& path : cache.hidden) {
    hide((source / path).lexically_normal());
    hide(fs::canonical(source / path, error));  // What a link names is the secret.
  }
  for (const fs::path& path : {root, config_folder(), cache_folder(), state_folder()}) hide(fs::canonical(path, error));
  std::ranges::sort(holes);
  holes.erase(std::unique(holes.begin(), holes.end()), holes.end());
  show_around(source, cache.target, holes, *layer.read_only);

  Survey absent;
  for (const fs::path& hole : holes) absent.secrets.push_back(hole.lexically_relative(source));
  // A file system that holds no whiteout holds no overlay either. With no lower folder, the mount is sure to fail.
  if (!write_mask(source, absent, mask)) layer.lowers.clear();
  return layer;
}

Result<std::vector<Layer>> layers_for_installs(const Toolchains& toolchains, const Options& options,
                                               const fs::path& store) {
  std::vector<Layer> layers;
  if (const std::optional<HostCache>& environment = toolchains.python_environment) {
    Layer layer = SMITH_TRY(cache_layer(*environment, options.root, store / "mask-python"));
    layer.read_only.emplace();
    for (const std::string& folder : toolchains.folders) {
      if (is_within(folder, layer.target)) layer.read_only->push_back({jail::Access::read, folder, folder});
    }
    layers.push_back(std::move(layer));
  }
  const fs::path empty = store / "setup/empty";
  SMITH_TRY(make_folders(empty));
  Layer& home = layers.emplace_back(Layer{kHome, {empty}});
  if (options.setup.empty()) home.read_only = {{jail::Access::scratch, "", kHome}};
  for (Layer& layer : layers) layer.is_for_installs = true;
  return layers;
}

jail::Overlay overlay_of(const std::vector<Layer>& layers, size_t index, const fs::path& folder) {
  return {folder / fmt::format("layer-{}", index), layers[index].lowers, layers[index].read_only.has_value()};
}

void show_around(const fs::path& source, const fs::path& target, const std::vector<fs::path>& holes,
                 std::vector<jail::Mount>& mounts) {
  if (std::ranges::none_of(holes, [&](const fs::path& hole) { return is_within(hole, source); })) {
    mounts.push_back({jail::Access::read, source, target});
  } else if (std::ranges::count(holes, source) == 0) {
    for (const diff::Entry& entry : diff::list_folder(source).value_or(std::vector<diff::Entry>())) {
      std::error_code error;
      if (!fs::is_symlink(source / entry.name, error))
        show_around(source / entry.name, target / entry.name, holes, mounts);
    }
  }
}

}  // namespace smith::workspace
