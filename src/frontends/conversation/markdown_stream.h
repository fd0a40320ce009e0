#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace smith::conversation {

/// Cuts Markdown that is still arriving into pieces that can be rendered one by one, and so printed for good.
class MarkdownStream {
 public:
  /// Where a model acts by fenced blocks, it is only known at the end of its reply whether a block of Python is
  /// there to be run or to be read. `holds_python` keeps such a block back, with all that follows it.
  explicit MarkdownStream(bool holds_python = false) : holds_python_(holds_python) {}

  void add(std::string_view text);

  /// Removes and gives the blocks that no later text can change.
  std::string take_finished();

  /// What has not been taken.
  [[nodiscard]] std::string_view rest() const { return text_; }
  /// The part of that before a block that is kept back.
  [[nodiscard]] std::string_view rest_before_python() const { return rest().substr(0, python_.value_or(text_.size())); }
  /// The same, less a last line that may yet turn out to open such a block.
  [[nodiscard]] std::string_view certain_prose() const;

 private:
  void take_in_line(std::string_view line);

  bool holds_python_;
  std::string text_;
  size_t scanned_ = 0;  ///< These three are positions in `text_`.
  size_t finished_ = 0;
  std::optional<size_t> python_;
  std::string fence_;  ///< The opening fence of the block that the scan is in.
  bool follows_blank_line_ = false;
};

}  // namespace smith::conversation
