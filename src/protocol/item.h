#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "schema/fields.h"

namespace smith {

/// The parts that a message is made of.
namespace item {

struct Text {
  std::string text;
};

/// What a model thought before it answered, which its server sent apart from the text. It is never run.
struct Reasoning {
  std::string text;
};

/// A call that a model made through its API's own tools.
struct ToolCall {
  std::string name;
  std::string arguments;  ///< The text of a JSON object, unless the model wrote something else.
};

}  // namespace item

using Item = std::variant<item::Text, item::Reasoning, item::ToolCall>;

/// The texts of all items of one kind, with a blank line between them.
template <class Kind>
std::string joined_text(std::span<const Item> items) {
  std::string joined;
  for (const Item& each : items) {
    if (const auto* part = std::get_if<Kind>(&each)) joined.append(joined.empty() ? "" : "\n\n").append(part->text);
  }
  return joined;
}

enum class Role { system, user, assistant };
constexpr auto names_of(Role /*role*/) { return schema::names("system", "user", "assistant"); }

struct Message {
  Role role = Role::user;
  std::vector<Item> items;

  /// A message that is only text.
  static Message of(Role role, std::string text) { return {role, {item::Text{std::move(text)}}}; }
  [[nodiscard]] std::string text() const { return joined_text<item::Text>(items); }
};

}  // namespace smith
