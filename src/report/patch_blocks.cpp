#include "report/patch_blocks.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "report/document/patch_files.h"
#include "report/figures.h"

namespace smith::report {
namespace {

constexpr size_t kFilesShown = 200;
constexpr size_t kFileLines = 1'000;
constexpr size_t kFileBytes = 100'000;
constexpr size_t kPatchLines = 5'000;
constexpr size_t kPatchBytes = 500'000;
constexpr size_t kLinesOpen = 300;  ///< Once this many lines are shown, the remaining files start collapsed.

std::string_view first_lines(std::string_view text, size_t count) {
  size_t end = 0;
  for (; count > 0 && end < text.size(); --count) end = std::min(text.find('\n', end), text.size() - 1) + 1;
  return text.substr(0, end);
}

std::string tally(int64_t added, int64_t removed) {
  return fmt::format("+{} −{}", with_commas(added), with_commas(removed));
}

}  // namespace

std::vector<Block> patch_blocks(std::string_view patch) {
  std::vector<Block> blocks;
  size_t files = 0;
  size_t lines = 0;
  size_t bytes = 0;
  FileDiff all;
  while (!patch.empty()) {
    const FileDiff file = take_file(patch);
    all.added += file.added;
    all.removed += file.removed;
    if (++files > kFilesShown) continue;

    const std::string_view shown = first_lines(first_bytes(file.hunks, std::min(kFileBytes, kPatchBytes - bytes)),
                                               std::min(kFileLines, kPatchLines - lines));
    bytes += shown.size();
    lines += static_cast<size_t>(std::ranges::count(shown, '\n'));
    Fold fold{.title = gist_of(path_in(file.header), 500), .badge = kind_of_change(file.header), .tone = Tone::faint};
    fold.open = fold.essential = lines <= kLinesOpen && bytes <= kLinesOpen * 200 && !shown.empty();
    if (!shown.empty()) fold.blocks.emplace_back(Listing{.text = std::string(shown), .syntax = Syntax::diff});
    if (file.hunks.empty()) {
      const std::string_view header = file.header.substr(0, file.header.find("\nGIT binary patch"));
      fold.blocks.emplace_back(Listing{.text = std::string(first_bytes(header, 2'000))});
    } else {
      fold.figures = tally(file.added, file.removed);
    }
    if (const size_t rest = file.hunks.size() - shown.size(); rest > 0)
      fold.blocks.emplace_back(Note{fmt::format("Not shown: {}. See patch.diff.", format_bytes(rest)), Tone::notice});
    blocks.emplace_back(std::move(fold));
  }
  if (files > 1) {
    const std::string more = files > kFilesShown ? fmt::format(". The first {} are listed.", kFilesShown) : "";
    blocks.insert(blocks.begin(), Note{fmt::format("{}, {}{}", counted(static_cast<int64_t>(files), "file"),
                                                   tally(all.added, all.removed), more),
                                       Tone::faint});
  }
  return blocks;
}

}  // namespace smith::report
