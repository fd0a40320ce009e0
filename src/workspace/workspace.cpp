#include "workspace/workspace.h"

#include <algorithm>

#include "base/text.h"
#include "schema/codec.h"
#include "workspace/diff/request.h"
#include "workspace/diff/version.h"
#include "workspace/jailed.h"
#include "workspace/linked_paths.h"
#include "workspace/relocate.h"

namespace smith::workspace {

Result<Workspace> Workspace::make(Project& project, const Deadline& deadline) {
  jail::SharedTree tree = SMITH_TRY(project.new_tree(deadline));
  Workspace made(project, std::move(tree));
  SMITH_TRY(made.fill_copy(deadline));
  return made;
}

Result<> Workspace::reset(const Deadline& deadline) {
  if (!project_->copies() || !project_->layers_.empty() || project_->options_.image) {
    jail::SharedTree fresh = SMITH_TRY(project_->new_tree(deadline));
    const jail::SharedTree old = std::exchange(tree_, std::move(fresh));
    // A copy is quicker to mend than to make, but an image's container takes its own along.
    if (project_->copies() && !project_->options_.image) SMITH_TRY(move_folder(old.path(), tree_.path()));
  }
  return fill_copy(deadline);
}

Result<> Workspace::fill_copy(const Deadline& deadline) {
  if (!project_->copies()) return {};
  SMITH_TRY(copy_tree(project_->base(), tree_.path(), stamps_, deadline));
  if (!project_->covers_root()) {
    const bool has_testbed = project_->has_namespaces_ || !project_->options_.container.empty();
    const std::string place = has_testbed ? jail::kTestbed : tree_.path().string();
    const std::set<fs::path> linked = linked_paths_of(project_->root());
    std::vector<std::string> names(linked.begin(), linked.end());
    names.push_back(project_->root());
    // One may end with another, as /var/home/me does with /home/me.
    std::ranges::sort(names, std::greater{}, &std::string::size);
    for (const std::string& name : names)
      SMITH_TRY(relocate_builds(tree_.path(), project_->survey_, name, place, deadline));
  }
  made_ns_ = diff::now_ns();
  return {};
}

jail::Launch Workspace::launch() const {
  const Options& options = project_->options_;
  jail::Launch launch{.policy = command_policy(options.disabled_walls), .tree = &tree_};
  if (!options.image) launch.container = options.container;
  launch.policy.mounts.push_back({jail::Access::write, tree_.path(), jail::kTestbed});
  return launch;
}

Result<std::string> Workspace::compare(const char* verb, const std::vector<std::string>& excluded,
                                       const Deadline& deadline) const {
  diff::Request request{.opened_ns = project_->opened_ns_, .made_ns = made_ns_};
  // Benchmarks' images make every file executable, so that a checkout alone would change its mode.
  request.ignores_modes = project_->options_.image.has_value();
  for (const std::string& path : excluded) request.excluded.push_back(diff::encode_path(path));
  for (const std::string& path : project_->survey_.secrets) request.excluded.push_back(diff::encode_path(path));
  for (const std::string& path : project_->survey_.builds) request.excluded.push_back(diff::encode_path(path));
  for (const auto& [path, git] : project_->survey_.repositories) request.work_trees.push_back(diff::encode_path(path));

  jail::Launch differ = launch();
  differ.policy.mounts.push_back({jail::Access::write, project_->store_.path(), "/store"});
  const bool is_of_users_tree = std::string_view(verb) == "edits" || std::string_view(verb) == "base";
  const bool is_stacked = project_->is_set_up_ && !project_->copies() && !is_of_users_tree;
  const std::string base = is_stacked ? project_->set_up_base(folder()).view() : project_->base().string();
  differ.policy.mounts.push_back({jail::Access::read, base, "/base"});
  std::set<fs::path> objects;
  for (const auto& [path, git] : project_->survey_.repositories) objects.insert(git.common / "objects");
  for (const fs::path& folder : objects) differ.policy.mounts.push_back({jail::Access::read, folder, folder});
  std::vector<std::string> arguments = {verb, jail::kTestbed, "/store", "/base"};
  if (!project_->copies()) {
    // A read-only mount is itself an overlay, in which the whiteouts would not show.
    differ.policy.mounts.push_back({jail::Access::write, folder() / "upper", "/upper"});
    arguments.emplace_back("/upper");
  }
  return run_differ(std::move(differ), arguments, to_text(schema::write(request)), deadline);
}

Result<std::vector<std::string>> Workspace::edits_showing_through(const Deadline& deadline) const {
  std::vector<std::string> paths;
  if (project_->copies() || project_->options_.image) return paths;
  const std::string output = SMITH_TRY(compare("edits", {}, deadline).context("looking for edits to the repository"));
  for (const std::string_view line : split_lines(output)) paths.emplace_back(line);
  return paths;
}

Result<diff::Changes> Workspace::changes(const std::vector<std::string>& excluded, const Deadline& deadline) const {
  const std::string output = SMITH_TRY(compare("changes", excluded, deadline).context("making the patch"));
  const size_t end = std::min(output.find('\n'), output.size());
  diff::Changes changes = SMITH_TRY(schema::parse<diff::Changes>(output.substr(0, end)));
  for (const std::string& path : project_->survey_.builds) std::erase(changes.excluded, diff::encode_path(path));
  changes.patch = output.substr(end + 1);
  return changes;
}

Result<> Workspace::apply(const std::string& patch, const Deadline& deadline) {
  jail::Launch differ = launch();
  differ.policy.mounts.push_back({jail::Access::read, project_->store_.path(), "/store"});
  SMITH_TRY(run_differ(std::move(differ), {"apply", jail::kTestbed, "/store"}, patch, deadline));
  return {};
}

}  // namespace smith::workspace
