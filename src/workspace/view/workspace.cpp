#include "workspace/view/workspace.h"

#include <algorithm>

#include "base/clip.h"
#include "base/text.h"
#include "schema/codec.h"
#include "workspace/view/jailed.h"

namespace smith::workspace {
namespace {

/// Whether nothing has been written to an overlay. False for a copy.
bool is_unwritten(const Backend::Origin& origin) {
  std::error_code error;
  return !origin.upper.empty() && fs::is_empty(origin.upper, error) &&
         (origin.large_upper.empty() || fs::is_empty(origin.large_upper, error));
}

}  // namespace

Result<Workspace> Workspace::make(Project& project, const Deadline& deadline) {
  WorkspaceTree tree = SMITH_TRY(project.backend_->make_tree(deadline));
  Workspace made(project, std::move(tree));
  SMITH_TRY(made.catch_up(0, deadline));
  return made;
}

Result<> Workspace::reset(const Deadline& deadline) {
  SMITH_TRY(backend().reset(tree_, deadline));
  return catch_up(0, deadline);
}

Result<std::string> Workspace::ask_about(const char* verb, const std::set<std::string>& paths,
                                         const Deadline& deadline) const {
  if (paths.empty()) return std::string();
  diff::Request request = project_->state_.diff_request({});
  for (const std::string& path : paths) request.paths.push_back(diff::encode_path(path));
  return backend().ask_differ(tree_, verb, to_text(schema::write(request)), deadline);
}

Result<> Workspace::catch_up(int64_t revision, const Deadline& deadline) const {
  SMITH_TRY(ask_about("copy-updates", project_->updates_.paths_since(revision), deadline));
  return {};
}

Result<> Workspace::hide_new_secrets(const Deadline& deadline) const {
  const std::set<std::string> paths = SMITH_TRY(project_->updates_.find_unmasked_secrets(deadline));
  diff::Files absent;
  for (const std::string& path : paths) absent[path] = {};
  return write_files(absent, deadline).context("hiding your new secrets");
}

Result<std::vector<std::string>> Workspace::unignored(const std::set<std::string>& paths,
                                                      const Deadline& deadline) const {
  const std::string lines = SMITH_TRY(ask_about("unignored", paths, deadline));
  std::vector<std::string> kept;
  for (const std::string_view line : split_lines(lines)) kept.push_back(diff::decode_path(line));
  return kept;
}

Result<jail::Jail> Workspace::serve_tools(int socket, const Deadline& deadline) const {
  jail::Launch tools = backend().tools_launch(tree_, JailUse::tools);
  tools.fds = {{0, socket}, {1, socket}};
  return jail::Jail::start(tools, deadline);
}

Result<Ran> Workspace::run(const std::string& command, Seconds limit, const Deadline& deadline, size_t max_bytes,
                           const std::function<void(std::string_view)>& watch) const {
  Clip output(max_bytes);
  const auto keep = [&](std::string_view bytes) {
    output.append(bytes);
    if (watch) watch(bytes);
  };
  const Result<Exit> exit = backend().run_command(tree_, JailUse::command, command, keep, deadline.within(limit));
  if (exit) return Ran{*exit, output.text()};
  SMITH_TRY(deadline.check());
  if (exit.error().cause != Cause::timeout) return fail(exit.error());
  return Ran{std::nullopt, output.text()};
}

Result<diff::Files> Workspace::read_files(const std::vector<std::string>& paths, const Deadline& deadline) const {
  diff::Files asked;
  for (const std::string& path : paths) asked[path] = {};
  const std::string answer =
      SMITH_TRY(run_differ(backend().plain_launch(tree_), {"read", jail::kTestbed}, diff::pack_files(asked), deadline));
  return diff::unpack_files(answer);
}

Result<> Workspace::write_files(const diff::Files& files, const Deadline& deadline) const {
  if (!files.empty())
    SMITH_TRY(run_differ(backend().plain_launch(tree_), {"write", jail::kTestbed}, diff::pack_files(files), deadline));
  return {};
}

Result<> Workspace::put_file(const std::string& path, std::string_view bytes, const Deadline& deadline) const {
  jail::Launch writer = backend().tools_launch(tree_, JailUse::command);
  writer.program.argv = {"/bin/sh", "-c", R"(cat > "$0")", path};
  Clip output(1000);
  const Exit exit =
      SMITH_TRY(run_jailed(std::move(writer), bytes, [&](std::string_view said) { output.append(said); }, deadline));
  if (!exit.ok())
    return fail(Cause::system, "cannot write {} in the workspace: {}", path, printable(trim(output.text())));
  return {};
}

Result<std::string> Workspace::compare(const char* verb, const std::vector<std::string>& excluded,
                                       const Deadline& deadline) const {
  return backend().compare(tree_, verb, excluded, deadline);
}

Result<diff::Changes> Workspace::changes(const std::vector<std::string>& excluded, const Deadline& deadline) const {
  const std::optional<Backend::Origin> origin = backend().origin_of(tree_);
  const bool is_as_snapshot = project_->options().setup.empty() && project_->updates_.revision() == 0;
  if (is_as_snapshot && origin && is_unwritten(*origin)) return diff::Changes();
  const std::string output = SMITH_TRY(compare("changes", excluded, deadline).context("making the patch"));
  const size_t end = std::min(output.find('\n'), output.size());
  diff::Changes changes = SMITH_TRY(schema::parse<diff::Changes>(output.substr(0, end)));
  for (const std::string& path : project_->survey().builds) std::erase(changes.excluded, diff::encode_path(path));
  changes.patch = output.substr(end + 1);
  return changes;
}

Result<> Workspace::apply(const std::string& patch, const Deadline& deadline) {
  SMITH_TRY(backend().ask_differ(tree_, "apply", patch, deadline));
  return {};
}

Result<std::pair<diff::Files, diff::Files>> Workspace::apply_and_read(const std::string& patch,
                                                                      const std::vector<std::string>& paths,
                                                                      const Deadline& deadline) {
  diff::Files asked = {{diff::kPatchEntry, {diff::Kind::file, patch}}};
  for (const std::string& path : paths) asked[path] = {};
  const std::string answer =
      SMITH_TRY(backend().ask_differ(tree_, "apply-and-read", diff::pack_files(asked), deadline));
  diff::Files found = SMITH_TRY(diff::unpack_files(answer));
  std::pair<diff::Files, diff::Files> versions;
  for (auto& [name, version] : found) {
    diff::Files& side = name.starts_with(diff::kBeforePrefix) ? versions.first : versions.second;
    side[name.substr(name.find('/') + 1)] = std::move(version);
  }
  return versions;
}

Result<> Workspace::restore(const std::string& patch, const Deadline& deadline) {
  SMITH_TRY(backend().ask_differ(tree_, "restore", patch, deadline));
  return {};
}

Result<std::vector<std::string>> Workspace::outdated_files(const std::string& patch, const Deadline& deadline) const {
  const std::string output =
      SMITH_TRY(backend().ask_differ(tree_, "outdated", patch, deadline).context("reading the run's patch"));
  const std::vector<std::string_view> lines = split_lines(output);
  return std::vector<std::string>(lines.begin(), lines.end());
}

}  // namespace smith::workspace
