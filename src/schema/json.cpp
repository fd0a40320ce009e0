#include "schema/json.h"

#include <algorithm>
#include <vector>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/text_file.h"

namespace smith {
namespace {

// Runs before the parser, because copying or printing a deep value overflows the stack.
Result<> check_shape(std::string_view text) {
  std::vector<size_t> keys;  // One count for each open array or object.
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char next = text[at];
    if (in_string) {
      if (next == '\\') ++at;
      in_string = next != '"';
    } else if (next == '"') {
      in_string = true;
    } else if (next == '[' || next == '{') {
      keys.push_back(0);
      if (keys.size() > kMaxJsonDepth) return fail(Cause::input, "JSON nested over {} levels deep", kMaxJsonDepth);
    } else if ((next == ']' || next == '}') && !keys.empty()) {
      keys.pop_back();
    } else if (next == ':' && !keys.empty() && ++keys.back() > kMaxJsonKeys) {
      return fail(Cause::input, "a JSON object with over {} keys", kMaxJsonKeys);
    } else if (next == '\0') {
      // The parser would take it for the end of the text.
      return fail(Cause::input, "not valid JSON: a zero byte at offset {}", at);
    }
  }
  return {};
}

bool holds_binary(const Json& value) {
  return value.is_structured() ? std::any_of(value.begin(), value.end(), holds_binary) : value.is_binary();
}

/// A binary value is the digits of an integer: see "schema/big_integers.h".
void append_json(std::string& text, const Json& value) {
  if (value.is_binary()) {
    text.append(value.get_binary().begin(), value.get_binary().end());
  } else if (!holds_binary(value)) {
    text += value.dump(-1, ' ', false, Json::error_handler_t::replace);
  } else {
    text += value.is_object() ? '{' : '[';
    for (const auto& item : value.items()) {
      if (value.is_object()) text += to_text(item.key()) + ':';
      append_json(text, item.value());
      text += ',';
    }
    text.back() = value.is_object() ? '}' : ']';
  }
}

}  // namespace

Result<Json> parse_json(std::string_view text) {
  if (trim(text).empty()) return fail(Cause::input, "empty, where JSON was expected");
  SMITH_TRY(check_shape(text));
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    std::string_view what = error.what();
    what.remove_prefix(what.find(' ') + 1);  // Drop the prefix, such as "[json.exception.parse_error.101]".
    return fail(Cause::input, "not valid JSON: {}", printable(first_bytes(what, 240)));
  }
}

Result<Json> read_json_file(const fs::path& path, size_t max_bytes) {
  const std::string text = SMITH_TRY(read_text_file(path, max_bytes));
  return parse_json(text).context(path.string());
}

std::string to_text(const Json& value) {
  std::string text;
  append_json(text, value);
  return text;
}

std::string to_pretty_text(const Json& value) { return value.dump(2, ' ', false, Json::error_handler_t::replace); }

const Json& member(const Json& value, std::string_view key) {
  static const Json null;
  if (!value.is_object()) return null;
  const auto found = value.find(std::string(key));
  return found == value.end() ? null : *found;
}

std::string string_member(const Json& value, std::string_view key) {
  const Json& found = member(value, key);
  return found.is_string() ? found.get<std::string>() : std::string();
}

}  // namespace smith
