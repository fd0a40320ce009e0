// The two back ends for an image: with overlays on its unpacked files, or in a container.

#include "sandbox/jail/container.h"
#include "workspace/diff/changes.h"
#include "workspace/secrets/history.h"
#include "workspace/view/backend.h"
#include "workspace/view/host_programs.h"
#include "workspace/view/image.h"
#include "workspace/view/image_support.h"
#include "workspace/view/jailed.h"
#include "workspace/view/tree_folders.h"

namespace smith::workspace {
namespace {

/// What the two have in common. Commands run as root in the image, with its toolchain and its variables.
class ImageBackendBase : public Backend {
 public:
  ImageBackendBase(ProjectState& project, Image& image) : Backend(project), image_(image) {}

  Result<> prepare(const Deadline& deadline) {
    SMITH_TRY(open_testbed(deadline));
    if (const std::optional<GitFolder> git = find_image_repository(root())) project().survey.repositories[""] = *git;
    if (image_.hides_later_history) {
      SMITH_TRY(hide_later_history(deadline).context(fmt::format("cannot hide the later history of {}", image_.name)));
    }
    host_programs_ = SMITH_TRY(HostPrograms::gather(store() / "programs", deadline));
    return project().save_git_state();
  }

 protected:
  /// Sets `Options::root` to a folder of the host that holds the image's /testbed.
  virtual Result<> open_testbed(const Deadline& deadline) = 0;
  /// Makes workspaces show the repository `past` in place of `git`.
  virtual Result<> use_history(const GitFolder& git, const fs::path& past) = 0;
  virtual Result<jail::SharedTree> mount_image(jail::TreeFolder folder, const Deadline& deadline) const = 0;
  /// The value for `jail::Policy::root`.
  [[nodiscard]] virtual std::string jail_root(const WorkspaceTree& tree) const = 0;

  [[nodiscard]] Variables default_variables(const WorkspaceTree& /*tree*/, JailUse /*use*/) const override {
    return variables_of(image_);
  }
  [[nodiscard]] Image& image() const { return image_; }
  [[nodiscard]] const HostPrograms& host_programs() const { return host_programs_; }

 private:
  Result<> hide_later_history(const Deadline& deadline) {
    if (survey().repositories.empty()) {
      std::error_code error;
      if (!fs::exists(fs::symlink_status(root() / ".git", error))) return {};
      return fail(Cause::input, "its .git is not a plain repository");
    }
    const GitFolder& git = survey().repositories.at("");
    const fs::path past = store() / "past/.git";
    SMITH_TRY(write_past(git, past, options().disabled_walls, deadline));
    return use_history(git, past);
  }

  Result<jail::SharedTree> mount_tree(const Deadline& deadline) override {
    jail::TreeFolder folder = SMITH_TRY(new_tree_folder());
    Result<jail::SharedTree> tree = mount_image(std::move(folder), deadline);
    if (tree) return tree;
    // If the host is at fault, this gives a better message.
    SMITH_TRY(deadline.check());
    SMITH_TRY(require_image_support("", options().container, deadline));
    return tree;
  }

  [[nodiscard]] jail::Launch tools_jail(const WorkspaceTree& tree) const override {
    jail::Launch tools = plain_launch(tree);
    tools.policy.root = jail_root(tree);
    tools.policy.mounts = host_programs_.mounts();
    tools.policy.mounts.push_back({jail::Access::write, tree.path(), jail::kTestbed});
    tools.program.argv = host_programs_.command("smith-tools");
    add_place(tools, jail::kTestbed, jail::kTestbed);
    return tools;
  }

  [[nodiscard]] std::string tools_path_prefix() const override { return fmt::format("{}:", HostPrograms::kPath); }

  Image& image_;
  HostPrograms host_programs_;
};

/// A workspace has two overlays on the unpacked image: one for /testbed, and one for the root folder.
class ImageBackend : public ImageBackendBase {
 public:
  using ImageBackendBase::ImageBackendBase;

