#include "workspace/secrets/object_links.h"

#include <algorithm>

#include "base/clip.h"
#include "base/text.h"
#include "workspace/diff/changes.h"
#include "workspace/diff/hidden_text.h"
#include "workspace/diff/version.h"
#include "workspace/secrets/git_operation.h"
#include "workspace/secrets/hidden_blobs.h"
#include "workspace/secrets/history_cache.h"
#include "workspace/secrets/object_scripts.h"
#include "workspace/snapshot/copy.h"
#include "workspace/toolchains/user_places.h"
#include "workspace/view/jailed.h"

namespace smith::workspace {
namespace {

using GitFiles = std::map<std::string, std::string>;

/// The packs of a large history exceed the usual limit on the size of a file.
constexpr int64_t kMaxHistoryMegabytes = 1 << 20;
/// Git tries each of them on each file.
constexpr size_t kMaxSparsePatterns = 1000;
constexpr size_t kMaxGitFileBytes = 1 << 30;

fs::path objects_folder(const fs::path& store, size_t index) { return store / fmt::format("objects-{}", index); }

std::string as_lines(const std::set<std::string>& ids) {
  std::string lines;
  for (const std::string& id : ids) lines += id + "\n";
  return lines;
}

/// What is the same for every repository of a tree.
struct FilterContext {
  const Survey& survey;
  const Secrets& secrets;
  const Options& options;
  const fs::path& store;
  const Deadline& deadline;
};

/// Filters the objects of one repository. A failure of git itself is an input error.
class ObjectFilter {
 public:
  /// `reach` is for `object_scripts::kSearch`.
  ObjectFilter(const FilterContext& context, std::string work_tree, const GitFolder& git, std::string reach)
      : context_(context),
        work_tree_(std::move(work_tree)),
        git_(git),
        operation_(find_operation(git)),
        reach_(std::move(reach)),
        folder_(context.store / "filter") {}
  ObjectFilter(const ObjectFilter&) = delete;
  ObjectFilter& operator=(const ObjectFilter&) = delete;
  ~ObjectFilter() { remove_tree(folder_); }

  /// Fills our folder of objects with the history that `stand_in` leads to, less the hidden blobs.
  Result<> pack_history(const GitFiles& stand_in) {
    SMITH_TRY(make_folders(packs()));
    for (const auto& [path, bytes] : stand_in) SMITH_TRY(put("git/" + path, bytes));
    SMITH_TRY(put("operation", operation_.commits));
    const fs::path& root = context_.options.root;
    const HistoryCache cache =
        SMITH_TRY(HistoryCache::open(work_tree_.empty() ? root : root / work_tree_, context_.deadline));
    const std::string rules =
        diff::hash_of(new_search().rules() + reach_ + git_.object_folder_lines() + get("git/shallow"));
    PackedHistory history = cache.load(rules, packs());
    SMITH_TRY(search(history));
    const bool is_spoiled = SMITH_TRY(holds_hidden_blob(history));
    if (is_spoiled) {
      history = {};
      SMITH_TRY(search(history));
    }
    if (history.rules == rules && history.tips == get("tips") && history.hidden.size() == hidden_.size()) return {};

    SMITH_TRY(put("hidden", as_lines(hidden_)));
    const std::string whole_packs = SMITH_TRY(ask(object_scripts::kPackHistory));
    for (const std::string_view pack : split_lines(whole_packs)) SMITH_TRY(take_whole_pack(pack));
    history = {.rules = rules,
               .tips = get("tips"),
               .hidden = {hidden_.begin(), hidden_.end()},
               .updates = history.updates + 1};
    for (const std::string& path : paths_) history.paths.push_back(diff::encode_path(path));
    const std::vector<diff::Entry> files = SMITH_TRY(diff::list_folder(packs()));
    for (const diff::Entry& file : files) history.files.push_back(file.name);
    cache.save(history, packs());
    return {};
  }

  /// Whether the user's objects have a hidden blob, or one that has no path to be judged by.
  Result<bool> leaves_out_blobs(const GitFiles& stand_in) {
    SMITH_TRY(pack_history(stand_in));
    const std::string answer = SMITH_TRY(ask(object_scripts::kFindLeftOut));
    return !answer.empty();
  }

