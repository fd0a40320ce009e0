#include "frontends/chat/screen/display.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace smith::chat {
namespace {

/// Synchronised output and a hidden cursor keep a frame from flickering.
constexpr std::string_view kFrameStart = "\033[?2026h\033[?25l";
constexpr std::string_view kFrameEnd = "\033[?25h\033[?2026l";
constexpr std::string_view kEraseRow = "\033[2K";
constexpr std::string_view kEraseBelow = "\033[J";
constexpr std::string_view kWrappingOff = "\033[?7l";
constexpr std::string_view kWrappingOn = "\033[?7h";

std::string cursor_up(size_t rows) { return rows == 0 ? "" : fmt::format("\033[{}A", rows); }
std::string cursor_right(size_t columns) { return columns == 0 ? "" : fmt::format("\033[{}C", columns); }

/// A row that has scrolled off the screen cannot be erased, so the area loses its top, or else its bottom.
void fit_to_screen(LiveArea& live, ScreenSize size) {
  const size_t dropped = std::min(live.rows.size() - std::min(live.rows.size(), size.rows), live.cursor.row);
  live.rows.erase(live.rows.begin(), live.rows.begin() + static_cast<ptrdiff_t>(dropped));
  live.rows.resize(std::min(live.rows.size(), size.rows));
  live.cursor.row -= dropped;
  for (Line& row : live.rows) row = cut_to(row, size.columns - 1);
}

}  // namespace

std::string Display::encoded(const Line& line) const {
  return abilities_.has_colours ? line.with_escape_codes() : line.text();
}

size_t Display::rows_above_cursor(size_t columns) const {
  if (!abilities_.rewraps) return shown_.cursor.row;
  size_t rows = shown_.cursor.column / columns;
  for (size_t at = 0; at < shown_.cursor.row; ++at)
    rows += wrapped({shown_.rows[at]}, columns, Breaks::anywhere).size();
  return rows;
}

std::string Display::frame(const Lines& lines, LiveArea live, ScreenSize size) {
  if (!abilities_.can_redraw) return frame_without_redrawing(lines, live);
  fit_to_screen(live, size);
  // Terminals disagree about the width of some emoji. Without wrapping, that cannot change the number of rows.
  std::string area(kWrappingOff);
  for (size_t at = 0; at < live.rows.size(); ++at)
    area += fmt::format("{}{}{}", at == 0 ? "" : "\r\n", kEraseRow, encoded(live.rows[at]));
  area += fmt::format("{}{}\r", kEraseBelow, kWrappingOn);
  if (!live.rows.empty()) area += cursor_up(live.rows.size() - 1 - live.cursor.row) + cursor_right(live.cursor.column);
  area += kFrameEnd;
  // The size is part of what is compared, since a new one calls for a new frame.
  const std::string key = fmt::format("{}x{}{}", size.columns, size.rows, area);
  if (std::exchange(shown_bytes_, key) == key && lines.empty()) return {};

  std::string bytes = fmt::format("{}\r{}", kFrameStart, cursor_up(rows_above_cursor(size.columns)));
  for (const Line& line : lines) bytes += fmt::format("{}{}\r\n", kEraseRow, encoded(line));
  shown_ = std::move(live);
  return bytes + area;
}

std::string Display::frame_without_redrawing(const Lines& lines, const LiveArea& live) {
  std::vector<std::string> rows;
  for (const Line& row : live.rows) rows.push_back(row.text());
  const std::string prompt = join(rows, "\n");
  if (prompt == shown_bytes_ && lines.empty()) return {};
  std::string bytes = std::exchange(shown_bytes_, prompt).empty() ? "" : "\n";
  for (const Line& line : lines) bytes += line.text() + "\n";
  return bytes + prompt;
}

void Display::forget_live_area() {
  shown_ = {};
  shown_bytes_.clear();
}

}  // namespace smith::chat
