#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "schema/fields.h"
#include "schema/json.h"

/// Converts between JSON and records, named enums, strings, numbers, booleans, `Json` itself, and optionals, vectors
/// and string-keyed maps of those.
namespace smith::schema {

/// What to do about a member that no field names. Tasks and messages may gain members over time, so those are ignored.
/// In settings it is a typing mistake, and is refused.
enum class Unknown { ignore, refuse };

namespace detail {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Args>
inline constexpr bool is_a<Template<Args...>, Template> = true;

/// Where a value is in a document. The path is turned into text only for an error.
struct Place {
  const Place* parent = nullptr;
  std::string_view key;
  std::optional<size_t> index;
  Unknown unknown = Unknown::ignore;
  Range range;

  [[nodiscard]] Place at(std::string_view name, Range bounds = {}) const { return {this, name, {}, unknown, bounds}; }
  [[nodiscard]] Place at(size_t position) const { return {this, {}, position, unknown, range}; }
};

tl::unexpected<Error> mismatch(const Place& place, std::string_view expected, const Json& found);
tl::unexpected<Error> missing(const Place& place, std::string_view expected);
Result<> check_members(const Json& object, const Place& place, std::span<const std::string_view> known);
Result<int64_t> read_integer(const Json& json, const Place& place, Range type_range);
Result<double> read_number(const Json& json, const Place& place);
Result<size_t> read_name(const Json& json, const Place& place, std::span<const std::string_view> choices);
void annotate(Json& schema, std::string_view description, Range range);

template <class T>
constexpr std::string_view expectation() {
  if constexpr (is_a<T, std::optional>) return expectation<typename T::value_type>();
  if (std::is_same_v<T, bool>) return "true or false";
  if (std::is_same_v<T, std::string> || Named<T>) return "a string";
  if (std::is_integral_v<T>) return "an integer";
  if (std::is_floating_point_v<T>) return "a number";
  if (std::is_same_v<T, Json>) return "a value";
  return is_a<T, std::vector> ? "an array" : "an object";
}

template <class T>
Result<> read_into(T& value, const Json& json, const Place& place);

template <class T, class Value>
Result<> read_field(T& record, const Field<T, Value>& field, const Json& object, const Place& place) {
  const Json& json = member(object, field.name);
  if (!json.is_null()) return read_into(record.*field.member, json, place.at(field.name, field.range));
  if (field.is_required) return missing(place.at(field.name), expectation<Value>());
  return {};
}

template <Record T>
Result<> read_record(T& record, const Json& json, const Place& place) {
  return std::apply(
      [&](const auto&... field) {
        Result<> status = check_members(json, place, names(field.name...));
        static_cast<void>((status.has_value() && ... && (status = read_field(record, field, json, place)).has_value()));
        return status;
      },
      T::fields());
}

template <class T>
Result<> read_into(T& value, const Json& json, const Place& place) {
  if constexpr (std::is_same_v<T, Json>) {
    value = json;
  } else if constexpr (is_a<T, std::optional>) {
    if (!json.is_null()) return read_into(value.emplace(), json, place);
  } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::string>) {
    if (std::is_same_v<T, bool> ? !json.is_boolean() : !json.is_string())
      return mismatch(place, expectation<T>(), json);
    json.get_to(value);
  } else if constexpr (Named<T>) {
    value = static_cast<T>(SMITH_TRY(read_name(json, place, names_of(value))));
  } else if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    const Range range{static_cast<double>(Limits::min()), static_cast<double>(Limits::max())};
    value = static_cast<T>(SMITH_TRY(read_integer(json, place, range)));
  } else if constexpr (std::is_floating_point_v<T>) {
    value = SMITH_TRY(read_number(json, place));
  } else if constexpr (is_a<T, std::vector>) {
    if (!json.is_array()) return mismatch(place, expectation<T>(), json);
    value.clear();
    for (size_t at = 0; at < json.size(); ++at) SMITH_TRY(read_into(value.emplace_back(), json[at], place.at(at)));
  } else if constexpr (is_a<T, std::map>) {
    if (!json.is_object()) return mismatch(place, expectation<T>(), json);
    value.clear();
    for (const auto& item : json.items()) SMITH_TRY(read_into(value[item.key()], item.value(), place.at(item.key())));
  } else {
    return read_record(value, json, place);
  }
  return {};
}

}  // namespace detail

/// Fails with an input error such as `test_list[1]: expected a string, found 7`.
template <class T>
Result<T> read(const Json& json, Unknown unknown = Unknown::ignore) {
  T value{};
  SMITH_TRY(detail::read_into(value, json, {.unknown = unknown}));
  return value;
}

/// `parse_json`, then `read`.
template <class T>
Result<T> parse(std::string_view text, Unknown unknown = Unknown::ignore) {
  const Json json = SMITH_TRY(parse_json(text));
  return read<T>(json, unknown);
}

/// Writes every field, in the list's order. An empty optional is null.
template <class T>
Json write(const T& value) {
  if constexpr (detail::is_a<T, std::optional>) {
    return value ? write(*value) : Json();
  } else if constexpr (Named<T>) {
    return Json(name_of(value));
  } else if constexpr (detail::is_a<T, std::vector>) {
    Json array = Json::array();
    for (const auto& item : value) array.push_back(write(item));
    return array;
  } else if constexpr (detail::is_a<T, std::map>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) object[key] = write(item);
    return object;
  } else if constexpr (Record<T>) {
    Json object = Json::object();
    std::apply([&](const auto&... field) { ((object[std::string(field.name)] = write(value.*field.member)), ...); },
               T::fields());
    return object;
  } else {
    return Json(value);
  }
}

/// The JSON Schema of what `read` accepts.
template <class T>
Json describe() {
  if constexpr (detail::is_a<T, std::optional>) {
    return describe<typename T::value_type>();
  } else if constexpr (Named<T>) {
    return {{"type", "string"}, {"enum", names_of(T{})}};
  } else if constexpr (detail::is_a<T, std::vector>) {
    return {{"type", "array"}, {"items", describe<typename T::value_type>()}};
  } else if constexpr (detail::is_a<T, std::map>) {
    return {{"type", "object"}, {"additionalProperties", describe<typename T::mapped_type>()}};
  } else if constexpr (Record<T>) {
    Json schema = {{"type", "object"}, {"properties", Json::object()}};
    [[maybe_unused]] const auto add = [&]<class Value>(const Field<T, Value>& field) {
      detail::annotate(schema["properties"][std::string(field.name)] = describe<Value>(), field.description,
                       field.range);
      if (field.is_required) schema["required"].push_back(field.name);
    };
    std::apply([&](const auto&... field) { (add(field), ...); }, T::fields());
    return schema;
  } else if constexpr (std::is_same_v<T, Json>) {
    return Json::object();
  } else if constexpr (std::is_same_v<T, bool>) {
    return {{"type", "boolean"}};
  } else if constexpr (std::is_arithmetic_v<T>) {
    return {{"type", std::is_integral_v<T> ? "integer" : "number"}};
  } else {
    return {{"type", "string"}};
  }
}

}  // namespace smith::schema
