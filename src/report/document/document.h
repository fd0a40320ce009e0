#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

/// The content of a report, independent of its output format. Every string is plain text and may hold any bytes. Each
/// writer escapes all of them, so code that fills a document need not know which came from a model.
namespace smith::report {

enum class Tone { plain, faint, good, bad, notice };

/// A paragraph. The tones good, bad and notice make it stand out.
struct Note {
  std::string text;
  Tone tone = Tone::plain;
};

enum class Syntax { prose, output, python, diff };

/// Text whose lines matter. A diff is that of one file, from its first hunk on.
struct Listing {
  std::string label;
  std::string text;
  Syntax syntax = Syntax::output;
  Tone tone = Tone::plain;
};

/// A headline figure.
struct Tile {
  std::string label;
  std::string value;
  std::string detail;
  std::optional<double> share;  ///< A fraction from 0 to 1, shown as a gauge.
  Tone tone = Tone::plain;
};
using Tiles = std::vector<Tile>;

struct Fact {
  std::string name;
  std::string value;
  Tone tone = Tone::plain;
};
using Facts = std::vector<Fact>;

struct Cell {
  std::string text;
  Tone tone = Tone::plain;
  std::string file;  ///< If not empty, a page links to it. It is a path, relative to the page.
};

/// The first cell of a row names it.
struct Table {
  std::string label;
  std::vector<std::string> head;
  std::vector<std::vector<Cell>> rows;
};

/// Stacked columns over time. Only HTML shows charts, so the figures must also be given in another way.
struct ColumnChart {
  struct Column {
    std::vector<double> parts;  ///< One for each series.
    std::string tip;
    std::string anchor;  ///< The anchor of the `Fold` that the column links to.
    bool marked = false;
  };
  std::string label;
  std::vector<std::string> series;  ///< At most four.
  std::string mark;                 ///< What a marked column means.
  std::string unit;
  std::vector<Column> columns;
};

/// Labelled bars on one scale.
struct BarChart {
  struct Bar {
    std::string label;
    std::string text;  ///< The value, as it is shown.
    double value = 0;
    std::optional<std::pair<double, double>> interval;
    size_t series = 0;  ///< Chooses the colour.
  };
  std::string label;
  std::vector<Bar> bars;
  double full = 0;  ///< The end of the scale: by default the greatest value.
};
using BarCharts = std::vector<BarChart>;

struct Fold;
using Block = std::variant<Note, Listing, Tiles, Facts, Table, ColumnChart, BarCharts, Fold>;

/// A titled part that can be collapsed in HTML. A terminal shows its title, and its blocks only if it is `essential`.
struct Fold {
  std::string title;
  std::string gist;
  std::string badge;
  Tone tone = Tone::plain;  ///< The tone of the badge.
  std::string figures;
  std::string anchor;
  bool open = false;
  bool essential = false;
  std::vector<Block> blocks;
};

struct Section {
  std::string title;
  std::vector<Block> blocks;  ///< A section with no blocks is left out.
};

struct Document {
  std::string subject;   ///< What the report is about.
  std::string headline;  ///< The outcome, in a few words.
  Tone tone = Tone::plain;
  std::string lead;
  std::vector<Block> opening;
  std::vector<Section> sections;
};

/// One file with no script, which loads nothing.
std::string to_html(const Document& document);
/// CommonMark, with GitHub's tables.
std::string to_markdown(const Document& document);
/// For a terminal of so many columns. Without `styled` it holds no escape sequence.
std::string to_plain_text(const Document& document, size_t width, bool styled);

}  // namespace smith::report
