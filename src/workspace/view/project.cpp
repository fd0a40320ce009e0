#include "workspace/view/project.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/environment.h"
#include "sandbox/jail/container.h"
#include "sandbox/jail/remedy.h"
#include "schema/codec.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/request.h"
#include "workspace/diff/version.h"
#include "workspace/secrets/history.h"
#include "workspace/secrets/object_links.h"
#include "workspace/snapshot/copy.h"
#include "workspace/view/image.h"
#include "workspace/view/image_support.h"
#include "workspace/view/jailed.h"
#include "workspace/view/outer_rules.h"
#include "workspace/view/tree_folders.h"

namespace smith::workspace {
namespace {

constexpr size_t kMaxRulesBytes = 1 << 20;

bool turns_namespaces_off(const Options& options) {
  return std::ranges::count(options.disabled_walls, "namespaces") > 0;
}

/// The flag, if there is one, that opens the network's wall.
std::string_view flag_for_network(const Options& options) {
  if (!options.setup.empty()) return "--setup";
  return options.ports.empty() ? "" : "--allow-port";
}

Result<> tidy_needs(Options& options) {
  std::vector<int>& ports = options.ports;
  std::ranges::sort(ports);
  ports.erase(std::unique(ports.begin(), ports.end()), ports.end());
  if (ports.size() > jail::kMaxPorts) return fail(Cause::input, "at most {} ports can be allowed", jail::kMaxPorts);
  for (const int port : ports) {
    if (port < 1 || port > 65535) return fail(Cause::input, "{} is not a port: they go from 1 to 65535", port);
  }
  if (options.image && !options.setup.empty()) return fail(Cause::input, "--setup is for a repository, not an image");
  if (const std::string_view flag = flag_for_network(options); !flag.empty() && !options.container.empty()) {
    return fail(Cause::input, "{} does not work with --container, since the container has no network", flag);
  }
  return {};
}

std::string reason_to_copy(const Options& options, const Survey& survey) {
  if (turns_namespaces_off(options)) return "namespaces are disabled";
  if (!options.container.empty()) return "a container cannot show an overlay";
  if (survey.foreign)
    return fmt::format("./{} has another owner or group, which an overlay cannot write", *survey.foreign);
  return {};
}

/// Keeps what `diff::StartState` reads.
Result<> save_start_state(const fs::path& store, const std::string& work_tree, const GitFolder& git,
                          const std::string& prefix) {
  SMITH_TRY(write_file(diff::index_copy(store, work_tree), read_plain(git.own, "index")));
  const diff::HeadNote note{diff::encode_path(head_commit(git)), diff::encode_path((git.common / "objects").string()),
                            diff::encode_path(prefix), !read_plain(git.common, "reftable/tables.list").empty()};
  return write_file(diff::head_note(store, work_tree), to_text(schema::write(note)));
}

}  // namespace

Result<std::unique_ptr<Project>> Project::open(Options options, const Deadline& deadline) {
  if (!options.image) options.root = SMITH_TRY(find_root(options.root));
  SMITH_TRY(tidy_needs(options));
  if (!find_program("git")) return fail(Cause::system, "work on a repository needs git, which is not on PATH");
  jail::TreeFolder folder = SMITH_TRY(new_tree_folder());
  jail::SharedTree store = SMITH_TRY(jail::SharedTree::make_empty(std::move(folder), deadline));
  std::unique_ptr<Project> project(new Project(std::move(options), std::move(store)));

  std::optional<Image>& image = project->options_.image;
  SMITH_TRY(image ? project->open_image(*image, deadline) : project->open_folder(deadline));
  SMITH_TRY(project->save_git_facts());
  if (!image) SMITH_TRY(project->freeze_tree(deadline));
  if (!project->options_.setup.empty()) SMITH_TRY(project->run_setup(deadline));
  return project;
}

Result<> Project::open_folder(const Deadline& deadline) {
  const Secrets secrets(options_.hide, options_.reveal, options_.private_files);
  survey_ = SMITH_TRY(survey_tree(root(), secrets, deadline));
  warnings_ = SMITH_TRY(filter_objects(survey_, secrets, options_, store_.path(), deadline));
  toolchains_ = find_toolchains(root(), survey_.manifests, options_.readable);
  warnings_.insert(warnings_.end(), toolchains_.warnings.begin(), toolchains_.warnings.end());
  why_copied_ = reason_to_copy(options_, survey_);
  for (const HostCache& cache : toolchains_.caches) {
    Layer layer = SMITH_TRY(cache_layer(cache, root(), store_.path() / fmt::format("mask-{}", layers_.size())));
    layers_.push_back(std::move(layer));
  }

  const std::string_view flag = flag_for_network(options_);
  if (!options_.container.empty() || (flag.empty() && !survey_.foreign)) return {};
  const std::string why = SMITH_TRY(why_no_namespaces(options_.disabled_walls, deadline));
  has_namespaces_ = why.empty();
  if (has_namespaces_ || flag.empty()) return {};
  return fail(Cause::input,
              "{} needs user namespaces, without which a jail cannot have a part of the network ({}).\nTo fix it: {}",
              flag, why, turns_namespaces_off(options_) ? "change the sandbox config" : jail::namespaces_fix());
}

Result<> Project::open_image(Image& image, const Deadline& deadline) {
  if (options_.container.empty()) {
    options_.root = SMITH_TRY(find_testbed(image));
    const fs::path mask = store_.path() / "mask";
    if (const Result<> masked = write_root_mask(root().parent_path(), mask); !masked) {
      SMITH_TRY(require_image_support("", "", deadline));
      return masked;
    }
    layers_ = {{"/", {mask, root().parent_path()}}};
    lowers_ = {root()};
  } else {
    why_copied_ = reason_to_copy(options_, survey_);
    options_.root = store_.path() / "testbed";
    SMITH_TRY(extract_testbed(options_.container, image, root(), deadline));
  }
  if (const std::optional<GitFolder> git = find_image_repository(root())) survey_.repositories[""] = *git;
  if (image.hides_later_history) {
    SMITH_TRY(hide_later_history(deadline).context(fmt::format("cannot hide the later history of {}", image.name)));
  }
  host_programs_ = SMITH_TRY(HostPrograms::gather(store_.path() / "programs", deadline));
  return {};
}

Result<> Project::hide_later_history(const Deadline& deadline) {
  if (survey_.repositories.empty()) {
    std::error_code error;
    if (!fs::exists(fs::symlink_status(root() / ".git", error))) return {};
    return fail(Cause::input, "its .git is not a plain repository");
  }
  const GitFolder& git = survey_.repositories.at("");
  const fs::path past = store_.path() / "past/.git";
  SMITH_TRY(write_past(git, past, options_.disabled_walls, deadline));
  if (copies()) return replace_with_past(git, past);
  lowers_.insert(lowers_.begin(), past.parent_path());
  return cover_with_past(git, past);
}

Result<> Project::save_git_facts() {
  const fs::path home = environment("HOME").value_or("/nonexistent");
  const fs::path settings = environment("XDG_CONFIG_HOME").value_or(home / ".config");
  // An image's patch is the same whoever makes it, and wherever their cache lies.
  std::string rules = options_.image ? "" : read_file(settings / "git/ignore", kMaxRulesBytes).value_or("") + "\n";
  for (const auto& [work_tree, git] : survey_.repositories) {
    if (work_tree.empty()) rules += read_plain(git.common, "info/exclude");
    SMITH_TRY(save_start_state(store_.path(), work_tree, git, ""));
  }
  if (const std::optional<fs::path> top = enclosing_work_tree(root()); top && !options_.image) {
    SMITH_TRY(write_file(store_.path() / diff::kOuterRules, outer_ignore_rules(*top, root())));
    if (*top != root() && !survey_.repositories.contains("")) outer_repository_ = find_git_folder(*top, *top);
    if (outer_repository_) {
      SMITH_TRY(
          save_start_state(store_.path(), "", *outer_repository_, root().lexically_relative(*top).string() + "/"));
    }
  }
  return write_file(store_.path() / diff::kIgnoreRules, rules);
}

Result<jail::SharedTree> Project::hold_tree(const Deadline& deadline) const {
  jail::TreeFolder folder = SMITH_TRY(new_tree_folder());
  const fs::path path = folder.path;
  std::vector<jail::Overlay> overlays;
  if (!copies()) {
    overlays.push_back({path, lowers_});
    if (!large_.empty()) overlays.push_back(large_parts_overlay(path));
    if (is_set_up_) overlays.push_back(set_up_base(path));
  }
  if (options_.container.empty() && (options_.image || !turns_namespaces_off(options_))) {
    for (size_t at = 0; at < layers_.size(); ++at) overlays.push_back(overlay_of(layers_, at, path));
  }
  jail::SharedTree tree = SMITH_TRY(jail::SharedTree::make(std::move(folder), std::move(overlays), deadline));
  if (options_.image && copies()) {
    const jail::ImageContainer container{options_.container, options_.image->name, host_programs_.command("smith-box"),
                                         host_programs_.mounts(), command_policy({}).resources};
    SMITH_TRY(tree.contain(container, deadline));
  }
  return tree;
}

Result<jail::SharedTree> Project::new_tree(const Deadline& deadline) {
  Result<jail::SharedTree> tree = hold_tree(deadline);
  if (has_tree_) return tree;
  SMITH_TRY(deadline.check());
  if (!tree && options_.image) SMITH_TRY(require_image_support("", options_.container, deadline));
  if (!tree) return tree;
  for (size_t at = 0; at < layers_.size(); ++at) {
    if (const std::string why = why_read_only(*tree, at); !why.empty()) {
      warnings_.push_back(fmt::format("the cache at {} is read-only: {}", layers_[at].target, why));
    }
  }
  has_tree_ = true;
  return tree;
}

std::string Project::why_read_only(const jail::SharedTree& tree, size_t index) const {
  if (!options_.container.empty() || turns_namespaces_off(options_)) return why_copied_;
  const auto refusal = tree.refused().find(overlay_of(layers_, index, tree.path().parent_path()).folder);
  return refusal == tree.refused().end() ? "" : refusal->second;
}

Result<fs::path> find_root(const fs::path& given) {
  std::error_code error;
  const fs::path root = fs::canonical(given, error);
  if (error) return fail(Cause::input, "cannot use {} as the repository: {}", given.string(), error.message());
  if (!fs::is_directory(root, error)) return fail(Cause::input, "the repository {} is not a folder", given.string());
  if (root == root.root_path()) return fail(Cause::input, "/ cannot be the repository; name a project's folder");
  return root;
}

std::optional<fs::path> enclosing_work_tree(const fs::path& folder) {
  std::error_code error;
  for (fs::path at = fs::canonical(folder, error); !error && at != at.root_path(); at = at.parent_path()) {
    struct stat git{};
    // As git does, we pass over a repository that someone else has planted above us, in /tmp say.
    if (::lstat((at / ".git").c_str(), &git) == 0 && (git.st_uid == ::geteuid() || ::geteuid() == 0)) return at;
  }
  return std::nullopt;
}

}  // namespace smith::workspace
