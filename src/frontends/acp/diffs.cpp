#include "frontends/acp/diffs.h"

#include <algorithm>
#include <map>
#include <optional>

#include "base/text.h"
#include "frontends/acp/content.h"
#include "frontends/conversation/step_summary.h"
#include "report/document/patch_files.h"
#include "workspace/diff/changes.h"

namespace smith::acp {
namespace {

constexpr size_t kMaxWholeFileBytes = 256 << 10;
/// For one tool call, so that its message stays within what clients read.
constexpr size_t kMaxShownDiffBytes = 4 << 20;

struct HunkSides {
  uint64_t old_line = 0;
  uint64_t new_line = 0;
  std::string old_text;
  std::string new_text;
};

std::vector<HunkSides> sides_of_hunks(std::string_view hunks) {
  std::vector<HunkSides> sides;
  char last = 0;
  for (const std::string_view line : split(hunks, '\n')) {
    if (line.starts_with("@@")) sides.push_back({report::hunk_start(line, '-'), report::hunk_start(line, '+')});
    if (line.empty() || sides.empty()) continue;
    for (const auto& [sign, text] : {std::pair('-', &sides.back().old_text), {'+', &sides.back().new_text}}) {
      if (line[0] == ' ' || line[0] == sign) text->append(line.substr(1)).append("\n");
      // "\ No newline at end of file"
      if (line[0] == '\\' && (last == ' ' || last == sign)) text->pop_back();
    }
    last = line[0];
  }
  return sides;
}

/// Nothing if the hunks are for another text.
std::optional<std::string> with_hunks_applied(std::string_view text, std::string_view hunks) {
  std::string patched;
  uint64_t line = 1;
  for (const HunkSides& hunk : sides_of_hunks(hunks)) {
    for (; line < hunk.old_line; ++line) {
      const size_t end = text.find('\n');
      if (end == std::string_view::npos) return std::nullopt;
      patched += text.substr(0, end + 1);
      text.remove_prefix(end + 1);
    }
    if (!text.starts_with(hunk.old_text)) return std::nullopt;
    text.remove_prefix(hunk.old_text.size());
    line += static_cast<uint64_t>(std::ranges::count(hunk.old_text, '\n'));
    patched += hunk.new_text;
  }
  return patched.append(text);
}

using DiffsByPath = std::map<std::string, report::FileDiff>;

DiffsByPath diffs_by_path(std::string_view patch) {
  DiffsByPath files;
  while (!patch.empty()) {
    const report::FileDiff file = report::take_file(patch);
    files.emplace(report::path_in(file.header), file);
  }
  return files;
}

std::optional<HunkSides> whole_file(const fs::path& file, const report::FileDiff& before,
                                    const report::FileDiff& after) {
  Result<std::string> original = std::string();
  if (!contains(before.header, "\nnew file") && !contains(after.header, "\nnew file")) {
    if (std::error_code ignored; !fs::is_regular_file(fs::symlink_status(file, ignored))) return std::nullopt;
    original = read_file(file, kMaxWholeFileBytes);
  }
  if (!original) return std::nullopt;
  std::optional<std::string> old_text = with_hunks_applied(*original, before.hunks);
  std::optional<std::string> new_text = with_hunks_applied(*original, after.hunks);
  if (!old_text || !new_text) return std::nullopt;
  return HunkSides{.old_text = std::move(*old_text), .new_text = std::move(*new_text)};
}

/// The line of the first difference, from 1.
uint64_t first_changed_line(const HunkSides& sides) {
  const auto differs = std::ranges::mismatch(sides.old_text, sides.new_text).in2;
  return std::max<uint64_t>(sides.new_line, 1) +
         static_cast<uint64_t>(std::count(sides.new_text.begin(), differs, '\n'));
}

}  // namespace

ShownEdits show_edits(const fs::path& project, std::string_view before, std::string_view after) {
  constexpr std::string_view kRenamedTo = " → ";
  DiffsByPath earlier = diffs_by_path(before);
  DiffsByPath later = diffs_by_path(after);
  ShownEdits shown;
  size_t bytes = 0;
  int64_t left_out = 0;
  for (const conversation::FileEdit& edit : conversation::edits_between(before, after)) {
    shown.paths.push_back(edit.path);
    const size_t arrow = edit.path.find(kRenamedTo);
    const bool is_renamed = arrow != std::string::npos && contains(later[edit.path].header, "\nrename to ");
    const std::string path = is_renamed ? edit.path.substr(arrow + kRenamedTo.size()) : edit.path;
    if (bytes + edit.hunks.size() > kMaxShownDiffBytes || !workspace::diff::is_patchable(path)) {
      ++left_out;
      continue;
    }
    const std::string file = project / path;
    std::vector<HunkSides> sides = sides_of_hunks(edit.hunks);
    if (std::optional<HunkSides> whole = whole_file(file, earlier[edit.path], later[edit.path]);
        whole && !sides.empty())
      sides = {std::move(*whole)};

    bytes += 4 * file.size();
    if (is_renamed || sides.empty() || (!edit.kind.empty() && edit.kind != "new"))
      shown.content.push_back(text_content(as_prose(edit.path + (edit.kind.empty() ? "" : ": " + edit.kind))));
    for (const HunkSides& each : sides) {
      bytes += each.old_text.size() + each.new_text.size() + file.size();
      const Json old_text = edit.kind.starts_with("new") ? Json() : Json(each.old_text);
      shown.content.push_back({{"type", "diff"}, {"path", file}, {"oldText", old_text}, {"newText", each.new_text}});
    }
    shown.locations.push_back({{"path", file}, {"line", sides.empty() ? 1 : first_changed_line(sides.front())}});
  }
  if (left_out > 0) {
    shown.content.push_back(
        text_content(fmt::format("Too large to show here: {}. /diff has all.", counted(left_out, "more file"))));
  }
  return shown;
}

}  // namespace smith::acp
