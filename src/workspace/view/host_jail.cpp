// The jail in which commands and tools run with the host's toolchains.

#include "base/text.h"
#include "workspace/diff/converted.h"
#include "workspace/secrets/object_links.h"
#include "workspace/toolchains/toolchain_rows.h"
#include "workspace/view/host_backend.h"
#include "workspace/view/linked_paths.h"

namespace smith::workspace {
namespace {

using jail::Access;
using jail::kTestbed;

/// Mounts the workspace `tree` at a linked path of `root`, in place of the user's own folders there. It leaves the path
/// alone where the jail has anything else above or below it.
void cover_linked_path(const fs::path& path, const fs::path& root, const fs::path& tree,
                       std::vector<jail::Mount>& mounts) {
  const auto is_below = [&](const jail::Mount& mount) { return is_within(mount.target, path); };
  const auto is_in_the_way = [&](const jail::Mount& mount) {
    if (!is_below(mount)) return mount.target != "/tmp" && is_within(path, mount.target);
    std::error_code error;
    return mount.access != Access::read || !is_within(fs::canonical(mount.source, error), root);
  };
  if (is_within(path, "/proc") || is_within(path, "/dev") || std::ranges::any_of(mounts, is_in_the_way)) return;
  std::erase_if(mounts, is_below);
  mounts.push_back({Access::write, tree, path});
}

/// A hidden file reads as empty, and Maven does not start with empty settings.
void replace_maven_settings(const fs::path& store, std::vector<jail::Mount>& mounts) {
  const fs::path harmless = store / "settings.xml";
  for (const jail::Mount& mount : std::vector(mounts)) {
    if (mount.access != Access::hidden || !mount.target.ends_with("/conf/settings.xml")) continue;
    if (std::error_code error; fs::exists(harmless, error) || write_file(harmless, "<settings/>\n")) {
      mounts.push_back({Access::read, harmless, mount.target});
    }
  }
}

}  // namespace

Variables HostBackend::default_variables(const WorkspaceTree& tree, JailUse use) const {
  const Toolchains& toolchains = host_.toolchains;
  Variables variables = toolchains.variables;
  for (size_t at = 0; at < host_.layers.size(); ++at) {
    if (why_read_only(tree.shared, at).empty()) continue;
    std::erase_if(variables, [&](const auto& variable) {
      return variable.second == host_.layers[at].target && names_written_cache(variable.first);
    });
  }
  if (use != JailUse::setup && use != JailUse::install)
    variables.insert(toolchains.offline.begin(), toolchains.offline.end());
  variables.insert({{"PATH", join(toolchains.path, ":")}, {"HOME", kHome}, {"TMPDIR", "/tmp"}, {"LANG", "C.UTF-8"}});
  // The set-up may create these folders, after the search for toolchains has run.
  if (!options().setup.empty()) {
    if (!variables.contains("VIRTUAL_ENV")) variables["PATH"].insert(0, fmt::format("{}/.venv/bin:", kTestbed));
    variables["PATH"] += fmt::format(":{}/node_modules/.bin", kTestbed);
  }
  variables["PATH"] += fmt::format(":{}/.local/bin", kHome);
  // rustup's folder is read-only, so its search for updates would fail even with the network.
  if (variables.contains("RUSTUP_HOME")) variables["RUSTUP_AUTO_INSTALL"] = "0";
  // Git gives up on a system config that exists but that Landlock will not let it read.
  variables["GIT_CONFIG_NOSYSTEM"] = "1";
  // An editable install names the user's tree. If the workspace is not mounted there, PYTHONPATH must point to it.
  if (!covers_root() && !toolchains.editable.empty()) {
    std::vector<std::string> folders;
    for (const std::string& folder : toolchains.editable) {
      folders.push_back(folder == "." ? kTestbed : diff::below(kTestbed, folder));
    }
    variables["PYTHONPATH"] = join(folders, ":");
  }
  return variables;
}

std::string HostBackend::why_no_proxy(const WorkspaceTree& tree) const {
  if (!options().container.empty()) return "under --container, what it wrote could not be kept apart from your caches";
  const auto home = std::ranges::find(host_.layers, kHome, &Layer::target);
  const std::string why = why_read_only(tree.shared, static_cast<size_t>(home - host_.layers.begin()));
  if (why.empty()) return {};
  return fmt::format(
      "it needs user namespaces and overlays, to keep a command behind its proxy and out of the user's caches ({}). "
      "`smith doctor` says how to get them",
      why);
}

std::set<std::string> HostBackend::readable_folders() const {
  const fs::path& root = options().root;
  std::set<std::string> folders(host_.toolchains.folders.begin(), host_.toolchains.folders.end());
  folders.insert(options().readable.begin(), options().readable.end());
  for (const std::string& path : survey().installed) folders.insert(root / path);
  // A folder inside the workspace or a cache needs no mount of its own.
  std::erase_if(folders, [&](const std::string& folder) {
    const auto holds_it = [&](const Layer& layer) { return is_within(folder, layer.target); };
    return (covers_root() && is_within(folder, root)) || std::ranges::any_of(host_.layers, holds_it);
  });
  return folders;
}

jail::Launch HostBackend::plain_launch(const WorkspaceTree& tree) const {
  jail::Launch launch = Backend::plain_launch(tree);
  launch.container = options().container;
  return launch;
}

jail::Launch HostBackend::tools_jail(const WorkspaceTree& tree) const {
  const fs::path& root = options().root;
  jail::Launch tools = plain_launch(tree);
  std::vector<jail::Mount>& mounts = tools.policy.mounts;
  for (const std::string& folder : readable_folders()) mounts.push_back({Access::read, folder, folder});
  tools.program.argv = {fmt::format("{}/smith-tools", jail::kHelperPath)};

  // Editable installs, scripts and build caches name the tree by the user's path for it.
  if (covers_root() && root != kTestbed) {
    mounts.push_back({Access::write, tree.path(), root});
    add_place(tools, kTestbed, root);
  }
  for (const char* place : {kTestbed, "/tmp", kHome}) add_place(tools, place, place);
  if (!covers_root()) {
    add_place(tools, root, kTestbed);
    // The user's tree may lie in a folder that is shown, as /usr/src/app does in /usr.
    for (const jail::Mount& mount : std::exchange(mounts, {})) {
      mount.access == Access::read ? show_around(mount.source, mount.target, {root}, mounts) : mounts.push_back(mount);
    }
  }

  const std::vector<Layer>& layers = host_.layers;
  for (size_t at = 0; at < layers.size(); ++at) {
    if (why_read_only(tree.shared, at).empty()) {
      mounts.push_back({Access::write, overlay_of(layers, at, tree.folder()).view(), layers[at].target});
    } else if (const auto& read_only = layers[at].read_only) {
      mounts.insert(mounts.end(), read_only->begin(), read_only->end());
    }
  }
  if (covers_root()) {
    for (const fs::path& path : linked_paths_of(root)) cover_linked_path(path, root, tree.path(), mounts);
  }
  jail::hide_in(mounts, hidden());
  replace_maven_settings(store(), mounts);
  for (const jail::Mount& objects : object_mounts(survey(), store())) mounts.push_back(objects);
  // The stand-ins for git's filters read the files as they were at the start.
  if (!diff::filtered_files(store()).empty()) {
    mounts.push_back({Access::read, snapshot(), snapshot()});
  }
  // A read-only folder keeps its path, even below the user's tree, whose other paths are mapped to /testbed.
  for (const jail::Mount& mount : mounts) {
    if (!covers_root() && mount.access == Access::read && mount.source == mount.target) {
      add_place(tools, mount.target, mount.target);
    }
  }
  return tools;
}

}  // namespace smith::workspace
