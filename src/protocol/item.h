#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "schema/codec.h"

namespace smith {

/// The parts that a message is made of.
///
/// A member `opaque` holds what a provider wants back unchanged with that part, such as a signature or encrypted
/// reasoning. It is null, or an object with one member that is named after the wire format. Only that format reads it.
namespace item {

struct Text {
  std::string text;
  Json opaque;
};

/// What a model thought before it answered, which its server sent apart from the text. It is never run.
struct Reasoning {
  std::string text;
  Json opaque;
};

/// A call that a model made through its API's own tools.
struct ToolCall {
  std::string name;
  std::string arguments;  ///< The text of a JSON object, unless the model wrote something else.
  std::string id;         ///< In a conversation it is never empty, and is unique within its message.
  Json opaque;
};

/// A picture that is kept in the run's folder. The journal and the conversation hold only its name.
struct ImageFile {
  std::string file;  ///< Relative to the run's folder. It is named after its content.
  std::string mime_type;
  int64_t width = 0;
  int64_t height = 0;
  std::string data;  ///< In base64. It is filled in only as a request is composed.

  static constexpr auto fields() {
    using T = ImageFile;
    return std::tuple{schema::required("file", &T::file), schema::required("mime_type", &T::mime_type),
                      schema::required("width", &T::width).between(0, 1e6),
                      schema::required("height", &T::height).between(0, 1e6)};
  }
};

/// What came of a `ToolCall`. The results of a reply's calls come first in the next message, in the calls' order.
struct ToolResult {
  std::string call_id;
  std::string text;
  std::vector<ImageFile> images;
  bool is_error = false;
};

}  // namespace item

using Item = std::variant<item::Text, item::Reasoning, item::ToolCall, item::ImageFile, item::ToolResult>;

/// The items of one kind, in order.
template <class Kind>
std::vector<Kind> items_of(std::span<const Item> items) {
  std::vector<Kind> found;
  for (const Item& each : items)
    if (const auto* part = std::get_if<Kind>(&each)) found.push_back(*part);
  return found;
}

/// The texts of all items of one kind, with a blank line between them.
template <class Kind>
std::string joined_text(std::span<const Item> items) {
  std::string joined;
  for (const Item& each : items) {
    const auto* part = std::get_if<Kind>(&each);
    if (part != nullptr && !part->text.empty()) joined.append(joined.empty() ? "" : "\n\n").append(part->text);
  }
  return joined;
}

/// The member `opaque`, or null for a kind of item that has none.
const Json& opaque_of(const Item& item);

/// The items of a model's reply as the journal stores them, and back.
Json write_reply_items(std::span<const Item> items);
std::vector<Item> read_reply_items(const Json& stored);

enum class Role { system, user, assistant };
constexpr auto names_of(Role /*role*/) { return schema::names("system", "user", "assistant"); }

struct Message {
  Role role = Role::user;
  std::vector<Item> items;
  /// The `ModelInfo::identity` of the model whose reply this is. No other model gets its reasoning or opaque data.
  std::string author;
  /// What that reply was charged. Its reasoning, which may be hidden, is no longer than this when it is sent back.
  int64_t output_tokens = 0;
  /// If not 0, all up to the end of so many of its items is the same in every request: the place for a cache
  /// breakpoint.
  size_t stable_items = 0;

  /// A message that is only text.
  static Message of(Role role, std::string text) { return {role, {item::Text{std::move(text)}}}; }
  [[nodiscard]] std::string text() const { return joined_text<item::Text>(items); }
  /// Its text, calls and results, and the names of its images, as one text to measure or compare. Not its reasoning.
  [[nodiscard]] std::string content() const;
  /// Its own images and those of its results.
  [[nodiscard]] std::vector<item::ImageFile> images() const;
};

}  // namespace smith
