#include "schema/codec.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace smith::schema::detail {
namespace {

std::string path_of(const Place& place) {
  if (place.parent == nullptr) return {};
  const std::string parent = path_of(*place.parent);
  if (place.index) return fmt::format("{}[{}]", parent, *place.index);
  return fmt::format("{}{}{}", parent, parent.empty() ? "" : ".", printable(first_bytes(place.key, 80)));
}

std::string prefix_of(const Place& place) { return place.parent == nullptr ? "" : path_of(place) + ": "; }

std::string list_of(std::span<const std::string_view> choices) { return join({choices.begin(), choices.end()}, ", "); }

Result<> check_range(const Json& json, const Place& place, std::string_view kind, Range range) {
  const auto number = json.get<double>();
  if (number < range.min) return mismatch(place, fmt::format("{} of at least {}", kind, range.min), json);
  if (number > range.max) return mismatch(place, fmt::format("{} of at most {}", kind, range.max), json);
  return {};
}

Json bound(double number) { return std::trunc(number) == number ? Json(static_cast<int64_t>(number)) : Json(number); }

}  // namespace

tl::unexpected<Error> mismatch(const Place& place, std::string_view expected, const Json& found) {
  std::string shown = found.is_structured() ? fmt::format("an {}", found.type_name()) : to_text(found);
  if (shown.size() > 60) shown = fmt::format("{}...", first_bytes(shown, 57));
  return fail(Cause::input, "{}expected {}, found {}", prefix_of(place), expected, printable(shown));
}

tl::unexpected<Error> missing(const Place& place, std::string_view expected) {
  return fail(Cause::input, "{}missing; expected {}", prefix_of(place), expected);
}

Result<> check_members(const Json& object, const Place& place, std::span<const std::string_view> known) {
  if (!object.is_object()) return mismatch(place, "an object", object);
  if (place.unknown == Unknown::ignore) return {};
  for (const auto& item : object.items()) {
    if (std::ranges::find(known, item.key()) != known.end()) continue;
    return fail(Cause::input, "{}unknown field; expected {}", prefix_of(place.at(item.key())),
                known.empty() ? "none" : "one of " + list_of(known));
  }
  return {};
}

Result<int64_t> read_integer(const Json& json, const Place& place, Range type_range) {
  // As in JSON Schema, 3.0 is an integer.
  if (!json.is_number() || std::trunc(json.get<double>()) != json.get<double>()) {
    return mismatch(place, "an integer", json);
  }
  constexpr double kLargest = 9e18;  // Below 2^63 even after rounding to a double.
  const Range range{std::max({place.range.min, type_range.min, -kLargest}),
                    std::min({place.range.max, type_range.max, kLargest})};
  SMITH_TRY(check_range(json, place, "an integer", range));
  return json.get<int64_t>();
}

Result<double> read_number(const Json& json, const Place& place) {
  if (!json.is_number()) return mismatch(place, "a number", json);
  SMITH_TRY(check_range(json, place, "a number", place.range));
  return json.get<double>();
}

Result<size_t> read_name(const Json& json, const Place& place, std::span<const std::string_view> choices) {
  const auto found = json.is_string() ? std::ranges::find(choices, json.get_ref<const std::string&>()) : choices.end();
  if (found == choices.end()) return mismatch(place, "one of " + list_of(choices), json);
  return static_cast<size_t>(found - choices.begin());
}

void annotate(Json& schema, std::string_view description, Range range) {
  if (!description.empty()) schema["description"] = description;
  if (std::isfinite(range.min)) schema["minimum"] = bound(range.min);
  if (std::isfinite(range.max)) schema["maximum"] = bound(range.max);
}

}  // namespace smith::schema::detail
