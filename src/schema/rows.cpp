#include "schema/rows.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/text_file.h"
#include "schema/parquet.h"

namespace smith {
namespace {

using RowTaker = std::function<Result<>(const Json&)>;

Result<> take_lines(std::string_view text, std::string_view unit, const RowTaker& take) {
  const std::vector<std::string_view> lines = split_lines(text);
  for (size_t at = 0; at < lines.size(); ++at) {
    if (trim(lines[at]).empty()) continue;
    const std::string place = fmt::format("{} {}", unit, at + 1);
    const Json row = SMITH_TRY(parse_json(lines[at]).context(place));
    SMITH_TRY(take(row).context(place));
  }
  return {};
}

/// By default jq prints indented objects one after another. This text lies between two, and never inside one.
constexpr std::string_view kBetweenObjects = "\n}\n{";

Result<> take_indented_objects(std::string_view text, const RowTaker& take) {
  for (size_t number = 1, line = 1; !text.empty(); ++number) {
    const size_t gap = text.find(kBetweenObjects);
    const std::string_view object =
        gap == std::string_view::npos ? text : text.substr(0, gap + kBetweenObjects.size() - 1);
    const std::string place = fmt::format("row {} (line {})", number, line);
    const Json row = SMITH_TRY(parse_json(object).context(place));
    SMITH_TRY(take(row).context(place));
    line += static_cast<size_t>(std::ranges::count(object, '\n'));
    text.remove_prefix(object.size());
  }
  return {};
}

/// The line on which an item of a valid array starts.
size_t line_of_item(std::string_view text, size_t item) {
  size_t at = text.find('[') + 1;
  bool in_string = false;
  for (int depth = 0; item > 0; ++at) {
    const char next = text[at];
    if (in_string && next == '\\') {
      ++at;
    } else if (next == '"') {
      in_string = !in_string;
    } else if (!in_string) {
      depth += static_cast<int>(next == '[' || next == '{') - static_cast<int>(next == ']' || next == '}');
      if (next == ',' && depth == 0) --item;
    }
  }
  return 1 + static_cast<size_t>(std::ranges::count(text.substr(0, text.find_first_not_of(" \t\n", at)), '\n'));
}

Result<> take_rows(std::string_view text, const RowTaker& take) {
  const std::string_view content = trim(text);
  if (content.starts_with("version https://git-lfs.")) {
    return fail(Cause::input, "is only Git LFS's pointer to the data. In its repository, run: git lfs pull");
  }
  // If the first line holds a whole object, the file is JSON Lines. The first line of an indented object does not.
  if (content.starts_with('{') && trim(content.substr(0, content.find('\n'))).ends_with('}'))
    return take_lines(text, "line", take);
  if (content.starts_with('{') && contains(content, kBetweenObjects)) return take_indented_objects(text, take);
  const Json whole = SMITH_TRY(parse_json(text));
  if (!whole.is_array()) return take(whole);
  if (whole.empty()) return fail(Cause::input, "holds no rows");
  for (size_t at = 0; at < whole.size(); ++at) {
    Result<> taken = take(whole[at]);
    if (taken) continue;
    const std::string line = contains(content, "\n") ? fmt::format(" (line {})", line_of_item(text, at)) : "";
    return std::move(taken).context(fmt::format("row {}{}", at + 1, line));
  }
  return {};
}

}  // namespace

Result<> for_each_row(const fs::path& path, const RowTaker& take, const Deadline& deadline) {
  if (is_parquet(path)) {
    const std::string rows = SMITH_TRY(parquet_as_json_lines(path, kMaxRowsFileBytes, deadline).context(path.string()));
    if (rows.empty()) return fail(Cause::input, "{}: holds no rows", path.string());
    return take_lines(rows, "row", take).context(path.string());
  }
  const std::string text = SMITH_TRY(read_text_file(path, kMaxRowsFileBytes));
  return take_rows(text, take).context(path.string());
}

}  // namespace smith
