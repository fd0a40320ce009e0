#pragma once

#include <optional>
#include <string>

#include "schema/codec.h"

namespace smith::tools {

/// The most text in one field of a result.
inline constexpr size_t kMaxFieldBytes = 4 << 20;

/// What a tool gives: a short text to show, and whole values to compute on.
struct Reply {
  struct Picture {
    std::string mime_type;
    std::string bytes;
  };

  std::string shown;
  std::string whole;  ///< `shown` with nothing left out. Empty if they are the same, or if it would be too large.
  Json fields = Json::object();
  std::optional<Picture> picture;
  std::string undecoded;  ///< The bytes behind the text, if some were read as Latin-1. They are not sent.

  /// Says why there is no such field. A field is never given in part.
  void lack(const std::string& field, const std::string& reason);
  /// Sets a field, unless the text is over the limit. Then `advice` says what to do instead.
  void set_text(const std::string& field, std::string text, std::string_view advice);
  /// Adds a line to both texts, unless it is empty.
  void add_note(std::string_view note);
};

/// The result of an MCP call. The fields and the whole text are its structured content, as far as one message has room.
Json to_mcp_result(Reply reply);

}  // namespace smith::tools
