#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/chat/text/graphemes.h"

namespace smith::chat {

/// The terminal's own colours, so that they suit a light theme and a dark one. The values are those of ANSI.
enum class Colour : uint8_t { none = 0, red = 31, green = 32, yellow = 33, blue = 34, magenta = 35, cyan = 36 };

struct Style {
  Colour colour = Colour::none;
  bool bold = false;
  bool faint = false;
  bool italic = false;
  bool underlined = false;
  bool struck = false;

  bool operator==(const Style&) const = default;
};

namespace style {
inline constexpr Style kBold{.bold = true};
inline constexpr Style kFaint{.faint = true};
inline constexpr Style kGood{Colour::green};
inline constexpr Style kBad{Colour::red};
inline constexpr Style kWarning{Colour::yellow};
inline constexpr Style kAccent{Colour::cyan};
}  // namespace style

/// A line of styled text. All text passes through `visible` on its way in, so the only escape codes are ours.
class Line {
 public:
  struct Span {
    std::string text;
    Style style;
  };

  Line() = default;
  explicit Line(std::string_view text, Style style = {}) { add(text, style); }

  Line& add(std::string_view text, Style style = {});
  Line& add(const Line& other);

  [[nodiscard]] const std::vector<Span>& spans() const { return spans_; }
  [[nodiscard]] bool empty() const { return spans_.empty(); }
  [[nodiscard]] size_t width() const { return width_of(text()); }
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string with_escape_codes() const;

 private:
  std::vector<Span> spans_;
};

using Lines = std::vector<Line>;

void append(Lines& lines, const Lines& more);

/// A `Line` for each line of `text`.
Lines lines_of(std::string_view text, Style style = {});

/// Breaks lines into rows of at most `columns` columns.
Lines wrapped(const Lines& lines, size_t columns, Breaks breaks = Breaks::between_words);

/// Puts `mark` before the first row, and as many spaces before the others.
Lines marked(const Line& mark, const Lines& rows);

/// Wraps lines so that they fit in `columns` with their mark.
Lines hanging(const Line& mark, const Lines& lines, size_t columns, Breaks breaks = Breaks::between_words);

/// As much as fits in `columns`, ending in an ellipsis if that is not all.
Line cut_to(const Line& line, size_t columns);

/// What is left of `columns` after `used`. It always has room for a wide character.
inline size_t room_after(size_t used, size_t columns) { return columns > used + 2 ? columns - used : 2; }

}  // namespace smith::chat
