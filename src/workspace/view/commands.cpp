// The jail in which a workspace's commands and tools run.

#include "base/clip.h"
#include "base/text.h"
#include "workspace/diff/converted.h"
#include "workspace/secrets/object_links.h"
#include "workspace/toolchains/toolchain_rows.h"
#include "workspace/view/image.h"
#include "workspace/view/jailed.h"
#include "workspace/view/linked_paths.h"
#include "workspace/view/network.h"
#include "workspace/view/workspace.h"

namespace smith::workspace {
namespace {

using jail::Access;
using jail::kTestbed;

/// Tells `smith-tools` where a path that the model knows lies in the jail. The first is where commands start.
void add_place(jail::Launch& tools, const std::string& shown, const std::string& inside) {
  tools.program.argv.insert(tools.program.argv.end(), {"=" + shown, inside});
}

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

std::map<std::string, std::string> Workspace::host_variables(Use use) const {
  const Toolchains& toolchains = project_->toolchains_;
  std::map<std::string, std::string> variables = toolchains.variables;
  for (size_t at = 0; at < project_->layers_.size(); ++at) {
    if (project_->why_read_only(tree_, at).empty()) continue;
    std::erase_if(variables, [&](const auto& variable) {
      return variable.second == project_->layers_[at].target && names_written_cache(variable.first);
    });
  }
  if (use != Use::setup) variables.insert(toolchains.offline.begin(), toolchains.offline.end());
  variables.insert({{"PATH", join(toolchains.path, ":")}, {"HOME", kHome}, {"TMPDIR", "/tmp"}, {"LANG", "C.UTF-8"}});
  // Toolchains were looked for before the set-up made these.
  if (!project_->options_.setup.empty()) {
    if (!variables.contains("VIRTUAL_ENV")) variables["PATH"].insert(0, fmt::format("{}/.venv/bin:", kTestbed));
    variables["PATH"] += fmt::format(":{}/node_modules/.bin:{}/.local/bin", kTestbed, kHome);
  }
  // Git gives up on a system config that exists but that Landlock will not let it read.
  variables["GIT_CONFIG_NOSYSTEM"] = "1";
  // Where the workspace is not at the path that an editable install names, its folders go first instead.
  if (!project_->covers_root() && !toolchains.editable.empty()) {
    std::vector<std::string> folders;
    for (const std::string& folder : toolchains.editable) {
      folders.push_back(folder == "." ? kTestbed : diff::below(kTestbed, folder));
    }
    variables["PYTHONPATH"] = join(folders, ":");
  }
  return variables;
}

std::set<std::string> Workspace::host_folders() const {
  const fs::path& root = project_->root();
  std::set<std::string> folders(project_->toolchains_.folders.begin(), project_->toolchains_.folders.end());
  folders.insert(project_->options_.readable.begin(), project_->options_.readable.end());
  for (const std::string& path : project_->survey_.installed) folders.insert(root / path);
  // The workspace and the caches hold these themselves.
  std::erase_if(folders, [&](const std::string& folder) {
    const auto holds_it = [&](const Layer& layer) { return is_within(folder, layer.target); };
    return (project_->covers_root() && is_within(folder, root)) || std::ranges::any_of(project_->layers_, holds_it);
  });
  return folders;
}

jail::Launch Workspace::host_launch() const {
  const fs::path& root = project_->root();
  jail::Launch tools = launch();
  std::vector<jail::Mount>& mounts = tools.policy.mounts;
  for (const std::string& folder : host_folders()) mounts.push_back({Access::read, folder, folder});
  tools.program.argv = {fmt::format("{}/smith-tools", jail::kHelperPath)};

  // Editable installs, scripts and build caches name the tree by the user's path for it.
  if (project_->covers_root() && root != kTestbed) {
    mounts.push_back({Access::write, tree_.path(), root});
    add_place(tools, kTestbed, root);
  }
  for (const char* place : {kTestbed, "/tmp", kHome}) add_place(tools, place, place);
  if (!project_->covers_root()) {
    add_place(tools, root, kTestbed);
    // The user's tree may lie in a folder that is shown, as /usr/src/app does in /usr.
    for (const jail::Mount& mount : std::exchange(mounts, {})) {
      mount.access == Access::read ? show_around(mount.source, mount.target, {root}, mounts) : mounts.push_back(mount);
    }
  }

  const std::vector<Layer>& layers = project_->layers_;
  if (std::ranges::count(layers, kHome, &Layer::target) == 0) mounts.push_back({Access::scratch, "", kHome});
  for (size_t at = 0; at < layers.size(); ++at) {
    if (project_->why_read_only(tree_, at).empty()) {
      mounts.push_back({Access::write, overlay_of(layers, at, folder()).view(), layers[at].target});
    } else if (const auto& read_only = layers[at].read_only) {
      mounts.insert(mounts.end(), read_only->begin(), read_only->end());
    }
  }
  if (project_->covers_root()) {
    for (const fs::path& path : linked_paths_of(root)) cover_linked_path(path, root, tree_.path(), mounts);
  }
  jail::hide_in(mounts, project_->hidden());
  replace_maven_settings(project_->store_.path(), mounts);
  for (const jail::Mount& objects : object_mounts(project_->survey_, project_->store_.path()))
    mounts.push_back(objects);
  // The stand-ins for git's filters read the files as they were at the start.
  if (!diff::filtered_files(project_->store_.path()).empty()) {
    mounts.push_back({Access::read, project_->snapshot(), project_->snapshot()});
  }
  // These stay where they are, even below a place that moves.
  for (const jail::Mount& mount : mounts) {
    if (!project_->covers_root() && mount.access == Access::read && mount.source == mount.target) {
      add_place(tools, mount.target, mount.target);
    }
  }
  return tools;
}

jail::Launch Workspace::image_launch() const {
  jail::Launch tools = launch();
  tools.policy.root = project_->copies() ? "/" : overlay_of(project_->layers_, 0, folder()).view();
  tools.policy.mounts = project_->host_programs_.mounts();
  tools.policy.mounts.push_back({Access::write, tree_.path(), kTestbed});
  tools.program.argv = project_->host_programs_.command("smith-tools");
  add_place(tools, kTestbed, kTestbed);
  return tools;
}

jail::Launch Workspace::tools_launch(Use use) const {
  const Options& options = project_->options_;
  jail::Launch tools = options.image ? image_launch() : host_launch();
  std::map<std::string, std::string> variables = options.image ? variables_of(*options.image) : host_variables(use);
  if (use == Use::setup) {
    grant_network(tools.policy, variables);
  } else {
    tools.policy.ports = options.ports;
  }
  // Under Docker the container's root is the host's, and git trusts another user's tree only if sudo names that user.
  if (options.image && options.container == "docker") variables["SUDO_UID"] = std::to_string(::getuid());
  for (const auto& [name, value] : options.variables) variables[name] = value;
  if (options.image && use == Use::tools) variables["PATH"].insert(0, fmt::format("{}:", HostPrograms::kPath));
  for (const auto& [name, value] : variables) tools.program.environment.push_back(name + "=" + value);
  tools.program.folder = kTestbed;
  return tools;
}

Result<jail::Jail> Workspace::serve_tools(int socket, const Deadline& deadline) const {
  jail::Launch tools = tools_launch(Use::tools);
  tools.fds = {{0, socket}, {1, socket}};
  return jail::Jail::start(tools, deadline);
}

Result<Exit> Workspace::stream(Use use, const std::string& command, const std::function<void(std::string_view)>& sink,
                               const Deadline& deadline) const {
  jail::Launch tools = tools_launch(use);
  tools.program.argv.emplace_back("--run");
  return run_jailed(std::move(tools), command, sink, deadline);
}

Result<Ran> Workspace::run(const std::string& command, Seconds limit, const Deadline& deadline, size_t max_bytes,
                           const std::function<void(std::string_view)>& watch) const {
  Clip output(max_bytes);
  const auto keep = [&](std::string_view bytes) {
    output.append(bytes);
    if (watch) watch(bytes);
  };
  const Result<Exit> exit = stream(Use::command, command, keep, deadline.within(limit));
  if (exit) return Ran{*exit, output.text()};
  SMITH_TRY(deadline.check());
  if (exit.error().cause != Cause::timeout) return fail(exit.error());
  return Ran{std::nullopt, output.text()};
}

Result<diff::Files> Workspace::read_files(const std::vector<std::string>& paths, const Deadline& deadline) const {
  diff::Files asked;
  for (const std::string& path : paths) asked[path] = {};
  const std::string answer = SMITH_TRY(run_differ(launch(), {"read", kTestbed}, diff::pack_files(asked), deadline));
  return diff::unpack_files(answer);
}

Result<> Workspace::write_files(const diff::Files& files, const Deadline& deadline) const {
  if (!files.empty()) SMITH_TRY(run_differ(launch(), {"write", kTestbed}, diff::pack_files(files), deadline));
  return {};
}

Result<> Workspace::put_file(const std::string& path, std::string_view bytes, const Deadline& deadline) const {
  jail::Launch writer = tools_launch(Use::command);
  writer.program.argv = {"/bin/sh", "-c", R"(cat > "$0")", path};
  Clip output(1000);
  const Exit exit =
      SMITH_TRY(run_jailed(std::move(writer), bytes, [&](std::string_view said) { output.append(said); }, deadline));
  if (!exit.ok())
    return fail(Cause::system, "cannot write {} in the workspace: {}", path, printable(trim(output.text())));
  return {};
}

}  // namespace smith::workspace
