#include "workspace/view/workspace.h"

#include <algorithm>

#include "base/text.h"
#include "schema/codec.h"
#include "workspace/diff/request.h"
#include "workspace/diff/version.h"
#include "workspace/view/jailed.h"
#include "workspace/view/linked_paths.h"
#include "workspace/view/relocate.h"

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

Result<std::string> Workspace::ask_differ(const char* verb, std::string_view input, const Deadline& deadline) const {
  jail::Launch differ = launch();
  std::vector<jail::Mount>& mounts = differ.policy.mounts;
  mounts.push_back({jail::Access::write, project_->store_.path(), "/store"});
  const bool is_stacked = project_->is_set_up_ && !project_->copies();
  const std::string base = is_stacked ? project_->set_up_base(folder()).view() : project_->base().string();
  mounts.push_back({jail::Access::read, base, "/base"});
  std::set<fs::path> objects;
  for (const auto& [path, git] : project_->survey_.repositories) objects.insert(git.common / "objects");
  if (const auto& outer = project_->outer_repository_) objects.insert(outer->common / "objects");
  for (const fs::path& folder : objects) mounts.push_back({jail::Access::read, folder, folder});
  std::vector<std::string> arguments = {verb, jail::kTestbed, "/store", "/base"};
  // A read-only mount is itself an overlay, in which the whiteouts would not show.
  const auto add_upper = [&](const jail::Overlay& overlay, const char* name) {
    mounts.push_back({jail::Access::write, overlay.upper(), name});
    arguments.emplace_back(name);
  };
  if (!project_->copies()) add_upper({folder()}, "/upper");
  if (!project_->large_.empty()) add_upper(project_->large_parts_overlay(folder()), "/large");
  return run_differ(std::move(differ), arguments, input, deadline);
}

Result<std::string> Workspace::compare(const char* verb, const std::vector<std::string>& excluded,
                                       const Deadline& deadline) const {
  diff::Request request = project_->request(excluded);
  request.made_ns = made_ns_;
  return ask_differ(verb, to_text(schema::write(request)), deadline);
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
  SMITH_TRY(ask_differ("apply", patch, deadline));
  return {};
}

Result<> Workspace::restore(const std::string& patch, const Deadline& deadline) {
  SMITH_TRY(ask_differ("restore", patch, deadline));
  return {};
}

Result<std::vector<std::string>> Workspace::outdated_files(const std::string& patch, const Deadline& deadline) const {
  const std::string output = SMITH_TRY(ask_differ("outdated", patch, deadline).context("reading the run's patch"));
  const std::vector<std::string_view> lines = split_lines(output);
  return std::vector<std::string>(lines.begin(), lines.end());
}

}  // namespace smith::workspace