  /// Adds what is staged and the placeholders, moves the objects to `place`, and gives the stand-in that borrows them.
  Result<GitFiles> finish(GitFiles stand_in, const fs::path& place) {
    std::string refs = get("refs");
    // A partial clone may have fetched blobs since its history was packed.
    const bool has_all_staged = !get("nothing-staged").empty() && !is_partial_clone();
    if (!has_all_staged || !hidden_.empty() || blobs_->hides_staged_file()) {
      index_ = blobs_->index();
      refs += SMITH_TRY(add_staged_and_placeholders());
    }
    if (is_partial_clone()) SMITH_TRY(mark_as_partial(stand_in));
    SMITH_TRY(move_folder(folder_ / "objects", place));

    // The stand-in gets exactly the refs that were searched. A reftable is replaced with plain files, since it also
    // holds the stash and the reflogs.
    std::erase_if(stand_in, [](const auto& file) {
      const auto& [path, bytes] = file;
      return path.starts_with("reftable/") ||
             (path.starts_with("refs/") && !bytes.empty() && !bytes.starts_with("ref:"));
    });
    stand_in["config"] = replace_all(stand_in["config"], "refstorage = reftable", "");
    add_sparse_checkout(stand_in);
    if (!operation_.name.empty()) {
      stand_in.insert(operation_.files.begin(), operation_.files.end());
      stand_in["config"] += "[core]\neditor = true\n";  // For `--continue`.
    }
    stand_in["HEAD"] = get("head");
    stand_in["packed-refs"] = refs;
    stand_in["objects/info/alternates"] = place.string() + "\n";
    for (const std::string name : {"index", "shallow"}) {
      if (std::string bytes = get("git/" + name); !bytes.empty()) stand_in[name] = std::move(bytes);
    }
    return stand_in;
  }

 private:
  static std::string loose_path(std::string id) { return id.insert(std::min<size_t>(2, id.size()), "/"); }

  [[nodiscard]] fs::path packs() const { return folder_ / "objects/pack"; }
  [[nodiscard]] std::string get(const std::string& name) const { return read_plain(folder_, name, kMaxGitFileBytes); }
  [[nodiscard]] Result<> put(const std::string& name, std::string_view bytes) const {
    return diff::write_version(folder_, name, {diff::Kind::file, std::string(bytes)});
  }
  [[nodiscard]] HiddenBlobs new_search() const {
    return {context_.secrets, context_.options.root, work_tree_, context_.survey.secrets};
  }

  Result<> run(const char* script, const std::string& argument, const std::function<void(std::string_view)>& sink) {
    jail::Launch launch{
        .policy = command_policy(context_.options.disabled_walls),
        .program = {{"/bin/bash", "-c", std::string(object_scripts::kPrologue) + script, "bash", argument},
                    {"PATH=/usr/local/bin:/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1"},
                    "/filter"},
        .container = context_.options.container};
    launch.policy.resources.scratch_mb = kMaxHistoryMegabytes;
    launch.policy.mounts.push_back({jail::Access::write, folder_, "/filter"});
    for (const fs::path& folder : git_.object_folders())
      launch.policy.mounts.push_back({jail::Access::read, folder, folder});
    const Exit exit = SMITH_TRY(run_jailed(std::move(launch), "", sink, context_.deadline));
    if (exit.ok()) return {};
    return fail(Cause::input, "git {}: {}", exit.describe(), printable(clip(trim(get("errors")), 500)));
  }

  Result<std::string> ask(const char* script, const std::string& argument = "") {
    std::string output;
    SMITH_TRY(run(script, argument, [&](std::string_view bytes) { output += bytes; }));
    return output;
  }

  /// Searches the index, and the commits that `known` lacks. It clears `known` if that is no longer valid.
  Result<> search(PackedHistory& known) {
    HiddenBlobs& blobs = blobs_.emplace(new_search());
    SMITH_TRY(put("old-tips", known.tips));
    SMITH_TRY(run(object_scripts::kSearch, reach_, [&](std::string_view bytes) { blobs.read_changes(bytes); }));
    if (get("old-tips").empty()) {
      known = {};
      remove_tree(packs());
      SMITH_TRY(make_folders(packs()));
    }
    blobs.read_index(get("staged"));
    if (const std::string question = blobs.undecided(); !question.empty()) {
      SMITH_TRY(put("question", question));
      SMITH_TRY(run(object_scripts::kPrintContents, "", [&](std::string_view bytes) { blobs.read_contents(bytes); }));
    }
    hidden_ = blobs.hidden();
    hidden_.insert(known.hidden.begin(), known.hidden.end());
    paths_ = blobs.paths();
    for (const std::string& path : known.paths) paths_.insert(diff::decode_path(path));
    return {};
  }

  /// A blob that was packed under an ordinary name may since have been given a hidden one.
  Result<bool> holds_hidden_blob(const PackedHistory& known) {
    if (known.files.empty() || hidden_.size() == known.hidden.size()) return false;
    SMITH_TRY(put("question", as_lines(hidden_)));
    const std::string found = SMITH_TRY(ask(object_scripts::kFindShown));
    return !found.empty();
  }

