#include "schema/rows.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/text_file.h"

namespace smith {
namespace {

using RowTaker = std::function<Result<>(const Json&)>;

Result<> take_lines(std::string_view text, const RowTaker& take) {
  const std::vector<std::string_view> lines = split_lines(text);
  for (size_t at = 0; at < lines.size(); ++at) {
    if (trim(lines[at]).empty()) continue;
    const std::string place = fmt::format("line {}", at + 1);
    const Json row = SMITH_TRY(parse_json(lines[at]).context(place));
    SMITH_TRY(take(row).context(place));
  }
  return {};
}

Result<> take_rows(std::string_view text, const RowTaker& take) {
  const std::string_view content = trim(text);
  // A first line that closes what it opens is JSON Lines; a lone object that is indented does not.
  if (content.starts_with('{') && trim(content.substr(0, content.find('\n'))).ends_with('}'))
    return take_lines(text, take);
  const Json whole = SMITH_TRY(parse_json(text));
  if (!whole.is_array()) return take(whole);
  if (whole.empty()) return fail(Cause::input, "holds no rows");
  for (size_t at = 0; at < whole.size(); ++at) SMITH_TRY(take(whole[at]).context(fmt::format("row {}", at + 1)));
  return {};
}

}  // namespace

Result<> for_each_row(const fs::path& path, const RowTaker& take) {
  const std::string text = SMITH_TRY(read_text_file(path, kMaxRowsFileBytes));
  return take_rows(text, take).context(path.string());
}

}  // namespace smith
