#include "frontends/chat/text/line.h"

#include <fmt/format.h>

#include "base/text.h"

namespace smith::chat {
namespace {

std::string escape_code_of(const Style& style) {
  std::vector<std::string> parameters;
  if (style.bold) parameters.emplace_back("1");
  if (style.faint) parameters.emplace_back("2");
  if (style.italic) parameters.emplace_back("3");
  if (style.underlined) parameters.emplace_back("4");
  if (style.struck) parameters.emplace_back("9");
  if (style.colour != Colour::none) parameters.push_back(std::to_string(static_cast<int>(style.colour)));
  return fmt::format("\x1b[{}m", join(parameters, ";"));
}

void add_rows(Lines& rows, const Line& line, size_t columns, Breaks breaks) {
  std::vector<Grapheme> graphemes;
  std::vector<Style> styles;
  for (const Line::Span& span : line.spans()) {
    for (const Grapheme& each : graphemes_of(span.text)) graphemes.push_back(each);
    styles.resize(graphemes.size(), span.style);
  }
  std::vector<size_t> starts = row_starts(graphemes, columns, breaks);
  starts.push_back(graphemes.size());
  for (size_t row = 0; row + 1 < starts.size(); ++row) {
    size_t end = starts[row + 1];
    while (breaks == Breaks::between_words && end > starts[row] && graphemes[end - 1].bytes == " ") --end;
    rows.emplace_back();
    for (size_t at = starts[row]; at < end; ++at) rows.back().add(graphemes[at].bytes, styles[at]);
  }
}

}  // namespace

Line& Line::add(std::string_view text, Style style) {
  if (text.empty()) return *this;
  if (spans_.empty() || spans_.back().style != style) spans_.push_back({.style = style});
  spans_.back().text += visible(text);
  return *this;
}

Line& Line::add(const Line& other) {
  spans_.insert(spans_.end(), other.spans_.begin(), other.spans_.end());
  return *this;
}

std::string Line::text() const {
  std::string text;
  for (const Span& span : spans_) text += span.text;
  return text;
}

std::string Line::with_escape_codes() const {
  std::string text;
  for (const Span& span : spans_)
    text += span.style == Style{} ? span.text : escape_code_of(span.style) + span.text + "\x1b[0m";
  return text;
}

void append(Lines& lines, const Lines& more) { lines.insert(lines.end(), more.begin(), more.end()); }

Lines lines_of(std::string_view text, Style style) {
  Lines lines;
  for (const std::string_view line : split_lines(text)) lines.emplace_back(line, style);
  return lines;
}

Lines wrapped(const Lines& lines, size_t columns, Breaks breaks) {
  Lines rows;
  for (const Line& line : lines) add_rows(rows, line, columns, breaks);
  return rows;
}

Lines marked(const Line& mark, const Lines& rows) {
  const Line indent(std::string(mark.width(), ' '));
  Lines result;
  for (const Line& row : rows)
    result.push_back(result.empty() ? Line(mark).add(row) : row.empty() ? row : Line(indent).add(row));
  return result;
}

Lines hanging(const Line& mark, const Lines& lines, size_t columns, Breaks breaks) {
  return marked(mark, wrapped(lines, room_after(mark.width(), columns), breaks));
}

Line cut_to(const Line& line, size_t columns) {
  if (line.width() <= columns) return line;
  Line kept;
  size_t used = 1;
  for (const Line::Span& span : line.spans()) {
    for (const Grapheme& each : graphemes_of(span.text)) {
      used += each.columns;
      if (used > columns) return kept.add("…", style::kFaint);
      kept.add(each.bytes, span.style);
    }
  }
  return kept;
}

}  // namespace smith::chat
