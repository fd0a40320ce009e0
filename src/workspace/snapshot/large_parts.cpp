#include "workspace/snapshot/large_parts.h"

#include <algorithm>

#include "base/text.h"
#include "workspace/diff/changes.h"
#include "workspace/snapshot/copy.h"
#include "workspace/snapshot/tree_scan.h"

namespace smith::workspace {
namespace {

/// The cost of copying is counted in files, and this many bytes take about as long as one more file.
constexpr int64_t kBytesPerFileCost = 50'000;
constexpr int64_t kCopyBudget = 5'000;
/// A folder that costs less is always copied.
constexpr int64_t kLeastLargeCost = 100;
constexpr size_t kMaxLargeParts = 256;

using Costs = std::map<std::string, int64_t>;

/// Finds what the folders and the large files of a tree would cost to copy.
struct CostFinder {
  TreeScan& tree;
  const Survey& survey;
  const Deadline& deadline;
  Costs folders;
  Costs files;

  /// Installed packages are always ignored, so it is enough to learn that they are over the budget.
  Result<int64_t> visit(const std::string& folder, bool is_installed) {
    SMITH_TRY(deadline.check());
    int64_t cost = 1;
    const Result<ScannedFolder>& scanned = tree.list(folder);
    if (!scanned) return cost;
    for (const ScannedEntry& entry : scanned->entries) {
      if (is_installed && cost > kCopyBudget) break;
      const std::string path = diff::below(folder, entry.name);
      if (entry.name == ".git" || std::ranges::binary_search(survey.secrets, path)) continue;
      if (entry.is_folder()) {
        const bool holds_packages = entry.name == "node_modules" || std::ranges::count(survey.installed, path) > 0;
        const int64_t inside = SMITH_TRY(visit(path, is_installed || holds_packages));
        if (!is_installed && inside >= kLeastLargeCost) folders[path] = inside;
        cost += inside;
      } else {
        const int64_t own = 1 + std::min(entry.stamp.size, entry.disk_bytes) / kBytesPerFileCost;
        if (std::cmp_greater(entry.stamp.size, diff::kMaxFileBytes)) files[path] = own;
        cost += own;
      }
    }
    return cost;
  }
};

/// Whether the shell text seems to remove or rename `path` or a folder above it.
bool may_remove(std::string_view commands, const std::string& path, const Survey& survey) {
  std::string lines(commands);
  std::ranges::replace_if(lines, [](char c) { return contains(";&|()", {&c, 1}); }, '\n');
  std::erase_if(lines, [](char c) { return c == '"' || c == '\''; });
  for (const std::string_view line : split_lines(lines)) {
    bool removes = false;
    for (std::string_view word : split(line, ' ')) {
      if (word == "clean" && std::ranges::count(survey.builds, path) > 0 && !contains(line, " -p ")) return true;
      while (word.ends_with('/')) word.remove_suffix(1);
      if (word.starts_with("./")) word.remove_prefix(2);
      if (removes && !word.empty() && contains("/" + path + "/", fmt::format("/{}/", word))) return true;
      removes = removes || word == "rm" || word == "mv" || word == "rimraf";
    }
  }
  return false;
}

bool lies_in_any(const std::string& path, const std::vector<std::string>& folders) {
  return std::ranges::any_of(folders, [&](const std::string& folder) { return is_within(path, folder); });
}

}  // namespace

Result<LargeParts> find_large_parts(TreeScan& tree, const Survey& survey, std::string_view commands,
                                    const IgnoredFolderFinder& find_ignored, const Deadline& deadline) {
  CostFinder costs{tree, survey, deadline};
  const int64_t whole = SMITH_TRY(costs.visit("", false));
  LargeParts large;
  if (whole <= kCopyBudget) return large;

  std::vector<std::string> costly;
  for (const auto& [path, cost] : costs.folders) costly.push_back(path);
  diff::IgnoredFolders ignored = SMITH_TRY(find_ignored(costly));
  std::vector<std::pair<int64_t, std::string>> parts;
  for (std::string& path : ignored.folders) {
    path = diff::decode_path(path);
    parts.emplace_back(costs.folders[path], path);
  }
  for (const auto& [path, cost] : costs.files) {
    if (!lies_in_any(path, ignored.folders)) parts.emplace_back(cost, path);
  }
  std::erase_if(parts, [&](const auto& part) { return may_remove(commands, part.second, survey); });
  std::ranges::sort(parts);

  int64_t spent = 0;
  size_t left = parts.size();
  for (const auto& [cost, path] : parts) {
    spent += cost;
    if (left-- > kMaxLargeParts || spent <= kCopyBudget) continue;
    (costs.files.contains(path) ? large.files : large.folders).push_back(path);
  }
  for (const std::string& path : ignored.project_files) large.project_files.push_back(diff::decode_path(path));
  return large;
}

Result<> write_large_part_layers(const fs::path& root, const Survey& survey, const LargeParts& large,
                                 const fs::path& mask, const fs::path& places) {
  // The stand-ins for .git are in the snapshot, which lies above the mask.
  Survey absent;
  for (const std::vector<std::string>* paths : {&survey.secrets, &survey.git_entries}) {
    std::ranges::copy_if(*paths, std::back_inserter(absent.secrets),
                         [&](const std::string& path) { return lies_in_any(path, large.folders); });
  }
  std::ranges::sort(absent.secrets);
  SMITH_TRY(write_mask(root, absent, mask));
  SMITH_TRY(make_folders(places));
  for (const std::string& path : large.files) SMITH_TRY(diff::write_version(places, path, {diff::Kind::file, ""}));
  return {};
}

}  // namespace smith::workspace