  /// `pack` has no ending. The jail printed it, so it is not trusted to be one of the user's packs.
  Result<> take_whole_pack(const fs::path& pack) const {
    if (std::ranges::count(git_.object_folders(), pack.parent_path().parent_path()) == 0)
      return fail(Cause::input, "{} is no pack of the repository", printable(pack.string()));
    for (const char* ending : {".pack", ".idx"}) {
      const std::string name = pack.filename().string() + ending;
      SMITH_TRY(link_or_copy(pack.parent_path() / name, packs() / name));
    }
    return {};
  }

  [[nodiscard]] bool is_partial_clone() const {
    return std::ranges::any_of(git_.object_folders(),
                               [](const fs::path& folder) { return !matches_in(folder, "pack/*.promisor").empty(); });
  }

  /// Tells git that objects may be missing, or it would refuse to commit. The remote's name shows in the error for one
  /// that a command does need.
  Result<> mark_as_partial(GitFiles& stand_in) const {
    stand_in["config"] += "[extensions]\npartialClone = no-network\n";
    for (fs::path pack : matches_in(packs(), "*.pack")) SMITH_TRY(write_file(pack.replace_extension(".promisor"), ""));
    return {};
  }

  /// The user's own patterns, and then ours. If their index skips files with no patterns to say so, there are none,
  /// since a checkout would write all of those files.
  void add_sparse_checkout(GitFiles& stand_in) const {
    const std::optional<SparseCheckout> own = find_sparse_checkout(git_);
    const std::string ours = placeholder_patterns();
    if (!own && (ours.empty() || !get("skipped").empty())) return;
    stand_in["info/sparse-checkout"] = fmt::format("{}\n{}", own ? trim_end(own->patterns) : "/*", ours);
    stand_in["config"] +=
        fmt::format("[core]\nsparseCheckout = true\nsparseCheckoutCone = {}\n", own && own->is_cone && ours.empty());
  }

  /// Keeps a checkout from writing placeholders, which git would take for edits and refuse to switch away from.
  [[nodiscard]] std::string placeholder_patterns() const {
    std::string patterns;
    if (hidden_.empty() || paths_.size() > kMaxSparsePatterns) return patterns;
    for (const std::string& path : paths_) {
      const auto below = index_.shown_paths.lower_bound(path + "/");
      const bool is_folder_now = below != index_.shown_paths.end() && below->starts_with(path + "/");
      if (index_.shown_paths.contains(path) || is_folder_now || contains(path, "\n")) continue;
      patterns += "!/";
      for (const char c : path) patterns += contains("*?[\\ ", {&c, 1}) ? std::string{'\\', c} : std::string{c};
      patterns += '\n';
    }
    return patterns;
  }

  /// Gives the replace refs, as lines of `packed-refs`.
  Result<std::string> add_staged_and_placeholders() {
    SMITH_TRY(spare_shown_texts());
    std::string staged;
    for (const auto& [blob, path] : index_.shown) staged += hidden_.contains(blob) ? "" : blob + "\n";
    SMITH_TRY(put("staged-blobs", staged));
    SMITH_TRY(put("hidden-paths", index_.hidden_paths));
    SMITH_TRY(put("placeholder", diff::kHiddenText));
    const std::string answer = SMITH_TRY(ask(object_scripts::kFinish));
    const std::string placeholder(trim(answer));
    const std::string object = get("loose/" + loose_path(placeholder));

    // A replace ref makes git read the placeholder for a hidden blob. Git does not follow one when it only asks whether
    // the blob exists, as it does before a commit, so the placeholder is stored under the blob's own id as well.
    std::string refs;
    for (const std::string& blob : hidden_) {
      refs += fmt::format("{} refs/replace/{}\n", placeholder, blob);
      SMITH_TRY(put("objects/" + loose_path(blob), object));
    }
    if (!refs.empty()) SMITH_TRY(put("objects/" + loose_path(placeholder), object));
    return refs;
  }

  /// A blob is no secret if a file that the workspace shows has that very text, as `.env.example` may.
  Result<> spare_shown_texts() {
    std::set<std::string> shared;
    for (const std::string& blob : hidden_) {
      if (index_.shown.contains(blob)) shared.insert(blob);
    }
    if (shared.empty()) return {};
    SMITH_TRY(put("question", as_lines(shared)));
    SMITH_TRY(ask(object_scripts::kSaveContents));
    for (const std::string& blob : shared) {
      const Result<diff::Version> file =
          diff::read_version(context_.options.root, diff::below(work_tree_, index_.shown.at(blob)), kMaxGitFileBytes);
      if (file && replace_all(file->bytes, "\r", "") == replace_all(get("blobs/" + blob), "\r", ""))
        hidden_.erase(blob);
    }
    return {};
  }

