#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/text.h"
#include "report/document/document.h"
#include "report/document/escape.h"

namespace smith::report {
namespace {

/// Longer than any run of backticks in `text`, so that nothing there can close it.
std::string fence_for(std::string_view text) {
  size_t longest = 2;
  size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  std::string fence;
  return fence.append(longest + 1, '`');
}

class MarkdownWriter {
 public:
  std::string write(const Document& document) {
    heading(document.headline);
    paragraph(markdown_text(document.subject));
    paragraph(markdown_text(document.lead));
    blocks(document.opening);
    ++depth_;
    for (const Section& section : document.sections) {
      const size_t before = text_.size();
      heading(section.title);
      const size_t titled = text_.size();
      blocks(section.blocks);
      if (text_.size() == titled) text_.resize(before);
    }
    text_.pop_back();
    return std::move(text_);
  }

 private:
  void paragraph(std::string_view markdown) {
    if (!markdown.empty()) text_.append(markdown).append("\n\n");
  }
  void heading(std::string_view title) { paragraph(std::string(depth_, '#') + " " + markdown_text(title)); }

  void row(const std::vector<std::string>& cells) {
    for (const std::string& cell : cells) text_ += "| " + markdown_text(cell) + " ";
    text_ += "|\n";
  }
  void table(const std::vector<std::string>& head, const std::vector<std::vector<std::string>>& rows) {
    row(head);
    for (size_t column = 0; column < head.size(); ++column) text_ += "|---";
    text_ += "|\n";
    for (const auto& cells : rows) row(cells);
    text_ += "\n";
  }

  void blocks(const std::vector<Block>& each) {
    for (const Block& block : each) std::visit([this](const auto& one) { add(one); }, block);
  }

  void add(const Note& note) {
    paragraph((note.tone == Tone::bad || note.tone == Tone::notice ? "> " : "") + markdown_text(note.text));
  }

  void add(const Listing& listing) {
    if (!listing.label.empty()) paragraph("**" + markdown_text(listing.label) + "**");
    const std::string text = visible(trim_end(listing.text));
    const char* language = std::array{"text", "text", "python", "diff"}.at(static_cast<size_t>(listing.syntax));
    paragraph(fmt::format("{0}{1}\n{2}\n{0}", fence_for(text), language, text));
  }

  void add(const Tiles& tiles) {
    std::vector<std::string> labels;
    std::vector<std::string> values;
    for (const Tile& tile : tiles) {
      labels.push_back(tile.label);
      values.push_back(tile.detail.empty() ? tile.value : fmt::format("{} ({})", tile.value, tile.detail));
    }
    table(labels, {values});
  }

  void add(const Facts& facts) {
    for (const Fact& fact : facts)
      text_ += fmt::format("- **{}:** {}\n", markdown_text(fact.name), markdown_text(fact.value));
    text_ += "\n";
  }

  void add(const Table& whole) {
    std::vector<std::vector<std::string>> rows;
    for (const auto& cells : whole.rows) {
      rows.emplace_back();
      for (const Cell& cell : cells) rows.back().push_back(cell.text);
    }
    table(whole.head, rows);
  }

  void add(const ColumnChart& /*chart*/) {}

  void add(const BarCharts& charts) {
    for (const BarChart& chart : charts) {
      std::vector<std::vector<std::string>> rows;
      for (const BarChart::Bar& bar : chart.bars) rows.push_back({bar.label, bar.text});
      table({chart.label, ""}, rows);
    }
  }

  void add(const Fold& fold) {
    ++depth_;
    heading(fold.badge.empty() ? fold.title : fmt::format("{} ({})", fold.title, fold.badge));
    paragraph(markdown_text(fold.figures));
    blocks(fold.blocks);
    --depth_;
  }

  std::string text_;
  size_t depth_ = 1;
};

}  // namespace

std::string to_markdown(const Document& document) { return MarkdownWriter().write(document); }

}  // namespace smith::report
