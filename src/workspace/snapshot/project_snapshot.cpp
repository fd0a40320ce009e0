// How a project freezes the user's tree, so that every workspace sees it as it was at the start.

#include <algorithm>

#include "schema/codec.h"
#include "workspace/diff/changes.h"
#include "workspace/secrets/object_links.h"
#include "workspace/snapshot/conversions.h"
#include "workspace/snapshot/snapshot.h"
#include "workspace/view/jailed.h"
#include "workspace/view/project.h"

namespace smith::workspace {

Result<> Project::freeze_tree(const Deadline& deadline) {
  SMITH_TRY(add_conversion_settings(survey_, deadline));
  SMITH_TRY(make_folders(snapshot()));
  if (const Result<> planned = copies() ? Result<>() : plan_overlays(deadline); !planned) {
    SMITH_TRY(deadline.check());
    why_copied_ = planned.error().message;
    large_ = {};
  }
  const Secrets secrets(options_.hide, options_.reveal, options_.private_files);
  const auto is_secret = [&](const fs::path& top, const std::string& path, bool is_folder) {
    return secrets.hides(top, path, is_folder);
  };
  const SnapshotFindings found =
      SMITH_TRY(take_snapshot(root(), snapshot(), {survey_, large_, is_secret, copies()}, deadline));
  survey_.secrets.insert(survey_.secrets.end(), found.secrets.begin(), found.secrets.end());
  std::ranges::sort(survey_.secrets);

  if (!may_convert(survey_, snapshot(), found.attribute_files)) return {};
  SMITH_TRY(ask_differ("guard-converted", object_mounts(survey_, store_.path()), request({}), deadline)
                .context("looking for files that git converts"));
  return {};
}

Result<> Project::plan_overlays(const Deadline& deadline) {
  // A trial comes first, since a snapshot for copies is not the same as one for overlays.
  lowers_ = {snapshot()};
  SMITH_TRY(hold_tree(deadline));

  const auto find_ignored = [&](const std::vector<std::string>& folders) -> Result<diff::IgnoredFolders> {
    diff::Request question = request({});
    for (const std::string& folder : folders) question.folders.push_back(diff::encode_path(folder));
    const std::string answer =
        SMITH_TRY(ask_differ("ignored-folders", {{jail::Access::read, root(), "/base"}}, question, deadline));
    return schema::parse<diff::IgnoredFolders>(answer);
  };
  large_ = SMITH_TRY(find_large_parts(root(), survey_, options_.setup + "\n" + options_.check, find_ignored, deadline));
  if (large_.empty()) return {};

  const fs::path mask = store_.path() / "large-mask";
  const fs::path places = store_.path() / "large-places";
  SMITH_TRY(write_large_part_layers(root(), survey_, large_, mask, places));
  lowers_.push_back(places);
  large_lowers_ = {snapshot(), mask, root()};
  SMITH_TRY(hold_tree(deadline));
  return {};
}

jail::Overlay Project::large_parts_overlay(const fs::path& folder) const {
  jail::Overlay overlay{folder / "large", large_lowers_};
  const fs::path tree = jail::Overlay{folder}.view();
  for (const std::vector<std::string>* paths : {&large_.folders, &large_.files}) {
    for (const std::string& path : *paths) overlay.binds.push_back({fs::path(overlay.view()) / path, tree / path});
  }
  return overlay;
}

diff::Request Project::request(const std::vector<std::string>& excluded) const {
  diff::Request request;
  // Benchmarks' images make every file executable, so that a checkout alone would change its mode.
  request.ignores_modes = options_.image.has_value();
  for (const std::vector<std::string>* paths : {&excluded, &survey_.secrets, &survey_.builds}) {
    for (const std::string& path : *paths) request.excluded.push_back(diff::encode_path(path));
  }
  if (outer_repository_) request.work_trees.emplace_back();
  for (const auto& [path, git] : survey_.repositories) request.work_trees.push_back(diff::encode_path(path));
  return request;
}

Result<std::string> Project::ask_differ(const char* verb, const std::vector<jail::Mount>& mounts,
                                        const diff::Request& question, const Deadline& deadline) const {
  jail::Launch differ{.policy = command_policy(options_.disabled_walls), .container = options_.container};
  differ.policy.mounts.push_back({jail::Access::write, store_.path(), "/store"});
  differ.policy.mounts.insert(differ.policy.mounts.end(), mounts.begin(), mounts.end());
  return run_differ(std::move(differ), {verb, "/base", "/store", "/base"}, to_text(schema::write(question)), deadline);
}

}  // namespace smith::workspace
