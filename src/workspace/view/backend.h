#pragma once

#include <memory>
#include <optional>

#include "sandbox/jail/hiding.h"
#include "workspace/snapshot/copy.h"
#include "workspace/updates/updates.h"
#include "workspace/view/project_state.h"

namespace smith::workspace {

/// The files of one workspace.
struct WorkspaceTree {
  jail::SharedTree shared;
  Stamps stamps;        ///< For a copy: what was copied.
  int64_t made_ns = 0;  ///< For a copy: when the copying ended.

  [[nodiscard]] const fs::path& path() const { return shared.path(); }
  /// The folder that holds the tree, and the overlays that go with it.
  [[nodiscard]] fs::path folder() const { return shared.path().parent_path(); }
};

/// What a jail is started for.
enum class JailUse { tools, command, setup, install };

using Variables = std::map<std::string, std::string>;

/// One way to make a project's workspaces, and to run programs in them. There are four:
///
///     OverlayBackend     an overlay on a snapshot of the user's tree
///     CopyBackend        a copy of that snapshot, where an overlay cannot be mounted
///     ImageBackend       an overlay on an unpacked image
///     ContainerBackend   a copy of an image's /testbed, in a container of Docker or Podman
class Backend {
 public:
  explicit Backend(ProjectState& project) : project_(project) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// See `Project` for these two.
  [[nodiscard]] virtual std::string why_copied() const { return {}; }
  [[nodiscard]] virtual jail::Hidden hidden() const { return {}; }
  /// See `Workspace`.
  [[nodiscard]] virtual std::string why_no_proxy(const WorkspaceTree& /*tree*/) const { return "this is an image"; }

  Result<WorkspaceTree> make_tree(const Deadline& deadline);
  /// Undoes every change to `tree`. By default it is replaced with a new one.
  virtual Result<> reset(WorkspaceTree& tree, const Deadline& deadline);

  /// A jail with the host's system folders, and `tree` at /testbed.
  [[nodiscard]] virtual jail::Launch plain_launch(const WorkspaceTree& tree) const;
  /// A jail that runs `smith-tools` with the project's toolchains and variables.
  [[nodiscard]] jail::Launch tools_launch(const WorkspaceTree& tree, JailUse use) const;
  /// Runs a shell command in such a jail.
  Result<Exit> run_command(const WorkspaceTree& tree, JailUse use, const std::string& command,
                           const std::function<void(std::string_view)>& sink, const Deadline& deadline) const;

  /// Runs `smith-diff VERB` with all of `diff::Folders`.
  Result<std::string> ask_differ(const WorkspaceTree& tree, const char* verb, std::string_view input,
                                 const Deadline& deadline) const;
  /// The same for a verb that reads a `diff::Request`.
  Result<std::string> compare(const WorkspaceTree& tree, const char* verb, const std::vector<std::string>& excluded,
                              const Deadline& deadline) const;

  /// What a checkpoint of a tree is relative to. See `diff::CheckpointFolders`.
  struct Origin {
    std::string tree;
    std::string upper;
    std::string large_tree;
    std::string large_upper;
    std::vector<std::string> large_parts;
  };
  /// Nothing if its workspaces have no checkpoints.
  [[nodiscard]] virtual std::optional<Origin> origin_of(const WorkspaceTree& /*tree*/) const { return std::nullopt; }

 protected:
  /// What `smith-diff` reads to find the changes to a tree.
  struct DiffSources {
    std::string base;                 ///< The tree as it was at first.
    std::vector<std::string> uppers;  ///< The upper layers of its overlays: the tree's, then the large parts'.
  };

  /// Makes a workspace's folder, and mounts its overlays or starts its container.
  virtual Result<jail::SharedTree> mount_tree(const Deadline& deadline) = 0;
  /// Copies the project's files into `tree`, unless an overlay shows them.
  virtual Result<> fill_tree(WorkspaceTree& /*tree*/, const Deadline& /*deadline*/) { return {}; }
  [[nodiscard]] virtual DiffSources diff_sources(const WorkspaceTree& tree) const = 0;
  /// The mounts and the command line of `tools_launch`.
  [[nodiscard]] virtual jail::Launch tools_jail(const WorkspaceTree& tree) const = 0;
  /// The variables of that jail, before `Options::variables` override them.
  [[nodiscard]] virtual Variables default_variables(const WorkspaceTree& tree, JailUse use) const = 0;
  /// What goes in front of PATH for the tools, but not for commands.
  [[nodiscard]] virtual std::string tools_path_prefix() const { return {}; }

  [[nodiscard]] ProjectState& project() const { return project_; }
  [[nodiscard]] const Options& options() const { return project_.options; }
  [[nodiscard]] const Survey& survey() const { return project_.survey; }
  [[nodiscard]] const fs::path& root() const { return project_.options.root; }
  [[nodiscard]] const fs::path& store() const { return project_.store.path(); }

 private:
  ProjectState& project_;
};

/// These read the user's folder or the image into `project`, and choose its back end.
Result<std::unique_ptr<Backend>> open_folder_backend(ProjectState& project, Updates& updates, const Deadline& deadline);
Result<std::unique_ptr<Backend>> open_image_backend(ProjectState& project, Image& image, const Deadline& deadline);

/// Why `project` cannot have overlays, as far as is known without trying one. Empty if nothing stands in the way.
std::string reason_to_copy(const ProjectState& project);

/// Tells `smith-tools` that the path which the model knows as `shown` is `inside` in the jail. Commands start in the
/// first such path.
void add_place(jail::Launch& tools, const std::string& shown, const std::string& inside);

}  // namespace smith::workspace