  const FilterContext& context_;
  std::string work_tree_;
  GitFolder git_;
  GitOperation operation_;
  std::string reach_;
  fs::path folder_;
  std::set<std::string> hidden_;
  std::set<std::string> paths_;       ///< Of the hidden blobs.
  std::optional<HiddenBlobs> blobs_;  ///< Of the last search.
  HiddenBlobs::Index index_;          ///< Filled only if something is staged or hidden.
};

Result<GitFiles> filtered_stand_in(const FilterContext& context, const std::string& work_tree, const GitFolder& git,
                                   const GitFiles& stand_in, const char* reach, const fs::path& place) {
  ObjectFilter filter(context, work_tree, git, reach);
  SMITH_TRY(filter.pack_history(stand_in));
  return filter.finish(stand_in, place);
}

Result<bool> may_hold_secret_blob(const FilterContext& context, const std::string& bare) {
  const GitFolder git{context.options.root / bare, context.options.root / bare};
  const auto is_its_own = [&](const auto& repository) { return repository.second.common == git.common; };
  if (std::ranges::any_of(context.survey.repositories, is_its_own)) return true;
  std::error_code error;
  if (!fs::is_directory(fs::symlink_status(git.common / "objects", error))) return false;
  ObjectFilter filter(context, bare, git, "all");
  Result<bool> found = filter.leaves_out_blobs(stand_in_for(git));
  if (!found && found.error().cause == Cause::input) return true;
  return found;
}

/// Takes the files below `folder` out of `files`, and gives them by their paths from there.
GitFiles take_files_below(const std::string& folder, GitFiles& files) {
  GitFiles taken;
  for (auto file = files.lower_bound(folder + "/"); file != files.end() && file->first.starts_with(folder + "/");) {
    taken[file->first.substr(folder.size() + 1)] = std::move(file->second);
    file = files.erase(file);
  }
  return taken;
}

}  // namespace

Result<std::vector<std::string>> filter_objects(Survey& survey, const Secrets& secrets, const Options& options,
                                                const fs::path& store, const Deadline& deadline) {
  const FilterContext context{survey, secrets, options, store, deadline};
  for (const std::string& bare : survey.bare_repositories) {
    const std::string objects = diff::below(bare, "objects");
    if (secrets.is_told_to_reveal(objects) || std::ranges::binary_search(survey.secrets, objects)) continue;
    const bool is_secret = SMITH_TRY(may_hold_secret_blob(context, bare));
    if (!is_secret) continue;
    std::erase_if(survey.secrets, [&](const std::string& path) { return is_within(path, objects); });
    survey.secrets.insert(std::ranges::lower_bound(survey.secrets, objects), objects);
  }

  std::vector<std::string> warnings;
  size_t index = 0;
  for (const auto& [work_tree, git] : survey.repositories) {
    const std::string entry = diff::below(work_tree, ".git");
    const GitFiles stand_in = take_files_below(entry, survey.added);
    const fs::path place = objects_folder(store, index++);
    Result<GitFiles> filtered = filtered_stand_in(context, work_tree, git, stand_in, "refs", place);
    if (!filtered && filtered.error().cause == Cause::input) {
      // A partial clone may lack the trees of old commits, and yet have all that HEAD needs.
      const std::string why = filtered.error().message;
      filtered = filtered_stand_in(context, work_tree, git, stand_in, "head", place);
      warnings.push_back(fmt::format("the history in {} cannot be searched for secrets, so the model gets {} ({})",
                                     entry, filtered ? "only its last commit" : "none of it", why));
      if (!filtered && filtered.error().cause == Cause::input) continue;
    }
    if (!filtered) return fail(filtered.error());
    if (work_tree.empty()) survey.git_operation = find_operation(git).name;
    for (auto& [path, bytes] : *filtered) survey.added[diff::below(entry, path)] = std::move(bytes);
  }
  return warnings;
}

std::vector<jail::Mount> object_mounts(const Survey& survey, const fs::path& store) {
  std::vector<jail::Mount> mounts;
  for (size_t index = 0; index < survey.repositories.size(); ++index) {
    mounts.push_back({jail::Access::read, objects_folder(store, index), objects_folder(store, index)});
  }
  return mounts;
}

}  // namespace smith::workspace
