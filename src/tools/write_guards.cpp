#include "tools/write_guards.h"

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <vector>

#include "base/text.h"
#include "tools/document.h"

namespace smith::tools {
namespace {

/// Whether the line is `start`, a number, and then text that begins with `rest`.
bool is_mark_line(std::string_view line, std::string_view start, std::string_view rest) {
  if (!line.starts_with(start)) return false;
  const size_t end = line.find_first_not_of("0123456789,", start.size());
  return end != std::string_view::npos && end > start.size() && line.substr(end).starts_with(rest);
}

bool has_cut_mark(const std::vector<std::string_view>& lines) {
  return std::ranges::any_of(lines, [](std::string_view line) {
    return is_mark_line(line, "[... ", " bytes left out ...]") || is_mark_line(line, "[", " lines in all; go on ") ||
           line.starts_with("[long lines are whole in ");
  });
}

bool has_exit_code(const std::vector<std::string_view>& lines) {
  return std::ranges::any_of(lines, [](std::string_view line) { return is_mark_line(line, "[exit code ", "]"); });
}

/// A change may have added lines, so it is enough that most are numbered.
bool has_line_numbers(const std::vector<std::string_view>& lines) {
  const auto count = std::ranges::count_if(lines, [](std::string_view line) { return is_mark_line(line, "", ": "); });
  return 2 * static_cast<size_t>(count) > lines.size();
}

size_t hash_of_line(std::string_view line) { return std::hash<std::string_view>()(trim(line)); }

}  // namespace

Result<> refuse_display_marks(std::string_view old, std::string_view content) {
  const std::array kinds{std::pair{&has_cut_mark, "a mark where a tool's result was cut"},
                         std::pair{&has_exit_code, "run_command's exit code"},
                         std::pair{&has_line_numbers, "read_file's line numbers"}};
  const std::vector<std::string_view> lines = split_lines(content);
  for (const auto& [has_kind, kind] : kinds) {
    if (!has_kind(lines) || has_kind(split_lines(old))) continue;
    return fail(Cause::input,
                "nothing was written, since the content has {}. Start from read_file(...).text or "
                "run_command(...).stdout, or use edit_file. If you do mean this content, remove the file first",
                kind);
  }
  return {};
}

void Latin1Lines::add(std::string_view bytes) {
  if (bytes.empty()) return;
  const std::string text = readable(bytes, LineEnds::exact);
  const std::vector<std::string_view> stored = lines_with_ends(bytes);
  const std::vector<std::string_view> lines = lines_with_ends(text);
  for (size_t at = 0; at < lines.size(); ++at) {
    if (!is_utf8(stored[at])) hashes_.insert(hash_of_line(lines[at]));
  }
}

Result<> Latin1Lines::refuse_as_utf8(std::string_view before, std::string_view after) const {
  if (hashes_.empty()) return {};
  std::unordered_set<std::string_view> own;
  for (const std::string_view line : split_lines(before)) own.insert(trim(line));
  for (const std::string_view line : split_lines(after)) {
    if (!hashes_.contains(hash_of_line(line)) || own.contains(trim(line))) continue;
    return fail(Cause::input,
                "nothing was written, since this line was not UTF-8 and was read as Latin-1: {}\nPass "
                "encoding='latin-1' to keep its bytes, or encoding='utf-8' if its letters are right",
                shorten(trim(line), 100));
  }
  return {};
}

}  // namespace smith::tools
