#include "workspace/view/host_backend.h"

#include <algorithm>

#include "base/environment.h"
#include "sandbox/jail/remedy.h"
#include "workspace/secrets/object_links.h"
#include "workspace/snapshot/conversions.h"
#include "workspace/snapshot/snapshot.h"
#include "workspace/view/copy_backend.h"
#include "workspace/view/jailed.h"
#include "workspace/view/overlay_backend.h"
#include "workspace/view/project.h"
#include "workspace/view/tree_folders.h"

namespace smith::workspace {
namespace {

Result<std::vector<fs::path>> find_readable_secrets(const Options& options, const Secrets& secrets,
                                                    const Deadline& deadline) {
  std::vector<fs::path> found;
  for (const std::string& given : options.readable) {
    std::error_code error;
    const fs::path folder = fs::canonical(given, error);
    if (!fs::is_directory(folder, error) || is_within(folder, options.root)) continue;
    const Survey survey = SMITH_TRY(survey_tree(folder, secrets, deadline).context("--allow-read " + given));
    for (const std::string& path : survey.secrets)
      if (!is_within(folder / path, options.root)) found.push_back(folder / path);
  }
  return found;
}

Result<HostResources> find_host_resources(ProjectState& project, const Secrets& secrets, const Deadline& deadline) {
  const Options& options = project.options;
  HostResources host{find_toolchains(options.root, project.survey.manifests, options.readable)};
  host.readable_secrets = SMITH_TRY(find_readable_secrets(options, secrets, deadline));
  project.warnings.insert(project.warnings.end(), host.toolchains.warnings.begin(), host.toolchains.warnings.end());
  for (const HostCache& cache : host.toolchains.caches) {
    const fs::path mask = project.store.path() / fmt::format("mask-{}", host.layers.size());
    Layer layer = SMITH_TRY(cache_layer(cache, options.root, mask));
    host.layers.push_back(std::move(layer));
  }
  const std::vector<Layer> more = SMITH_TRY(layers_for_installs(host.toolchains, options, project.store.path()));
  host.layers.insert(host.layers.end(), more.begin(), more.end());

  const std::string_view flag = options.network_flag();
  if (!options.container.empty() || (flag.empty() && !project.survey.foreign)) return host;
  const std::string why = SMITH_TRY(why_no_namespaces(options.disabled_walls, deadline));
  host.has_namespaces = why.empty();
  if (host.has_namespaces || flag.empty()) return host;
  return fail(
      Cause::input,
      "{} needs user namespaces, without which the sandbox cannot allow a part of the network ({}).\nTo fix it: {}",
      flag, why, options.turns_namespaces_off() ? "change the sandbox config" : jail::namespaces_fix());
}

/// Overlays are tried before the snapshot is taken, since the two back ends need different snapshots.
Result<std::unique_ptr<HostBackend>> choose_host_backend(ProjectState& project, const HostResources& host,
                                                         Updates& updates, TreeScan& tree, const Deadline& deadline) {
  std::string why_copied = reason_to_copy(project);
  if (why_copied.empty()) {
    auto overlay = std::make_unique<OverlayBackend>(project, host);
    const Result<> tried = overlay->try_overlays(tree, deadline);
    if (tried) {
      SMITH_TRY(updates.note_files(tree, overlay->large_parts(), false, deadline));
      SMITH_TRY(overlay->prepare(tree, deadline));
      return std::unique_ptr<HostBackend>(std::move(overlay));
    }
    SMITH_TRY(deadline.check());
    why_copied = tried.error().message;
  }
  auto copy = std::make_unique<CopyBackend>(project, host, why_copied);
  SMITH_TRY(updates.note_files(tree, {}, true, deadline));
  SMITH_TRY(copy->prepare(tree, deadline));
  return std::unique_ptr<HostBackend>(std::move(copy));
}

}  // namespace

Result<std::unique_ptr<Backend>> open_folder_backend(ProjectState& project, Updates& updates,
                                                     const Deadline& deadline) {
  const Options& options = project.options;
  const Secrets secrets(options.hide, options.reveal, options.private_files);
  TreeScan tree(options.root);
  const std::string own_cache = cache_folder().lexically_relative(options.root);
  const auto is_hidden = [&](const std::string& folder) {
    return folder == own_cache || secrets.hides(options.root, folder, true);
  };
  SMITH_TRY(tree.read_ahead(is_hidden, deadline));
  // The last run's snapshot is read in the background, while the tree and its history are searched for secrets.
  auto cached = std::make_shared<CachedSnapshot>(options.root, project.store.path(), deadline);
  project.survey = SMITH_TRY(survey_tree(tree, secrets, deadline));
  updates.note_repositories();
  project.warnings = SMITH_TRY(filter_objects(project.survey, secrets, options, project.store.path(), deadline));
  HostResources host = SMITH_TRY(find_host_resources(project, secrets, deadline));
  host.cached_snapshot = std::move(cached);
  SMITH_TRY(project.save_git_state());
  SMITH_TRY(add_conversion_settings(project.survey, deadline));
  SMITH_TRY(make_folders(project.store.path() / diff::kSnapshot));

  std::unique_ptr<HostBackend> backend = SMITH_TRY(choose_host_backend(project, host, updates, tree, deadline));
  if (!options.setup.empty()) SMITH_TRY(backend->run_setup(deadline));
  return std::unique_ptr<Backend>(std::move(backend));
}

Result<> HostBackend::write_snapshot(TreeScan& tree, const LargeParts& large, bool is_for_copies,
                                     const Deadline& deadline) {
  const Secrets secrets(options().hide, options().reveal, options().private_files);
  CachedSnapshot& cached = *host_.cached_snapshot;
  const std::unique_ptr<TreeScan> copy = cached.take_scan();
  const SnapshotFindings found =
      SMITH_TRY(take_snapshot(tree, *copy, {survey(), large, secrets, cached.versions(), is_for_copies}, deadline));
  cached.note_taken(found);
  std::vector<std::string>& hidden_files = project().survey.secrets;
  hidden_files.insert(hidden_files.end(), found.secrets.begin(), found.secrets.end());
  std::ranges::sort(hidden_files);

  if (!may_convert(survey(), snapshot(), found.attribute_files)) return {};
  Result<std::string> guarded =
      project().ask_differ("guard-converted", object_mounts(survey(), store()), project().diff_request({}), deadline);
  SMITH_TRY(std::move(guarded).context("looking for files that git converts"));
  return {};
}

Result<jail::SharedTree> HostBackend::mount_with_layers(jail::TreeFolder folder, std::vector<jail::Overlay> overlays,
                                                        const Deadline& deadline) const {
  if (may_mount_layers()) {
    for (size_t at = 0; at < host_.layers.size(); ++at) overlays.push_back(overlay_of(host_.layers, at, folder.path));
  }
  return jail::SharedTree::make(std::move(folder), std::move(overlays), deadline);
}

void HostBackend::warn_of_read_only_caches(const jail::SharedTree& tree) {
  if (std::exchange(has_warned_, true)) return;
  for (size_t at = 0; at < host_.layers.size(); ++at) {
    if (const std::string why = why_read_only(tree, at); !why.empty() && !host_.layers[at].is_for_installs) {
      project().warnings.push_back(fmt::format("the cache at {} is read-only: {}", host_.layers[at].target, why));
    }
  }
}

std::string HostBackend::why_read_only(const jail::SharedTree& tree, size_t index) const {
  if (!may_mount_layers()) return why_copied();
  const auto refusal = tree.refused().find(overlay_of(host_.layers, index, tree.path().parent_path()).folder);
  return refusal == tree.refused().end() ? "" : refusal->second;
}

jail::Hidden HostBackend::hidden() const {
  std::vector<fs::path> paths = {config_folder(), cache_folder(), state_folder(), scratch_folder()};
  paths.insert(paths.end(), host_.toolchains.secrets.begin(), host_.toolchains.secrets.end());
  paths.insert(paths.end(), host_.readable_secrets.begin(), host_.readable_secrets.end());
  // The objects of a linked worktree, or of a tree that is a part of a repository, lie outside it.
  const auto hide_repository = [&](const GitFolder& git) {
    paths.insert(paths.end(), {git.own, git.common});
    paths.insert(paths.end(), git.alternates.begin(), git.alternates.end());
  };
  for (const auto& [work_tree, git] : survey().repositories) hide_repository(git);
  if (const std::optional<fs::path> top = enclosing_work_tree(root().parent_path())) {
    paths.push_back(*top / ".git");
    if (const std::optional<GitFolder> git = find_git_folder(*top, *top)) hide_repository(with_alternates(*git));
  }

  jail::Hidden hidden{.tree = root(), .workspace_fits_tree = fits_root()};
  for (const std::string& path : survey().secrets) hidden.paths.push_back(root() / path);
  for (const std::string& path : survey().git_entries) hidden.paths.push_back(root() / path);
  std::error_code error;
  // Private files inside the tree are already among the survey's secrets, unless the user has revealed them.
  for (const std::string& file : options().private_files) {
    if (!is_within(fs::canonical(file, error), root())) paths.emplace_back(file);
  }
  // The target of a hidden link is hidden too, wherever it is. A file in /usr is not, since commands may need it.
  for (const std::string& path : survey().secrets) {
    const fs::path real = fs::canonical(root() / path, error);
    if (!is_within(real, root()) && !is_within(real, "/usr") && fs::is_regular_file(real, error)) paths.push_back(real);
  }
  for (const fs::path& path : paths) {
    if (const fs::path real = fs::canonical(path, error); !error) hidden.paths.push_back(real);
  }
  return hidden;
}

}  // namespace smith::workspace
