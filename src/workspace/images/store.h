#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "schema/fields.h"

namespace smith::images {

/// What the cache knows of one image.
struct Record {
  static constexpr int kVersion = 1;

  int format_version = kVersion;
  std::string name;
  std::string id;
  std::vector<std::string> trees;  ///< One for each stage. The last is the image's root.
  std::vector<std::string> environment;
  std::string working_folder;
  std::string stamp;   ///< Changes when the file that it came from does.
  double used_at = 0;  ///< In seconds since 1970. It is kept as the time of the file.

  static constexpr auto fields() {
    using schema::required;
    return std::tuple{required("format_version", &Record::format_version),
                      required("name", &Record::name),
                      required("id", &Record::id),
                      required("trees", &Record::trees),
                      required("environment", &Record::environment),
                      required("working_folder", &Record::working_folder),
                      required("stamp", &Record::stamp)};
  }
};

/// The cache's folder:
///
///     names/KEY.json   a `Record`. KEY is the hash of the image's name
///     trees/ID/        an unpacked stage: `root/`, and `bytes`, the disk that it does not share with the one before
///     work/KEY/        a pull that is under way or was cut off
///     limited/KEY      last changed when a registry, whose name has that hash, refused a pull for its rate limit
///     locks/           KEY.pull, held by that pull; ID.build, by whoever makes the tree; ID.use, by all who read it
///
/// Trees and records appear and vanish by a rename. A tree is deleted only under the exclusive lock of its use, and
/// only if no record names it.
class Store {
 public:
  explicit Store(fs::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  /// Makes the folders that a pull writes in.
  Result<> prepare() const;

  /// Fails where the images are another user's.
  [[nodiscard]] Result<> check_owner() const;

  /// Empty where the image is absent or damaged. A newer format is an error.
  [[nodiscard]] Result<std::optional<Record>> find(const std::string& name) const;
  /// The one that was used longest ago comes first.
  [[nodiscard]] Result<std::vector<Record>> records() const;
  /// It takes the place of an image of that name.
  Result<> add(const Record& record) const;
  void mark_used(const Record& record) const;
  [[nodiscard]] bool is_in_use(const Record& record) const;
  /// Removes the image and the trees that it alone had, unless it is in use. Says whether it did.
  Result<bool> remove(const Record& record) const;

  [[nodiscard]] fs::path root_of(const std::string& tree) const { return folder_ / "trees" / tree / "root"; }
  [[nodiscard]] bool has_tree(const std::string& tree) const;
  /// Moves in the folder `draft`, which holds `root`.
  Result<> add_tree(const std::string& tree, const fs::path& draft, uint64_t bytes) const;
  /// The bytes of each tree. Their sum is the size of the cache.
  [[nodiscard]] std::map<std::string, uint64_t> tree_sizes() const;
  [[nodiscard]] uint64_t bytes() const;

  [[nodiscard]] fs::path work_folder(const std::string& name) const;
  [[nodiscard]] fs::path pull_lock(const std::string& name) const;
  [[nodiscard]] fs::path build_lock(const std::string& tree) const { return folder_ / "locks" / (tree + ".build"); }
  [[nodiscard]] fs::path use_lock(const std::string& tree) const { return folder_ / "locks" / (tree + ".use"); }

  void note_rate_limit(const std::string& registry) const;
  /// Whether the registry has refused a pull for its rate limit within the last day.
  [[nodiscard]] bool was_rate_limited(const std::string& registry) const;

  /// Removes what pulls that are no longer running have left. Gives the bytes that this frees.
  Result<uint64_t> sweep() const;

 private:
  [[nodiscard]] fs::path record_file(const std::string& name) const;
  Result<uint64_t> remove_unnamed(const std::vector<std::string>& trees) const;

  fs::path folder_;
};

}  // namespace smith::images
