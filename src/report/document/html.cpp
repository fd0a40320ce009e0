#include <array>
#include <kainjow/mustache.hpp>

#include <fmt/format.h>

#include "base/text.h"
#include "embedded/src/report/document/templates/block.mustache.h"
#include "embedded/src/report/document/templates/page.mustache.h"
#include "embedded/src/report/document/templates/style.css.h"
#include "report/document/document.h"
#include "report/document/escape.h"
#include "report/document/highlight.h"
#include "report/document/scale.h"
#include "report/document/svg.h"

namespace smith::report {
namespace {

using Data = kainjow::mustache::data;
using Items = kainjow::mustache::list;
using Members = kainjow::mustache::object;

/// A template's `{{name}}` is escaped. Its `{{{name_html}}}` takes what this module has escaped already.
class Template {
 public:
  explicit Template(std::string_view text) : parsed_(std::string(text)) {
    parsed_.set_custom_escape([](const std::string& value) { return html_text(value); });
  }

  void render(const Data& data, std::string& out) {
    parsed_.render(data, kainjow::mustache::mustache::render_handler([&](const std::string& text) { out += text; }));
  }

 private:
  kainjow::mustache::mustache parsed_;
};

const char* tone_class(Tone tone) {
  return std::array{"plain", "faint", "good", "bad", "notice"}.at(static_cast<size_t>(tone));
}

/// Mustache treats an empty string as true.
Data unless_empty(const std::string& text) { return text.empty() ? Data(false) : Data(text); }

template <class T, class Convert>
Items items_of(const std::vector<T>& each, Convert convert) {
  Items items;
  items.reserve(each.size());
  for (const T& item : each) items.emplace_back(convert(item));
  return items;
}

std::string axis_label(double value, const std::string& unit) {
  if (value >= 1e6) return fmt::format("{:g}M{}", value / 1e6, unit);
  return value >= 1e3 ? fmt::format("{:g}k{}", value / 1e3, unit) : fmt::format("{:g}{}", value, unit);
}

class PageWriter {
 public:
  std::string page(const Document& document) {
    Items sections;
    for (const Section& section : document.sections) {
      if (section.blocks.empty()) continue;
      sections.emplace_back(Members{{"title", section.title},
                                    {"anchor", replace_all(to_lower(section.title), " ", "-")},
                                    {"blocks_html", blocks(section.blocks)}});
    }
    Data data(Members{{"subject", document.subject},
                      {"headline", document.headline},
                      {"tone", tone_class(document.tone)},
                      {"lead", unless_empty(document.lead)},
                      {"style_hash", SMITH_STYLE_HASH},
                      {"style_html", std::string(embedded::style)},
                      {"version", SMITH_VERSION},
                      {"opening_html", blocks(document.opening)}});
    data["sections"] = Data(sections);
    std::string html;
    Template(embedded::page).render(data, html);
    return html;
  }

 private:
  std::string blocks(const std::vector<Block>& each) {
    std::string html;
    for (const Block& block : each) {
      const auto [kind, members] = std::visit([this](const auto& one) { return this->view(one); }, block);
      Data data;
      data[kind] = Data(members);
      block_.render(data, html);
    }
    return html;
  }

  using View = std::pair<std::string, Members>;

  static View view(const Note& note) { return {"note", {{"text", note.text}, {"tone", tone_class(note.tone)}}}; }

  static View view(const Listing& listing) {
    std::string html;
    if (listing.syntax == Syntax::diff) {
      html = diff_html(listing.text);
    } else {
      const std::string text = replace_all(trim_end(listing.text), "\r\n", "\n");
      html = listing.syntax == Syntax::python ? python_html(text) : html_text(text);
    }
    const char* syntax = std::array{"prose", "output", "python", "diff"}.at(static_cast<size_t>(listing.syntax));
    return {"listing",
            {{"label", unless_empty(listing.label)},
             {"syntax", syntax},
             {"tone", tone_class(listing.tone)},
             {"text_html", html}}};
  }

  static View view(const Tiles& tiles) {
    const auto convert = [](const Tile& tile) {
      return Members{{"label", tile.label},
                     {"value", tile.value},
                     {"detail", tile.detail},
                     {"tone", tone_class(tile.tone)},
                     {"gauge_html", tile.share ? bar_svg({.value = *tile.share}, 1) : ""}};
    };
    return {"tiles", {{"items", items_of(tiles, convert)}}};
  }

  static View view(const Facts& facts) {
    const auto convert = [](const Fact& fact) {
      return Members{{"name", fact.name}, {"value", fact.value}, {"tone", tone_class(fact.tone)}};
    };
    return {"facts", {{"items", items_of(facts, convert)}}};
  }

  static View view(const Table& table) {
    const auto convert = [&](const std::vector<Cell>& row) {
      Items cells;
      for (size_t at = 0; at < std::min(row.size(), table.head.size()); ++at) {
        cells.emplace_back(Members{{"element", at == 0 ? "th" : "td"},
                                   {"column", table.head[at]},
                                   {"text", row[at].text},
                                   {"tone", tone_class(row[at].tone)},
                                   {"address", row[at].file.empty() ? Data(false) : Data(file_address(row[at].file))}});
      }
      return Members{{"cells", cells}};
    };
    return {"table",
            {{"label", table.label},
             {"wide", table.head.size() > 4},
             {"head", items_of(table.head, [](const std::string& name) { return name; })},
             {"rows", items_of(table.rows, convert)}}};
  }

  static View view(const ColumnChart& chart) {
    Items legend;
    for (size_t at = 0; at < chart.series.size(); ++at) {
      if (std::ranges::any_of(chart.columns, [&](const auto& column) { return column.parts.at(at) > 0; }))
        legend.emplace_back(Members{{"name", chart.series[at]}, {"colour", series_class(at)}});
    }
    if (std::ranges::any_of(chart.columns, &ColumnChart::Column::marked))
      legend.emplace_back(Members{{"name", chart.mark}, {"colour", "mark"}});
    const double top = top_of_scale(chart);
    return {"columns",
            {{"label", chart.label},
             {"legend", legend},
             {"top", axis_label(top, chart.unit)},
             {"middle", axis_label(top / 2, chart.unit)},
             {"svg_html", columns_svg(chart)}}};
  }

  static View view(const BarCharts& charts) {
    const auto convert = [](const BarChart& chart) {
      const double full = end_of_scale(chart);
      const auto row = [&](const BarChart::Bar& bar) {
        return Members{{"name", bar.label}, {"text", bar.text}, {"svg_html", bar_svg(bar, full)}};
      };
      return Members{{"label", chart.label}, {"items", items_of(chart.bars, row)}};
    };
    return {"bars", {{"charts", items_of(charts, convert)}}};
  }

  View view(const Fold& fold) {
    return {"fold",
            {{"title", fold.title},
             {"gist", fold.gist},
             {"badge", unless_empty(fold.badge)},
             {"tone", tone_class(fold.tone)},
             {"figures", unless_empty(fold.figures)},
             {"anchor", unless_empty(fold.anchor)},
             {"open", fold.open},
             {"blocks_html", blocks(fold.blocks)}}};
  }

  Template block_{embedded::block};
};

}  // namespace

std::string to_html(const Document& document) { return PageWriter().page(document); }

}  // namespace smith::report
