#include "frontends/chat/input/editor.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.h"

namespace smith::chat {
namespace {

bool is_name_byte(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0; }
bool is_no_space(char c) { return c != ' ' && c != '\n' && c != '\t'; }

}  // namespace

void Editor::set_text(std::string text) {
  text_ = std::move(text);
  cursor_ = text_.size();
}

void Editor::replace_from(size_t start, std::string_view text) {
  text_.replace(start, cursor_ - start, text);
  cursor_ = start + text.size();
}

size_t Editor::line_start() const { return std::string_view(text_).substr(0, cursor_).rfind('\n') + 1; }
size_t Editor::line_end() const { return std::min(text_.find('\n', cursor_), text_.size()); }

size_t Editor::character_left() const {
  const size_t start = line_start();
  if (cursor_ == start) return cursor_ == 0 ? 0 : cursor_ - 1;
  return cursor_ - graphemes_of(std::string_view(text_).substr(start, cursor_ - start)).back().bytes.size();
}

size_t Editor::character_right() const {
  const size_t end = line_end();
  if (cursor_ == end) return std::min(cursor_ + 1, text_.size());
  return cursor_ + graphemes_of(std::string_view(text_).substr(cursor_, end - cursor_)).front().bytes.size();
}

size_t Editor::word_left(bool (*is_in_word)(char)) const {
  size_t at = cursor_;
  while (at > 0 && !is_in_word(text_[at - 1])) --at;
  while (at > 0 && is_in_word(text_[at - 1])) --at;
  return at;
}

size_t Editor::word_right() const {
  size_t at = cursor_;
  while (at < text_.size() && !is_name_byte(text_[at])) ++at;
  while (at < text_.size() && is_name_byte(text_[at])) ++at;
  return at;
}

std::optional<size_t> Editor::target_of(Key key) const {
  switch (key) {
    case Key::left:
    case Key::backspace:
      return character_left();
    case Key::right:
    case Key::erase:
    case Key::control_d:
      return character_right();
    case Key::word_left:
    case Key::cut_word_left:
      return word_left(is_name_byte);
    case Key::cut_to_space:
      return word_left(is_no_space);
    case Key::word_right:
    case Key::cut_word_right:
      return word_right();
    case Key::line_start:
      return line_start();
    case Key::line_end:
      return line_end();
    case Key::cut_to_line_start:
      return std::min(line_start(), character_left());
    case Key::cut_to_line_end:
      return std::max(line_end(), character_right());
    default:
      return std::nullopt;
  }
}

bool Editor::press(const KeyPress& press, size_t columns) {
  const Key key = press.key;
  const bool cuts = key >= Key::cut_to_line_start && key <= Key::cut_word_right;
  if (!std::exchange(was_cutting_, cuts) && cuts) cut_.clear();
  if (key == Key::up || key == Key::down) return change_row(key == Key::up, columns);
  if (key == Key::text || key == Key::paste || key == Key::new_line || key == Key::yank) {
    replace_from(cursor_, key == Key::new_line ? "\n" : key == Key::yank ? cut_ : press.text);
    return true;
  }
  const std::optional<size_t> target = target_of(key);
  if (!target) return false;
  if (cuts || key == Key::backspace || key == Key::erase || key == Key::control_d) {
    const size_t start = std::min(*target, cursor_);
    const size_t bytes = std::max(*target, cursor_) - start;
    if (cuts) cut_.insert(*target < cursor_ ? 0 : cut_.size(), text_, start, bytes);
    text_.erase(start, bytes);
    cursor_ = start;
  } else {
    cursor_ = *target;
  }
  return true;
}

std::vector<std::string_view> Editor::rows(size_t columns) const {
  std::vector<std::string_view> rows;
  for (std::string_view line : split(text_, '\n')) {
    const std::vector<Grapheme> graphemes = graphemes_of(line);
    for (const size_t start : row_starts(graphemes, columns, Breaks::between_words)) {
      if (start == 0) continue;
      rows.push_back(line.substr(0, static_cast<size_t>(graphemes[start].bytes.data() - line.data())));
      line.remove_prefix(rows.back().size());
    }
    rows.push_back(line);
  }
  return rows;
}

Position Editor::cursor_among(const std::vector<std::string_view>& rows) const {
  const char* cursor = text_.data() + cursor_;
  const auto row = std::ranges::upper_bound(rows, cursor, {}, [](std::string_view each) { return each.data(); }) - 1;
  return {static_cast<size_t>(row - rows.begin()), width_of({row->data(), cursor})};
}

bool Editor::change_row(bool goes_up, size_t columns) {
  const std::vector<std::string_view> all = rows(columns);
  const Position now = cursor_among(all);
  if (goes_up ? now.row == 0 : now.row + 1 == all.size()) return false;
  const size_t row = goes_up ? now.row - 1 : now.row + 1;
  std::vector<Grapheme> graphemes = graphemes_of(all[row]);
  // The end of a row that wraps is the start of the next.
  if (row + 1 < all.size() && all[row + 1].data() == all[row].data() + all[row].size()) graphemes.pop_back();
  cursor_ = static_cast<size_t>(all[row].data() - text_.data());
  size_t column = 0;
  for (const Grapheme& each : graphemes) {
    column += each.columns;
    if (column <= now.column) cursor_ += each.bytes.size();
  }
  return true;
}

Editor::Layout Editor::layout(size_t columns) const {
  const std::vector<std::string_view> all = rows(columns);
  Layout layout{.cursor = cursor_among(all)};
  layout.cursor.column = std::min(layout.cursor.column, columns);
  for (const std::string_view row : all) layout.rows.emplace_back(row.substr(0, row.find_last_not_of(' ') + 1));
  return layout;
}

}  // namespace smith::chat
