#include "frontends/chat/text/markdown.h"

#include <md4c.h>

#include <map>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "frontends/chat/text/code.h"
#include "frontends/chat/text/table.h"

namespace smith::chat {
namespace {

std::string_view attribute_text(const MD_ATTRIBUTE& attribute) { return {attribute.text, attribute.size}; }

std::string_view decoded_entity(std::string_view entity) {
  static const std::map<std::string_view, std::string_view> known = {{"&amp;", "&"},   {"&lt;", "<"},  {"&gt;", ">"},
                                                                     {"&quot;", "\""}, {"&#39;", "'"}, {"&nbsp;", " "}};
  return known.contains(entity) ? known.at(entity) : entity;
}

/// Takes md4c's callbacks, and collects rows.
class MarkdownRenderer {
 public:
  explicit MarkdownRenderer(size_t columns) : columns_(columns) {}

  void enter_block(MD_BLOCKTYPE type, const void* detail);
  void leave_block(MD_BLOCKTYPE type, const void* detail);
  void enter_span(MD_SPANTYPE type);
  void leave_span(MD_SPANTYPE type, const void* detail);
  void add_text(MD_TEXTTYPE type, std::string_view text);
  Lines take_rows() { return std::move(rows_); }

 private:
  /// What a list item or a quotation puts before its rows.
  struct Margin {
    Line first;
    Line later;
    bool has_rows = false;
  };

  void enter_item(const MD_BLOCK_LI_DETAIL& item);
  void add_margin(Margin margin);
  [[nodiscard]] size_t room() const;
  void end_line();
  void emit(const Lines& rows);

