#include "schema/big_integers.h"

#include <algorithm>
#include <charconv>

#include <nlohmann/json.hpp>

#include "base/random.h"

namespace smith {
namespace {

bool is_big_integer(std::string_view number) {
  const std::string_view digits = number.substr(number.starts_with('-') ? 1 : 0);
  if (digits.size() < 19 || digits[0] == '0' || digits.find_first_not_of("0123456789") != std::string_view::npos)
    return false;
  int64_t negative = 0;
  uint64_t positive = 0;
  const std::from_chars_result read = number.starts_with('-') ? std::from_chars(number.begin(), number.end(), negative)
                                                              : std::from_chars(number.begin(), number.end(), positive);
  return read.ec != std::errc();
}

void unquote_integers(Json& value, const std::string& label) {
  if (value.is_structured()) {
    for (Json& part : value) unquote_integers(part, label);
  } else if (value.is_string() && value.get_ref<const std::string&>().starts_with(label)) {
    const std::string digits = value.get_ref<const std::string&>().substr(label.size());
    value = Json::binary({digits.begin(), digits.end()});
  }
}

}  // namespace

Result<Json> parse_json_exactly(std::string_view text) {
  // The parser gets each such integer as a string that starts with a label which no other string has.
  std::string label;
  std::string quoted;
  size_t copied = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char next = text[at];
    if (next == '"') in_string = !in_string;
    if (next == '\\') ++at;
    if (in_string || (next != '-' && (next < '0' || next > '9'))) continue;
    const std::string_view number = text.substr(at, text.find_first_not_of("0123456789+-.eE", at) - at);
    if (is_big_integer(number)) {
      if (label.empty()) label = random_hex(16);
      quoted += fmt::format("{}\"{}{}\"", text.substr(copied, at - copied), label, number);
      copied = at + number.size();
    }
    at += number.size() - 1;
  }
  if (label.empty()) return parse_json(text);
  Json value = SMITH_TRY(parse_json(quoted.append(text.substr(copied))));
  unquote_integers(value, label);
  return value;
}

}  // namespace smith
