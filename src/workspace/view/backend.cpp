#include "workspace/view/backend.h"

#include "schema/codec.h"
#include "workspace/network/network.h"
#include "workspace/view/jailed.h"

namespace smith::workspace {

Result<WorkspaceTree> Backend::make_tree(const Deadline& deadline) {
  jail::SharedTree shared = SMITH_TRY(mount_tree(deadline));
  WorkspaceTree tree{std::move(shared)};
  SMITH_TRY(fill_tree(tree, deadline));
  return tree;
}

Result<> Backend::reset(WorkspaceTree& tree, const Deadline& deadline) {
  jail::SharedTree fresh = SMITH_TRY(mount_tree(deadline));
  // The old tree is destroyed, not assigned to, so that its container ends before its folder is removed.
  ignore(std::exchange(tree.shared, std::move(fresh)));
  return fill_tree(tree, deadline);
}

jail::Launch Backend::plain_launch(const WorkspaceTree& tree) const {
  jail::Launch launch{.policy = command_policy(options().disabled_walls), .tree = &tree.shared};
  launch.policy.mounts.push_back({jail::Access::write, tree.path(), jail::kTestbed});
  return launch;
}

jail::Launch Backend::tools_launch(const WorkspaceTree& tree, JailUse use) const {
  jail::Launch tools = tools_jail(tree);
  Variables variables = default_variables(tree, use);
  if (use == JailUse::setup || options().network) {
    grant_network(tools.policy, variables);
  } else if (use != JailUse::install) {
    tools.policy.ports = options().ports;
  }
  for (const auto& [name, value] : options().variables) variables[name] = value;
  if (use == JailUse::tools) variables["PATH"].insert(0, tools_path_prefix());
  for (const auto& [name, value] : variables) tools.program.environment.push_back(name + "=" + value);
  tools.program.folder = jail::kTestbed;
  return tools;
}

Result<Exit> Backend::run_command(const WorkspaceTree& tree, JailUse use, const std::string& command,
                                  const std::function<void(std::string_view)>& sink, const Deadline& deadline) const {
  jail::Launch tools = tools_launch(tree, use);
  tools.program.argv.emplace_back("--run");
  return run_jailed(std::move(tools), command, sink, deadline);
}

Result<std::string> Backend::ask_differ(const WorkspaceTree& tree, const char* verb, std::string_view input,
                                        const Deadline& deadline) const {
  const DiffSources sources = diff_sources(tree);
  jail::Launch differ = plain_launch(tree);
  std::vector<jail::Mount>& mounts = differ.policy.mounts;
  mounts.push_back({jail::Access::write, store(), "/store"});
  mounts.push_back({jail::Access::read, sources.base, "/base"});
  std::set<fs::path> objects;
  const auto add_objects = [&](const GitFolder& git) {
    for (const fs::path& folder : git.object_folders()) objects.insert(folder);
  };
  for (const auto& [path, git] : survey().repositories) add_objects(git);
  if (project_.outer_repository) add_objects(*project_.outer_repository);
  for (const fs::path& folder : objects) mounts.push_back({jail::Access::read, folder, folder});
  std::vector<std::string> arguments = {verb, jail::kTestbed, "/store", "/base"};
  // These are mounted writable because a read-only mount is itself an overlay, which would hide their whiteouts.
  for (size_t at = 0; at < sources.uppers.size(); ++at) {
    arguments.emplace_back(at == 0 ? "/upper" : "/large");
    mounts.push_back({jail::Access::write, sources.uppers[at], arguments.back()});
  }
  return run_differ(std::move(differ), arguments, input, deadline);
}

Result<std::string> Backend::compare(const WorkspaceTree& tree, const char* verb,
                                     const std::vector<std::string>& excluded, const Deadline& deadline) const {
  diff::Request request = project_.diff_request(excluded);
  request.made_ns = tree.made_ns;
  return ask_differ(tree, verb, to_text(schema::write(request)), deadline);
}

std::string reason_to_copy(const ProjectState& project) {
  if (project.options.turns_namespaces_off()) return "namespaces are disabled";
  if (!project.options.container.empty()) return "a container cannot show an overlay";
  if (const auto& foreign = project.survey.foreign)
    return fmt::format("./{} has another owner or group, which an overlay cannot write", *foreign);
  return {};
}

void add_place(jail::Launch& tools, const std::string& shown, const std::string& inside) {
  tools.program.argv.insert(tools.program.argv.end(), {"=" + shown, inside});
}

}  // namespace smith::workspace
