#include "workspace/workspace.h"

#include "base/clip.h"
#include "base/text.h"
#include "schema/codec.h"
#include "workspace/diff/request.h"
#include "workspace/diff/version.h"
#include "workspace/host_cache.h"
#include "workspace/jailed.h"

namespace smith::workspace {
namespace {

using jail::Access;
using jail::kTestbed;

/// Shows a folder of the host, but not the user's tree where that lies in it, as /usr/src/app does in /usr.
void show_around(const fs::path& folder, const fs::path& root, std::vector<jail::Mount>& mounts) {
  if (!is_within(root, folder)) {
    mounts.push_back({Access::read, folder, folder});
  } else if (folder != root) {
    for (const diff::Entry& entry : diff::list_folder(folder).value_or(std::vector<diff::Entry>())) {
      std::error_code error;
      if (!fs::is_symlink(folder / entry.name, error)) show_around(folder / entry.name, root, mounts);
    }
  }
}

}  // namespace

Result<Workspace> Workspace::make(Project& project, const Deadline& deadline) {
  jail::SharedTree tree = SMITH_TRY(project.new_tree(deadline));
  Workspace made(project, std::move(tree));
  if (project.copies()) SMITH_TRY(made.reset(deadline));
  return made;
}

Result<> Workspace::reset(const Deadline& deadline) {
  if (project_->copies()) {
    SMITH_TRY(copy_tree(project_->base(), tree_.path(), stamps_, deadline));
  } else {
    tree_ = SMITH_TRY(project_->new_overlay(deadline));
  }
  made_ns_ = diff::now_ns();
  return {};
}

jail::Launch Workspace::launch() const {
  const Options& options = project_->options_;
  jail::Launch launch{.policy = command_policy(options.disabled_walls), .tree = &tree_, .container = options.container};
  launch.policy.mounts.push_back({Access::write, tree_.path(), kTestbed});
  return launch;
}

std::vector<std::string> Workspace::tools_environment() const {
  const Toolchains& toolchains = project_->toolchains_;
  std::map<std::string, std::string> variables = toolchains.variables;
  variables.insert({{"PATH", join(toolchains.path, ":")}, {"HOME", kHome}, {"TMPDIR", "/tmp"}, {"LANG", "C.UTF-8"}});
  // Git gives up on a system config that exists but that Landlock will not let it read.
  variables["GIT_CONFIG_NOSYSTEM"] = "1";
  // A copy cannot be mounted over the path that an editable install names, so its folders go first instead.
  if (project_->copies() && !toolchains.editable.empty()) {
    std::vector<std::string> folders;
    for (const std::string& folder : toolchains.editable) {
      folders.push_back(folder == "." ? kTestbed : diff::below(kTestbed, folder));
    }
    variables["PYTHONPATH"] = join(folders, ":");
  }
  std::vector<std::string> environment;
  for (const auto& [name, value] : variables) environment.push_back(name + "=" + value);
  return environment;
}

std::set<std::string> Workspace::host_folders() const {
  const fs::path& root = project_->root();
  std::set<std::string> folders(project_->toolchains_.folders.begin(), project_->toolchains_.folders.end());
  folders.insert(project_->options_.readable.begin(), project_->options_.readable.end());
  for (const std::string& path : project_->survey_.installed) folders.insert(root / path);
  // An overlay holds these itself.
  if (!project_->copies()) std::erase_if(folders, [&](const std::string& folder) { return is_within(folder, root); });
  for (const auto& [work_tree, git] : project_->survey_.repositories) folders.insert(git.common / "objects");
  return folders;
}

jail::Launch Workspace::tools_launch() const {
  const fs::path& root = project_->root();
  jail::Launch tools = launch();
  std::vector<jail::Mount>& mounts = tools.policy.mounts;
  mounts.push_back({Access::scratch, "", kHome});
  for (const std::string& folder : host_folders()) mounts.push_back({Access::read, folder, folder});
  tools.program = {{fmt::format("{}/smith-tools", jail::kHelperPath)}, tools_environment(), kTestbed};
  const auto add_place = [&](const std::string& shown, const std::string& inside) {
    tools.program.argv.insert(tools.program.argv.end(), {"=" + shown, inside});
  };
  for (const char* place : {kTestbed, "/tmp", kHome}) add_place(place, place);

  // Editable installs, scripts and build caches name the tree by the user's path for it.
  if (project_->copies()) {
    add_place(root, kTestbed);
    for (const jail::Mount& mount : std::exchange(mounts, {})) {
      mount.access == Access::read ? show_around(mount.source, root, mounts) : mounts.push_back(mount);
    }
    // These stay where they are, even below a place that moves.
    for (const jail::Mount& mount : mounts) {
      if (mount.access == Access::read) add_place(mount.target, mount.target);
    }
  } else if (root != kTestbed) {
    mounts.push_back({Access::write, tree_.path(), root});
    add_place(kTestbed, root);
  }
  return tools;
}

Result<jail::Jail> Workspace::serve_tools(int socket, const Deadline& deadline) const {
  jail::Launch tools = tools_launch();
  tools.fds = {{0, socket}, {1, socket}};
  return jail::Jail::start(tools, deadline);
}

Result<Ran> Workspace::run(const std::string& command, Seconds limit, const Deadline& deadline,
                           size_t max_bytes) const {
  jail::Launch tools = tools_launch();
  tools.program.argv.emplace_back("--run");
  Clip output(max_bytes);
  const Result<Exit> exit = run_jailed(
      std::move(tools), command, [&](std::string_view bytes) { output.append(bytes); }, deadline.within(limit));
  if (exit) return Ran{*exit, output.text()};
  SMITH_TRY(deadline.check());
  if (exit.error().cause != Cause::timeout) return fail(exit.error());
  return Ran{std::nullopt, output.text()};
}

Result<std::string> Workspace::compare(const char* verb, const std::vector<std::string>& excluded,
                                       const Deadline& deadline) const {
  diff::Request request{.opened_ns = project_->opened_ns_, .made_ns = made_ns_};
  for (const std::string& path : excluded) request.excluded.push_back(diff::encode_path(path));
  for (const std::string& path : project_->survey_.secrets) request.excluded.push_back(diff::encode_path(path));
  for (const auto& [path, git] : project_->survey_.repositories) request.work_trees.push_back(diff::encode_path(path));

  jail::Launch differ = launch();
  differ.policy.mounts.push_back({Access::write, project_->store_.path(), "/store"});
  differ.policy.mounts.push_back({Access::read, project_->base(), "/base"});
  std::set<fs::path> objects;
  for (const auto& [path, git] : project_->survey_.repositories) objects.insert(git.common / "objects");
  for (const fs::path& folder : objects) differ.policy.mounts.push_back({Access::read, folder, folder});
  std::vector<std::string> arguments = {verb, kTestbed, "/store", "/base"};
  if (!project_->copies()) {
    // A read-only mount is itself an overlay, in which the whiteouts would not show.
    differ.policy.mounts.push_back({Access::write, tree_.path().parent_path() / "upper", "/upper"});
    arguments.emplace_back("/upper");
  }
  return run_differ(std::move(differ), arguments, to_text(schema::write(request)), deadline);
}

Result<std::vector<std::string>> Workspace::edits_showing_through(const Deadline& deadline) const {
  std::vector<std::string> paths;
  if (project_->copies()) return paths;
  const std::string output = SMITH_TRY(compare("edits", {}, deadline).context("looking for edits to the repository"));
  for (const std::string_view line : split_lines(output)) paths.emplace_back(line);
  return paths;
}

Result<diff::Changes> Workspace::changes(const std::vector<std::string>& excluded, const Deadline& deadline) const {
  const std::string output = SMITH_TRY(compare("changes", excluded, deadline).context("making the patch"));
  const size_t end = std::min(output.find('\n'), output.size());
  diff::Changes changes = SMITH_TRY(schema::parse<diff::Changes>(output.substr(0, end)));
  changes.patch = output.substr(end + 1);
  return changes;
}

Result<> Workspace::apply(const std::string& patch, const Deadline& deadline) {
  jail::Launch differ = launch();
  differ.policy.mounts.push_back({Access::read, project_->store_.path(), "/store"});
  SMITH_TRY(run_differ(std::move(differ), {"apply", kTestbed, "/store"}, patch, deadline));
  return {};
}

}  // namespace smith::workspace
