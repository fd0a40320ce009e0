#include "tools/display_marks.h"

#include <algorithm>
#include <array>

#include "base/text.h"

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

}  // namespace smith::tools
