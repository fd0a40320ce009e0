#include "frontends/cli/terminal/screen.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "frontends/cli/terminal/output.h"
#include "frontends/cli/terminal/terminal.h"

namespace smith::cli {

Screen::Screen() : styled_(is_styled_terminal(STDERR_FILENO)) {}

size_t Screen::width() const { return std::clamp<size_t>(terminal_columns(STDERR_FILENO).value_or(100), 20, 110); }

void Screen::write(TextStyle style, std::string_view text) {
  // The terminal's own sixteen colours, which suit its background, whatever that is.
  constexpr std::array kCodes{"", "2", "1", "1;32", "31", "33", "35", "32", "36"};
  const std::string safe = printable(text);
  if (safe.empty()) return;
  if (std::exchange(waiting_, false)) pending_ += "\r\033[K";
  const bool has_style = styled_ && style != TextStyle::plain;
  pending_ += has_style ? fmt::format("\033[{}m{}\033[0m", kCodes.at(static_cast<size_t>(style)), safe) : safe;
  const size_t line_break = safe.rfind('\n');
  column_ = line_break == std::string::npos ? column_ + columns_of(safe) : columns_of(safe.substr(line_break + 1));
}

void Screen::end_line() {
  if (std::exchange(waiting_, false)) pending_ += "\r\033[K";
  if (column_ > 0) write(TextStyle::plain, "\n");
}

void Screen::line(TextStyle style, std::string_view text) {
  end_line();
  write(style, replace_all(trim_end(text), "\n", "\n  "));
  write(TextStyle::plain, "\n");
}

void Screen::show_waiting(std::string_view text) {
  if (!styled_) return;
  end_line();
  write(TextStyle::faint, first_bytes(text, width() - 1));
  column_ = 0;
  waiting_ = true;
}

void Screen::flush() {
  write_to_stderr(pending_);
  pending_.clear();
}

}  // namespace smith::cli
