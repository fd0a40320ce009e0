#pragma once

#include <string>
#include <string_view>

#include "frontends/cli/terminal/screen.h"

namespace smith::cli {

/// Shows one reply as it arrives: prose wrapped to the screen, and fenced code coloured behind a gutter. Every line
/// is indented, so that a model cannot pass its words off as ours.
class ReplyPainter {
 public:
  explicit ReplyPainter(Screen& screen, bool in_code = false) : screen_(screen), in_code_(in_code) {}

  void paint(std::string_view text);
  /// Shows what was held back, and ends the line.
  void finish();

  /// All that was shown as code.
  [[nodiscard]] const std::string& code() const { return code_; }

 private:
  void put(char c);
  void put_code(char c);
  void end_word();
  /// Removes a fence that follows code on the same line, and says whether there was one.
  bool take_glued_fence();
  void end_of_line();

  Screen& screen_;
  bool in_code_;
  std::string held_;      ///< The start of a line, while it may be a fence.
  bool in_line_ = false;  ///< The line is no fence, and is being shown.
  bool blank_owed_ = false;
  std::string word_;
  char quote_ = 0;  ///< The quote of the string, or the # of the comment, that the line is in.
  std::string code_;
};

}  // namespace smith::cli
