#include "frontends/chat/text/table.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"

namespace smith::chat {
namespace {

constexpr size_t kGapColumns = 2;
constexpr size_t kNarrowestWrappedCell = 14;

Lines table_as_records(const TableRows& table, size_t columns) {
  Lines lines;
  for (size_t row = 1; row < table.size(); ++row) {
    if (row > 1) lines.emplace_back();
    for (size_t at = 0; at < table[row].size(); ++at)
      lines.push_back(Line(table[0][at].text).add(": ").add(table[row][at].text));
  }
  if (table.size() == 1) {
    for (const TableCell& cell : table[0]) lines.push_back(cell.text);
  }
  return wrapped(lines, columns);
}

Lines table_row(const std::vector<TableCell>& cells, const std::vector<size_t>& widths) {
  Lines rows;
  size_t start = 0;
  for (size_t at = 0; at < cells.size(); ++at) {
    const Lines pieces = wrapped({cells[at].text}, widths[at]);
    rows.resize(std::max(rows.size(), pieces.size()));
    for (size_t row = 0; row < pieces.size(); ++row) {
      const size_t column =
          start + (cells[at].aligns_right ? widths[at] - std::min(widths[at], pieces[row].width()) : 0);
      rows[row].add(std::string(column - std::min(column, rows[row].width()), ' ')).add(pieces[row]);
    }
    start += widths[at] + kGapColumns;
  }
  return rows;
}

}  // namespace

Lines table_lines(const TableRows& table, size_t columns) {
  if (table.empty() || table[0].empty()) return {};
  std::vector<size_t> widths(table[0].size(), 1);
  for (const auto& row : table) {
    for (size_t at = 0; at < widths.size(); ++at) widths[at] = std::clamp(row[at].text.width(), widths[at], columns);
  }
  while (std::accumulate(widths.begin(), widths.end(), kGapColumns * (widths.size() - 1)) > columns) {
    if (--*std::ranges::max_element(widths) < kNarrowestWrappedCell) return table_as_records(table, columns);
  }
  std::vector<TableCell> rules;
  for (const size_t width : widths)
    rules.push_back({Line(replace_all(std::string(width, '-'), "-", "─"), style::kFaint)});
  Lines lines = table_row(table[0], widths);
  append(lines, table_row(rules, widths));
  for (size_t row = 1; row < table.size(); ++row) append(lines, table_row(table[row], widths));
  return lines;
}

}  // namespace smith::chat
