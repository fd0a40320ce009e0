#pragma once

#include <array>
#include <limits>
#include <string_view>
#include <tuple>
#include <utility>

/// One field list per type gives parsing, writing, errors with paths and JSON Schema: see "schema/codec.h".
///
///     struct Page {
///       std::string path;
///       int lines = 100;
///       static constexpr auto fields() {
///         return std::tuple{schema::required("path", &Page::path, "The file to read"),
///                           schema::optional("lines", &Page::lines).between(1, 1000)};
///       }
///     };
///
/// An enum takes part through a function `names_of(Enum)` beside it that gives its names in the order of its values.
namespace smith::schema {

struct Range {
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
};

template <class Owner, class Value>
struct Field {
  std::string_view name;
  Value Owner::* member;
  std::string_view description;
  bool is_required;
  Range range;

  /// Bounds a number, both ends included.
  [[nodiscard]] constexpr Field between(double min, double max) const {
    return {name, member, description, is_required, {min, max}};
  }
};

template <class Owner, class Value>
constexpr Field<Owner, Value> required(std::string_view name, Value Owner::* member,
                                       std::string_view description = {}) {
  return {name, member, description, true, {}};
}

/// A field that keeps the member's default where it is absent or null.
template <class Owner, class Value>
constexpr Field<Owner, Value> optional(std::string_view name, Value Owner::* member,
                                       std::string_view description = {}) {
  return {name, member, description, false, {}};
}

template <class... Names>
constexpr auto names(Names... each) {
  return std::array<std::string_view, sizeof...(Names)>{each...};
}

template <class T>
concept Record = requires { T::fields(); };

template <class T>
concept Named = requires(T value) { names_of(value); };

template <Named T>
constexpr std::string_view name_of(T value) {
  return names_of(value).at(static_cast<size_t>(value));
}

}  // namespace smith::schema
