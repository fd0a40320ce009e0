#include "frontends/chat/text/diff.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "report/document/patch_files.h"

namespace smith::chat {
namespace {

constexpr size_t kShortLineBytes = 400;

struct NumberedLine {
  uint64_t number = 0;  ///< 0 between two hunks.
  std::string_view text;
};

std::vector<NumberedLine> numbered_lines(std::string_view hunks) {
  std::vector<NumberedLine> lines;
  uint64_t before = 0;
  uint64_t after = 0;
  for (const std::string_view line : split_lines(hunks)) {
    if (line.starts_with("@@")) {
      before = report::hunk_start(line, '-');
      after = report::hunk_start(line, '+');
      if (!lines.empty()) lines.emplace_back();
    }
    if (line.starts_with('-')) lines.push_back({before++, line});
    if (line.starts_with('+')) lines.push_back({after++, line});
    if (line.starts_with(' ')) {
      lines.push_back({after++, line});
      ++before;
    }
  }
  return lines;
}

}  // namespace

Line edit_title(std::string_view path, std::string_view kind, std::string_view hunks) {
  const std::string_view first = kind.substr(0, kind.find(','));
  const bool is_in_verb = first == "new" || first == "deleted" || first == "restored";
  const char* verb = first == "new" ? "Added " : first == "deleted" ? "Deleted " : is_in_verb ? "Restored " : "Edited ";
  Line details(is_in_verb ? trim(kind.substr(std::min(first.size() + 1, kind.size()))) : kind, style::kFaint);
  if (!hunks.empty()) {
    const std::vector<std::string_view> lines = split(hunks, '\n');
    const auto count = [&](char sign) {
      return fmt::format("{}{}", sign, std::ranges::count_if(lines, [&](auto line) { return line.starts_with(sign); }));
    };
    details.add(details.empty() ? "" : ", ", style::kFaint);
    details.add(count('+'), style::kGood).add(" ").add(count('-'), style::kBad);
  }
  Line title = Line(verb, style::kBold).add(path);
  return details.empty() ? title : title.add(" (", style::kFaint).add(details).add(")", style::kFaint);
}

Lines hunk_lines(std::string_view hunks, size_t columns, std::optional<size_t> max_lines) {
  std::vector<NumberedLine> lines = numbered_lines(hunks);
  const size_t left_out = max_lines && lines.size() > *max_lines + 1 ? lines.size() - *max_lines : 0;
  lines.resize(lines.size() - left_out);
  size_t digits = 1;
  for (const NumberedLine& line : lines) digits = std::max(digits, std::to_string(line.number).size());

  Lines rows;
  for (const auto& [number, text] : lines) {
    if (number == 0) {
      rows.push_back(Line(std::string(digits - 1, ' ')).add("⋮", style::kFaint));
      continue;
    }
    const Style style = text.front() == '+' ? style::kGood : text.front() == '-' ? style::kBad : Style{};
    const Line mark = Line(fmt::format("{:>{}} ", number, digits), style::kFaint).add(text.substr(0, 1), style);
    Line content(max_lines ? first_bytes(text.substr(1), kShortLineBytes) : text.substr(1), style);
    if (max_lines && text.size() > kShortLineBytes + 1) content.add("…", style::kFaint);
    append(rows, hanging(mark, {content}, columns, Breaks::anywhere));
  }
  if (left_out > 0) rows.push_back(cut_to(Line(fmt::format("… +{} lines (Ctrl-O)", left_out), style::kFaint), columns));
  return rows;
}

}  // namespace smith::chat
