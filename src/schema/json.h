#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "base/files.h"

namespace smith {

/// Objects keep their order: the order of a tool's parameters is its positional signature.
/// This header only declares the type. Include "schema/codec.h" to work with values.
using Json = nlohmann::ordered_json;

inline constexpr size_t kMaxJsonDepth = 100;
/// The most keys in one object. Ordered objects take quadratic time to build.
inline constexpr size_t kMaxJsonKeys = 10'000;

/// Parses untrusted text. A syntax error, with its line and column, or a passed limit is an input error.
Result<Json> parse_json(std::string_view text);

/// Reads a file with `read_text_file` and parses it. Errors name the file.
Result<Json> read_json_file(const fs::path& path, size_t max_bytes);

/// `to_text` writes JSON on one line, and `to_pretty_text` indents it. Bytes that are not UTF-8 become U+FFFD.
std::string to_text(const Json& value);
std::string to_pretty_text(const Json& value);

/// The member `key` of an object. Null where it is absent or `value` is no object, so calls can be nested.
const Json& member(const Json& value, std::string_view key);

/// The member `key` where it is a string, and otherwise empty.
std::string string_member(const Json& value, std::string_view key);

}  // namespace smith
