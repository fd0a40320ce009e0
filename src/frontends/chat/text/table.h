#pragma once

#include <vector>

#include "frontends/chat/text/line.h"

namespace smith::chat {

struct TableCell {
  Line text;
  bool aligns_right = false;
};

/// The first row is the head. All rows have the same number of cells.
using TableRows = std::vector<std::vector<TableCell>>;

/// Lays a table out in `columns`, and wraps its widest cells if need be. Where even that does not fit, each row
/// becomes a list of "head: value".
Lines table_lines(const TableRows& table, size_t columns);

}  // namespace smith::chat
