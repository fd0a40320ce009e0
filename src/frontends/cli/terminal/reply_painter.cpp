#include "frontends/cli/terminal/reply_painter.h"

#include <cctype>
#include <utility>

#include "base/python_keywords.h"
#include "base/text.h"

namespace smith::cli {
namespace {

TextStyle style_of_python_word(const std::string& word) {
  if (std::isdigit(static_cast<unsigned char>(word.front())) != 0) return TextStyle::number;
  return is_python_keyword(word) ? TextStyle::keyword : TextStyle::plain;
}

}  // namespace

void ReplyPainter::paint(std::string_view text) {
  for (const char c : printable(text)) {
    if (c == '\n') {
      end_of_line();
    } else if (in_line_) {
      put(c);
    } else {
      held_ += c;
      const std::string_view start = trim(held_).substr(0, 3);
      if (std::string_view("```").starts_with(start) && held_.size() < 40) continue;
      if (std::exchange(blank_owed_, false)) screen_.write(TextStyle::plain, "\n");
      screen_.write(TextStyle::faint, in_code_ ? screen_.sign("  │ ", "  | ") : "  ");
      in_line_ = true;
      for (const char each : std::exchange(held_, {})) put(each);
    }
  }
}

void ReplyPainter::finish() {
  if (in_line_) end_of_line();
}

bool ReplyPainter::take_glued_fence() {
  const std::string_view fence = in_code_ ? "```" : "```python";
  if (quote_ != 0 || !word_.ends_with(fence)) return false;
  word_.erase(word_.size() - fence.size());
  if (in_code_) code_.erase(code_.size() - fence.size());
  return true;
}

void ReplyPainter::end_of_line() {
  const bool glued = take_glued_fence();
  end_word();
  if (in_code_ && (in_line_ || trim(held_).empty())) code_ += '\n';
  if (in_line_) {
    screen_.write(TextStyle::plain, "\n");
    in_code_ = in_code_ != glued;
  } else if (!trim(held_).empty()) {
    in_code_ = !in_code_ || trim(held_) == "```python";
    blank_owed_ = false;
  } else if (in_code_) {
    screen_.write(TextStyle::faint, screen_.sign("  │\n", "  |\n"));
  } else {
    blank_owed_ = true;
  }
  held_.clear();
  in_line_ = false;
  quote_ = 0;
}

void ReplyPainter::put(char c) {
  if (in_code_) return put_code(c);
  if (c == ' ') end_word();
  word_ += c;
}

void ReplyPainter::put_code(char c) {
  code_ += c;
  const auto byte = static_cast<unsigned char>(c);
  if (quote_ != 0) {
    const bool closes = c == quote_ && c != '#' && !word_.ends_with('\\');
    word_ += c;
    if (closes || c == ' ') end_word();
    if (closes) quote_ = 0;
  } else if (std::isalnum(byte) != 0 || c == '_' || c == '`' || byte >= 0x80) {
    word_ += c;
  } else {
    end_word();
    if (c == '"' || c == '\'' || c == '#') quote_ = c;
    word_ = c;
    end_word();
  }
}

void ReplyPainter::end_word() {
  if (word_.empty()) return;
  const std::string word = std::exchange(word_, {});
  if (in_code_)
    return screen_.write(quote_ == '#' ? TextStyle::faint
                         : quote_      ? TextStyle::literal
                                       : style_of_python_word(word),
                         word);
  const bool wraps =
      screen_.styled() && word.starts_with(' ') && screen_.column() + columns_of(word) >= screen_.width();
  screen_.write(TextStyle::plain, wraps ? "\n " + word : word);
}

}  // namespace smith::cli
