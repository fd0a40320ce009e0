#include "schema/toml.h"

#include <algorithm>
#include <sstream>

#include <toml++/toml.h>

#include "base/text.h"

namespace smith {

Result<std::string> toml_as_json(const std::string& text, int max_depth) {
  // toml++ bounds the nesting of values, but not that of dotted keys.
  for (const std::string_view line : split_lines(text)) {
    if (!trim(line).starts_with('#') && std::ranges::count(line, '.') > max_depth) {
      return fail(Cause::input, "a line with over {} dots", max_depth);
    }
  }
  try {
    std::ostringstream json;
    json << toml::json_formatter(toml::parse(text));
    return json.str();
  } catch (const toml::parse_error& error) {
    return fail(Cause::input, "line {}: {}", error.source().begin.line, error.description());
  }
}

}  // namespace smith
