#pragma once

#include <string>
#include <string_view>

namespace smith::cli {

enum class TextStyle { plain, faint, bold, good, bad, notice, keyword, literal, number };

/// Standard error, as a page that is written from top to bottom. All text passes through `printable`, so the only
/// escape sequences are ours, and there are none without a terminal or under NO_COLOR.
class Screen {
 public:
  Screen();

  [[nodiscard]] bool styled() const { return styled_; }
  /// `fancy` on a styled screen, and `ascii` on a plain one.
  [[nodiscard]] std::string_view sign(std::string_view fancy, std::string_view ascii) const {
    return styled_ ? fancy : ascii;
  }
  /// Columns, up to a width that reads well.
  [[nodiscard]] size_t width() const;
  [[nodiscard]] size_t column() const { return column_; }

  void write(TextStyle style, std::string_view text);
  /// Ends the line, unless it is empty, and erases what `show_waiting` said.
  void end_line();
  /// On a line of its own. Any further lines of `text` are indented.
  void line(TextStyle style, std::string_view text);
  /// Says what is being waited for, until the next `write`. A plain screen leaves it out.
  void show_waiting(std::string_view text);
  void flush();

 private:
  bool styled_;
  bool waiting_ = false;
  size_t column_ = 0;
  std::string pending_;
};

}  // namespace smith::cli
