#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "workspace/secrets/secrets.h"

namespace smith::workspace {

/// Finds out, from what git prints, which blobs of one repository are versions of hidden files.
class HiddenBlobs {
 public:
  /// What the index has, once the contents have been read.
  struct Index {
    std::map<std::string, std::string> shown;  ///< For each blob of a file that is shown, the path of such a file.
    std::set<std::string> shown_paths;
    std::string hidden_paths;  ///< Each ends with a zero byte.
  };

  /// `work_tree` and `absent`, the files and folders that the workspace lacks, are relative to `root`.
  HiddenBlobs(const Secrets& secrets, fs::path root, std::string work_tree, const std::vector<std::string>& absent);

  /// Changes whenever the same history could give another result.
  [[nodiscard]] std::string rules() const;

  /// Takes the next bytes of `git diff-tree --stdin -r -c -z`. A commit must come before its parents.
  void read_changes(std::string_view bytes);
  /// Takes all of `git ls-files --stage -z`.
  void read_index(std::string_view listing);
  /// The ids, one a line, of the blobs that are judged by what they hold. One that is never read stays hidden.
  [[nodiscard]] std::string undecided() const;
  /// Takes the next bytes of `git cat-file --batch`, for those ids.
  void read_contents(std::string_view bytes);

  [[nodiscard]] std::set<std::string> hidden() const;
  /// The paths of the hidden versions.
  [[nodiscard]] std::set<std::string> paths() const;
  [[nodiscard]] bool hides_staged_file() const;
  [[nodiscard]] Index index() const;

 private:
  struct Staged {
    std::string path;
    std::string blob;
    bool is_merged = true;
    bool is_hidden = false;
  };

  bool is_hidden_folder(const std::string& path);
  Secrets::ByName judge(const std::string& path);
  void add_version(const std::string& path, const std::string& blob, Secrets::ByName verdict);
  void add_change(std::string_view header, const std::string& path);
  void end_commit();

  const Secrets& secrets_;
  fs::path root_;
  std::string work_tree_;
  std::set<std::string> absent_;                   ///< Those that no name explains, from the top of the work tree.
  std::unordered_map<std::string, bool> folders_;  ///< Whether each is hidden.

  std::set<std::string> hidden_;
  std::set<std::string> hidden_paths_;
  std::map<std::string, std::set<std::string>> undecided_;  ///< The paths that each blob has had.
  std::set<std::string> former_names_;                      ///< What hidden files were called before a rename.
  std::vector<Staged> staged_;

  std::string unread_;
  std::string header_;                               ///< Of the change whose path comes next.
  std::multimap<std::string, std::string> deleted_;  ///< The paths that this commit deletes, by their blobs.
  std::vector<std::string> added_hidden_;            ///< The blobs of the hidden files that this commit adds.
  size_t bytes_to_skip_ = 0;
};

}  // namespace smith::workspace