  size_t columns_;
  Lines rows_;
  Line line_;
  std::vector<Style> styles_{Style{}};
  std::vector<Margin> margins_;
  std::vector<std::optional<unsigned>> lists_;  ///< The next number of each open list that has numbers.
  std::optional<std::string> code_;
  TableRows table_;
  bool owes_gap_ = false;
};

size_t MarkdownRenderer::room() const {
  size_t used = 0;
  for (const Margin& margin : margins_) used += margin.later.width();
  return room_after(used, columns_);
}

void MarkdownRenderer::emit(const Lines& rows) {
  if (std::exchange(owes_gap_, false) && !rows_.empty()) {
    rows_.emplace_back();
    for (const Margin& margin : margins_)
      if (margin.has_rows) rows_.back().add(trim_end(margin.later.text()), style::kFaint);
  }
  for (const Line& row : rows) {
    rows_.emplace_back();
    for (Margin& margin : margins_)
      rows_.back().add(std::exchange(margin.has_rows, true) ? margin.later : margin.first);
    rows_.back().add(row);
  }
}

void MarkdownRenderer::end_line() {
  if (!line_.empty()) emit(wrapped({std::exchange(line_, {})}, room()));
}

void MarkdownRenderer::add_margin(Margin margin) {
  // Deep nesting must leave room for the text.
  margins_.push_back(room() > margin.first.width() + columns_ / 3 ? std::move(margin) : Margin{});
}

void MarkdownRenderer::enter_item(const MD_BLOCK_LI_DETAIL& item) {
  std::optional<unsigned>& number = lists_.back();
  Line mark(number ? fmt::format("{}. ", (*number)++) : "- ");
  if (item.is_task != 0) mark.add(item.task_mark == ' ' ? "[ ] " : "[x] ");
  add_margin({mark, Line(std::string(mark.width(), ' '))});
}

void MarkdownRenderer::enter_block(MD_BLOCKTYPE type, const void* detail) {
  end_line();
  styles_.push_back(styles_.back());
  if (type == MD_BLOCK_H || type == MD_BLOCK_TH) styles_.back().bold = true;
  if (type == MD_BLOCK_H) styles_.back().underlined = static_cast<const MD_BLOCK_H_DETAIL*>(detail)->level == 1;
  if (type == MD_BLOCK_QUOTE) add_margin({Line("> ", style::kFaint), Line("> ", style::kFaint)});
  if (type == MD_BLOCK_UL) lists_.emplace_back();
  if (type == MD_BLOCK_OL) lists_.emplace_back(static_cast<const MD_BLOCK_OL_DETAIL*>(detail)->start);
  if (type == MD_BLOCK_LI) enter_item(*static_cast<const MD_BLOCK_LI_DETAIL*>(detail));
  if (type == MD_BLOCK_HR) emit(wrapped({Line("───", style::kFaint)}, room()));
  if (type == MD_BLOCK_CODE) code_.emplace();
  if (type == MD_BLOCK_TR) table_.emplace_back();
}

void MarkdownRenderer::leave_block(MD_BLOCKTYPE type, const void* detail) {
  styles_.pop_back();
  if (type == MD_BLOCK_TH || type == MD_BLOCK_TD) {
    const bool aligns_right = static_cast<const MD_BLOCK_TD_DETAIL*>(detail)->align == MD_ALIGN_RIGHT;
    table_.back().push_back({std::exchange(line_, {}), aligns_right});
    return;
  }
  end_line();
  if (type == MD_BLOCK_TABLE) emit(table_lines(std::exchange(table_, {}), room()));
  if (type == MD_BLOCK_CODE) {
    const std::string_view language = attribute_text(static_cast<const MD_BLOCK_CODE_DETAIL*>(detail)->lang);
    const Lines code =
        language == "python" || language == "py" ? python_lines(*code_) : lines_of(*code_, style::kAccent);
    emit(hanging(Line("  "), code, room(), Breaks::anywhere));
    code_.reset();
  }
  if (type == MD_BLOCK_LI && !margins_.back().has_rows) emit({Line()});
  if (type == MD_BLOCK_QUOTE || type == MD_BLOCK_LI) margins_.pop_back();
  if (type == MD_BLOCK_UL || type == MD_BLOCK_OL) lists_.pop_back();
  // The items of a tight list have no paragraphs.
  const bool is_table_part = type == MD_BLOCK_TR || type == MD_BLOCK_THEAD || type == MD_BLOCK_TBODY;
  if (type == MD_BLOCK_P || (lists_.empty() && !is_table_part)) owes_gap_ = true;
}

void MarkdownRenderer::enter_span(MD_SPANTYPE type) {
  Style style = styles_.back();
  if (type == MD_SPAN_U) line_.add("_", style);
  if (type == MD_SPAN_EM) style.italic = true;
  if (type == MD_SPAN_STRONG) style.bold = true;
  if (type == MD_SPAN_DEL) style.struck = true;
  if (type == MD_SPAN_CODE) style.colour = Colour::cyan;
  if (type == MD_SPAN_A) style.underlined = true;
  styles_.push_back(style);
}

void MarkdownRenderer::leave_span(MD_SPANTYPE type, const void* detail) {
  styles_.pop_back();
  if (type == MD_SPAN_U) line_.add("_", styles_.back());
  std::string_view target;
  if (type == MD_SPAN_A) target = attribute_text(static_cast<const MD_SPAN_A_DETAIL*>(detail)->href);
  if (type == MD_SPAN_IMG) target = attribute_text(static_cast<const MD_SPAN_IMG_DETAIL*>(detail)->src);
  if (!target.empty() && (line_.empty() || line_.spans().back().text != target))
    line_.add(fmt::format(" ({})", target), style::kFaint);
}

void MarkdownRenderer::add_text(MD_TEXTTYPE type, std::string_view text) {
  if (code_) {
    code_->append(text);
  } else if (type == MD_TEXT_BR || type == MD_TEXT_SOFTBR) {
    end_line();
  } else {
    line_.add(type == MD_TEXT_ENTITY ? decoded_entity(text) : text, styles_.back());
  }
}

MarkdownRenderer& renderer_at(void* data) { return *static_cast<MarkdownRenderer*>(data); }

}  // namespace

Lines markdown_lines(std::string_view markdown, size_t columns) {
  const MD_PARSER parser{
      // The underline extension reports each underscore that would be an emphasis, so that it can be put back.
      .flags = MD_FLAG_TABLES | MD_FLAG_STRIKETHROUGH | MD_FLAG_TASKLISTS | MD_FLAG_NOHTML | MD_FLAG_UNDERLINE,
      .enter_block =
          [](MD_BLOCKTYPE type, void* detail, void* data) {
            renderer_at(data).enter_block(type, detail);
            return 0;
          },
      .leave_block =
          [](MD_BLOCKTYPE type, void* detail, void* data) {
            renderer_at(data).leave_block(type, detail);
            return 0;
          },
      .enter_span =
          [](MD_SPANTYPE type, void* /*detail*/, void* data) {
            renderer_at(data).enter_span(type);
            return 0;
          },
      .leave_span =
          [](MD_SPANTYPE type, void* detail, void* data) {
            renderer_at(data).leave_span(type, detail);
            return 0;
          },
      .text =
          [](MD_TEXTTYPE type, const MD_CHAR* text, MD_SIZE size, void* data) {
            renderer_at(data).add_text(type, {text, size});
            return 0;
          }};
  const std::string text = valid_utf8(markdown);
  MarkdownRenderer renderer(columns);
  if (md_parse(text.data(), static_cast<MD_SIZE>(text.size()), &parser, &renderer) != 0)
    return wrapped(lines_of(text), columns);
  return renderer.take_rows();
}

}  // namespace smith::chat