 private:
  Result<> open_testbed(const Deadline& deadline) override {
    project().options.root = SMITH_TRY(find_testbed(image()));
    const fs::path mask = store() / "mask";
    root_lowers_ = {mask, root().parent_path()};
    testbed_lowers_ = {root()};
    Result<> masked = write_root_mask(root().parent_path(), mask);
    if (!masked) SMITH_TRY(require_image_support("", "", deadline));
    return masked;
  }

  Result<> use_history(const GitFolder& git, const fs::path& past) override {
    testbed_lowers_.insert(testbed_lowers_.begin(), past.parent_path());
    return cover_with_past(git, past);
  }

  Result<jail::SharedTree> mount_image(jail::TreeFolder folder, const Deadline& deadline) const override {
    std::vector<jail::Overlay> overlays = {{folder.path, testbed_lowers_}, root_overlay(folder.path)};
    return jail::SharedTree::make(std::move(folder), std::move(overlays), deadline);
  }

  [[nodiscard]] std::string jail_root(const WorkspaceTree& tree) const override {
    return root_overlay(tree.folder()).view();
  }

  [[nodiscard]] DiffSources diff_sources(const WorkspaceTree& tree) const override {
    return {root(), {jail::Overlay{tree.folder()}.upper()}};
  }

  [[nodiscard]] jail::Overlay root_overlay(const fs::path& folder) const { return {folder / "layer-0", root_lowers_}; }

  std::vector<std::string> root_lowers_;
  std::vector<std::string> testbed_lowers_;
};

/// A workspace is a container of the image, in which a copy of /testbed is mounted.
class ContainerBackend : public ImageBackendBase {
 public:
  using ImageBackendBase::ImageBackendBase;

  [[nodiscard]] std::string why_copied() const override { return reason_to_copy(project()); }

 private:
  Result<> open_testbed(const Deadline& deadline) override {
    project().options.root = store() / "testbed";
    return extract_testbed(options().container, image(), root(), deadline);
  }

  Result<> use_history(const GitFolder& git, const fs::path& past) override { return replace_with_past(git, past); }

  Result<jail::SharedTree> mount_image(jail::TreeFolder folder, const Deadline& deadline) const override {
    jail::SharedTree tree = SMITH_TRY(jail::SharedTree::make_empty(std::move(folder), deadline));
    const jail::ImageContainer container{options().container, image().name, host_programs().command("smith-box"),
                                         host_programs().mounts(), command_policy({}).resources};
    SMITH_TRY(tree.contain(container, deadline));
    return tree;
  }

  Result<> fill_tree(WorkspaceTree& tree, const Deadline& deadline) override {
    SMITH_TRY(copy_tree(root(), tree.path(), tree.stamps, deadline));
    tree.made_ns = diff::now_ns();
    return {};
  }

  [[nodiscard]] Variables default_variables(const WorkspaceTree& tree, JailUse use) const override {
    Variables variables = ImageBackendBase::default_variables(tree, use);
    // Under Docker, commands run as the host's root, and git trusts another user's tree only if SUDO_UID names them.
    if (options().container == "docker") variables["SUDO_UID"] = std::to_string(::getuid());
    return variables;
  }

  [[nodiscard]] std::string jail_root(const WorkspaceTree& /*tree*/) const override { return "/"; }
  [[nodiscard]] DiffSources diff_sources(const WorkspaceTree& /*tree*/) const override { return {root()}; }
};

}  // namespace

Result<std::unique_ptr<Backend>> open_image_backend(ProjectState& project, Image& image, const Deadline& deadline) {
  std::unique_ptr<ImageBackendBase> backend;
  if (project.options.container.empty()) {
    backend = std::make_unique<ImageBackend>(project, image);
  } else {
    backend = std::make_unique<ContainerBackend>(project, image);
  }
  SMITH_TRY(backend->prepare(deadline));
  return std::unique_ptr<Backend>(std::move(backend));
}

}  // namespace smith::workspace
