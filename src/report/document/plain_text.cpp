#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "base/text.h"
#include "report/document/document.h"
#include "report/document/escape.h"
#include "report/document/scale.h"

namespace smith::report {
namespace {

std::string_view first_characters(std::string_view text, size_t count) {
  for (size_t at = 0; at < text.size(); ++at)
    if ((text[at] & 0xC0) != 0x80 && count-- == 0) return text.substr(0, at);
  return text;
}

/// Headings start at the margin and all else is indented, so that a model cannot pass its words off as ours.
class TextWriter {
 public:
  TextWriter(size_t width, bool styled) : width_(std::max<size_t>(width, 40)), styled_(styled) {}

  std::string write(const Document& document) {
    text_ += painted(Tone::faint, visible_line(document.subject)) + "\n";
    text_ += bold(painted(document.tone, visible_line(document.headline))) + "\n";
    if (!document.lead.empty()) add(Note{document.lead});
    text_ += "\n";
    blocks(document.opening);
    for (const Section& section : document.sections) {
      const size_t before = text_.size();
      text_ += "\n" + bold(visible_line(section.title)) + "\n";
      const size_t titled = text_.size();
      blocks(section.blocks);
      if (text_.size() == titled) text_.resize(before);
    }
    return std::move(text_);
  }

 private:
  using Rows = std::vector<std::vector<Cell>>;

  [[nodiscard]] std::string painted(Tone tone, std::string_view text) const {
    if (!styled_ || tone == Tone::plain || text.empty()) return std::string(text);
    return fmt::format("\x1b[{}m{}\x1b[0m", std::array{0, 2, 32, 31, 33}.at(static_cast<size_t>(tone)), text);
  }
  [[nodiscard]] std::string bold(const std::string& text) const {
    return styled_ ? "\x1b[1m" + text + "\x1b[0m" : text;
  }

  /// Writes wrapped text from column `indent` of the current line, and ends the line.
  void wrap(Tone tone, std::string_view rest, size_t indent) {
    const size_t room = std::max(width_, indent + 20) - indent;
    while (true) {
      std::string_view piece = first_characters(rest, room);
      const size_t space = piece.rfind(' ');
      if (piece.size() < rest.size() && space != std::string_view::npos && space > 0)
        piece = piece.substr(0, space + 1);
      rest.remove_prefix(piece.size());
      text_ += painted(tone, trim_end(piece));
      text_.resize(text_.find_last_not_of(' ') + 1);
      text_ += "\n";
      if (rest.empty()) return;
      text_.append(indent, ' ');
    }
  }

  /// Aligns the columns. The last column wraps, or is truncated if `cut` is set.
  void grid(Rows rows, bool cut = false) {
    std::vector<size_t> widths;
    for (auto& row : rows) {
      widths.resize(std::max(widths.size(), row.size()));
      for (size_t at = 0; at < row.size(); ++at) {
        row[at].text = visible_line(row[at].text);
        widths[at] = std::max(widths[at], columns_of(row[at].text));
      }
    }
    for (const auto& row : rows) {
      size_t indent = 2;
      text_ += "  ";
      for (size_t at = 0; at + 1 < row.size(); ++at) {
        if (widths[at] == 0) continue;
        text_ += painted(row[at].tone, row[at].text) + std::string(widths[at] + 2 - columns_of(row[at].text), ' ');
        indent += widths[at] + 2;
      }
      std::string last = row.back().text;
      const size_t room = std::max(width_, indent + 20) - indent;
      if (cut && columns_of(last) > room) last = std::string(first_characters(last, room - 1)) + "…";
      wrap(row.back().tone, last, indent);
    }
  }

  [[nodiscard]] Cell gauge(double share) const {
    constexpr long kCells = 16;
    std::string bar;
    for (long cell = 0; styled_ && cell < kCells; ++cell) bar += cell < std::lround(share * kCells) ? "━" : "·";
    return {bar};
  }

  void blocks(const std::vector<Block>& each) {
    for (const Block& block : each) {
      const auto* fold = std::get_if<Fold>(&block);
      if (fold == nullptr || fold->essential) flush_folds();
      std::visit([this](const auto& one) { add(one); }, block);
    }
    flush_folds();
  }

  void flush_folds() { grid(std::exchange(folds_, {}), true); }

  /// A blank line, unless a heading has just been written.
  void set_apart() {
    const std::string_view last = std::string_view(text_).substr(text_.rfind('\n', text_.size() - 2) + 1);
    if (last.starts_with(' ')) text_ += "\n";
  }

  void add(const Note& note) { grid({{{note.text, note.tone}}}); }

  void add(const Listing& listing) {
    if (!listing.label.empty()) add(Note{listing.label, Tone::faint});
    const std::string text = visible(trim_end(listing.text));
    for (const std::string_view line : split_lines(text)) {
      Tone tone = listing.tone;
      if (listing.syntax == Syntax::diff)
        tone = line.starts_with('+') ? Tone::good : line.starts_with('-') ? Tone::bad : Tone::plain;
      text_ += painted(Tone::faint, "  | ");
      wrap(tone, replace_all(line, "\t", "    "), 4);
    }
  }

  void add(const Tiles& tiles) {
    Rows rows;
    for (const Tile& tile : tiles)
      rows.push_back({{tile.label},
                      {tile.value, tile.tone},
                      tile.share ? gauge(*tile.share) : Cell{},
                      {tile.detail, Tone::faint}});
    grid(std::move(rows));
  }

  void add(const Facts& facts) {
    Rows rows;
    for (const Fact& fact : facts)
      rows.push_back({{fact.name, Tone::faint}, {replace_all(fact.value, "\n", "; "), fact.tone}});
    grid(std::move(rows));
  }

  void add(const Table& table) {
    Rows rows(1);
    for (const std::string& name : table.head) rows[0].push_back({name, Tone::faint});
    rows.insert(rows.end(), table.rows.begin(), table.rows.end());
    set_apart();
    grid(std::move(rows));
  }

  void add(const ColumnChart& /*chart*/) {}

  void add(const BarCharts& charts) {
    for (const BarChart& chart : charts) {
      set_apart();
      add(Note{chart.label, Tone::faint});
      Rows rows;
      const double full = end_of_scale(chart);
      for (const BarChart::Bar& bar : chart.bars)
        rows.push_back({{bar.label}, gauge(share_of(bar.value, full)), {bar.text}});
      grid(std::move(rows));
    }
  }

  void add(const Fold& fold) {
    folds_.push_back({{fold.title}, {fold.badge, fold.tone}, {fold.figures, Tone::faint}, {fold.gist}});
    if (!fold.essential) return;
    flush_folds();
    blocks(fold.blocks);
  }

  size_t width_;
  bool styled_;
  std::string text_;
  Rows folds_;  ///< The titles of consecutive folds, which are aligned as one table.
};

}  // namespace

std::string to_plain_text(const Document& document, size_t width, bool styled) {
  return TextWriter(width, styled).write(document);
}

}  // namespace smith::report
