#include "workspace/view/overlay_backend.h"

#include "schema/codec.h"
#include "workspace/diff/changes.h"
#include "workspace/view/tree_folders.h"

namespace smith::workspace {

Result<> OverlayBackend::try_overlays(TreeScan& tree, const Deadline& deadline) {
  lowers_ = {snapshot()};
  SMITH_TRY(mount_overlays(deadline));

  const auto find_ignored = [&](const std::vector<std::string>& folders) -> Result<diff::IgnoredFolders> {
    diff::Request question = project().diff_request({});
    for (const std::string& folder : folders) question.folders.push_back(diff::encode_path(folder));
    const std::string answer =
        SMITH_TRY(project().ask_differ("ignored-folders", {{jail::Access::read, root(), "/base"}}, question, deadline));
    return schema::parse<diff::IgnoredFolders>(answer);
  };
  large_ =
      SMITH_TRY(find_large_parts(tree, survey(), options().setup + "\n" + options().check, find_ignored, deadline));
  if (large_.empty()) return {};

  const fs::path mask = store() / "large-mask";
  const fs::path places = store() / "large-places";
  SMITH_TRY(write_large_part_layers(root(), survey(), large_, mask, places));
  lowers_.push_back(places);
  large_lowers_ = {snapshot(), mask, root()};
  SMITH_TRY(mount_overlays(deadline));
  return {};
}

jail::Overlay OverlayBackend::large_parts_overlay(const fs::path& folder) const {
  jail::Overlay overlay{folder / "large", large_lowers_};
  const fs::path tree = jail::Overlay{folder}.view();
  for (const std::vector<std::string>* paths : {&large_.folders, &large_.files}) {
    for (const std::string& path : *paths) overlay.binds.push_back({fs::path(overlay.view()) / path, tree / path});
  }
  return overlay;
}

Result<jail::SharedTree> OverlayBackend::mount_overlays(const Deadline& deadline) const {
  jail::TreeFolder folder = SMITH_TRY(new_tree_folder());
  std::vector<jail::Overlay> overlays = {{folder.path, lowers_}};
  if (!large_.empty())
    overlays.insert(overlays.end(), {large_parts_overlay(folder.path), fresh_large_parts(folder.path)});
  if (is_set_up_) overlays.push_back(base_after_setup(folder.path));
  return mount_with_layers(std::move(folder), std::move(overlays), deadline);
}

Result<jail::SharedTree> OverlayBackend::mount_tree(const Deadline& deadline) {
  jail::SharedTree tree = SMITH_TRY(mount_overlays(deadline));
  warn_of_read_only_caches(tree);
  return tree;
}

Backend::DiffSources OverlayBackend::diff_sources(const WorkspaceTree& tree) const {
  DiffSources sources{is_set_up_ ? base_after_setup(tree.folder()).view() : snapshot().string()};
  sources.uppers.push_back(jail::Overlay{tree.folder()}.upper());
  if (!large_.empty()) sources.uppers.push_back(large_parts_overlay(tree.folder()).upper());
  return sources;
}

std::optional<Backend::Origin> OverlayBackend::origin_of(const WorkspaceTree& tree) const {
  const DiffSources sources = diff_sources(tree);
  if (large_.empty()) return Origin{sources.base, sources.uppers.front()};
  std::vector<std::string> parts = large_.folders;
  parts.insert(parts.end(), large_.files.begin(), large_.files.end());
  return Origin{sources.base, sources.uppers.front(), fresh_large_parts(tree.folder()).view(), sources.uppers.back(),
                std::move(parts)};
}

Result<> OverlayBackend::keep_setup(const WorkspaceTree& tree) {
  SMITH_TRY(keep_upper_layer({tree.folder()}, lowers_));
  if (!large_.empty()) {
    SMITH_TRY(keep_upper_layer(large_parts_overlay(tree.folder()), large_lowers_));
    // Workspaces are compared with `lowers_`, and a large folder may hold a few of the project's files.
    lowers_.insert(lowers_.begin(), large_lowers_.front());
  }
  is_set_up_ = true;
  return {};
}

}  // namespace smith::workspace
