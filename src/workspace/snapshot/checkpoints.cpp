// The host's side of a workspace's checkpoints. See workspace/diff/checkpoints/checkpoints.h.

#include "workspace/diff/checkpoints/checkpoints.h"

#include "schema/codec.h"
#include "workspace/view/jailed.h"
#include "workspace/view/workspace.h"

namespace smith::workspace {
namespace {

Result<> make_checkpoint_store(const fs::path& store, const Stamps& stamps) {
  SMITH_TRY(make_folders(store));
  std::string text;
  for (const auto& [path, stamp] : stamps)
    text += fmt::format("{1}{0}{2}{0}", '\0', path, diff::stamp_text(stamp.first, stamp.second));
  return write_file(store / diff::kCopiedStamps, text);
}

Result<> ask_about_checkpoint(const Backend& backend, const WorkspaceTree& tree, const char* verb,
                              diff::CheckpointRequest request, const Deadline& deadline) {
  const std::optional<Backend::Origin> origin = backend.origin_of(tree);
  if (!origin) return fail(Cause::system, "an image's workspace has no checkpoints");
  const fs::path store = tree.folder() / "checkpoints";
  if (std::error_code error; !fs::exists(store / diff::kCopiedStamps, error))
    SMITH_TRY(make_checkpoint_store(store, tree.stamps));

  jail::Launch launch = backend.plain_launch(tree);
  std::vector<std::string> arguments = {verb, jail::kTestbed};
  const auto show = [&](jail::Access access, const std::string& folder, const char* place) {
    if (folder.empty()) return;
    launch.policy.mounts.push_back({access, folder, place});
    arguments.emplace_back(place);
  };
  show(jail::Access::write, store, "/store");
  show(jail::Access::read, origin->tree, "/origin");
  // The upper layers are only read. But a read-only mount is itself an overlay, which would interpret their marks.
  show(jail::Access::write, origin->upper, "/upper");
  show(jail::Access::read, origin->large_tree, "/large-origin");
  show(jail::Access::write, origin->large_upper, "/large-upper");
  for (const std::string& path : origin->large_parts) request.large_parts.push_back(diff::encode_path(path));
  SMITH_TRY(run_differ(std::move(launch), std::move(arguments), to_text(schema::write(request)), deadline));
  return {};
}

}  // namespace

Result<> Workspace::keep_checkpoint(int64_t id, std::vector<int64_t> others, const Deadline& deadline) {
  return ask_about_checkpoint(backend(), tree_, "keep-checkpoint", {id, std::move(others)}, deadline);
}

Result<> Workspace::roll_back(int64_t id, const Deadline& deadline) {
  return ask_about_checkpoint(backend(), tree_, "roll-back", {id}, deadline);
}

}  // namespace smith::workspace
