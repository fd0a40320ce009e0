#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frontends/chat/input/keys.h"
#include "frontends/chat/text/line.h"

namespace smith::chat {

struct Position {
  size_t row = 0;
  size_t column = 0;

  bool operator==(const Position&) const = default;
};

/// The message that is being typed, with the usual Emacs keys. It neither reads nor writes the terminal.
///
/// libedit, which `smith sandbox` uses, cannot do this job. It draws its own line and knows of nothing around it, so
/// there can be no status line or menu below it, nor output above it while it waits. It has no bracketed paste, and no
/// movement between the lines of one message.
class Editor {
 public:
  struct Layout {
    Lines rows;
    Position cursor;
  };

  [[nodiscard]] const std::string& text() const { return text_; }
  /// A position in `text`.
  [[nodiscard]] size_t cursor() const { return cursor_; }

  /// Puts the cursor at the end.
  void set_text(std::string text);
  /// Replaces what lies between `start` and the cursor.
  void replace_from(size_t start, std::string_view text);

  /// Does what a key for typing, moving or cutting asks. Gives false for any other key, and for `up` in the first row
  /// and `down` in the last. `columns` is the width of a row.
  bool press(const KeyPress& press, size_t columns);

  /// The cursor may be just past the last column.
  [[nodiscard]] Layout layout(size_t columns) const;

 private:
  [[nodiscard]] size_t line_start() const;
  [[nodiscard]] size_t line_end() const;
  [[nodiscard]] size_t character_left() const;
  [[nodiscard]] size_t character_right() const;
  [[nodiscard]] size_t word_left(bool (*is_in_word)(char)) const;
  [[nodiscard]] size_t word_right() const;
  /// Where a key moves the cursor to, or what it removes up to.
  [[nodiscard]] std::optional<size_t> target_of(Key key) const;
  /// The text of each row, without line endings.
  [[nodiscard]] std::vector<std::string_view> rows(size_t columns) const;
  [[nodiscard]] Position cursor_among(const std::vector<std::string_view>& rows) const;
  bool change_row(bool goes_up, size_t columns);

  std::string text_;
  size_t cursor_ = 0;
  std::string cut_;  ///< What Ctrl-Y brings back.
  bool was_cutting_ = false;
};

}  // namespace smith::chat
