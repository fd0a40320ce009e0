#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "schema/codec.h"

/// The Model Context Protocol has two eras. In the legacy one, `initialize` opens a session. In the modern one there
/// is no session, and each request names its version.
namespace smith::mcp {

inline constexpr std::string_view kModernVersion = "2026-07-28";
/// The newest first.
inline constexpr auto kLegacyVersions = schema::names("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05");

inline bool is_legacy_version(std::string_view version) { return std::ranges::count(kLegacyVersions, version) != 0; }

inline constexpr const char* kVersionKey = "io.modelcontextprotocol/protocolVersion";
inline constexpr const char* kCapabilitiesKey = "io.modelcontextprotocol/clientCapabilities";

inline constexpr size_t kMaxMessageBytes = 16 << 20;

/// JSON-RPC's error codes. An `Error` may carry one as its `code`: they are negative, and no `errno` is.
inline constexpr int kParseError = -32700;
inline constexpr int kInvalidRequest = -32600;
inline constexpr int kUnknownMethod = -32601;
inline constexpr int kInvalidParams = -32602;
inline constexpr int kInternalError = -32603;
inline constexpr int kHeaderMismatch = -32020;
inline constexpr int kUnsupportedVersion = -32022;

/// What a server offers.
enum class Kind { tool, resource, resource_template, prompt };
inline constexpr std::array kKinds{Kind::tool, Kind::resource, Kind::resource_template, Kind::prompt};

/// The protocol's words for one kind.
struct Words {
  const char* capability;
  const char* list_method;
  const char* list_member;
  const char* identifier;  ///< The member that names one in the list.
  const char* use_method;
  const char* use_member;  ///< The member of `params` that names the one to use.
};
const Words& words_for(Kind kind);

/// A request, a notification or a response.
struct Message {
  Json id;             ///< Null in a notification, and in an error about a request that could not be read.
  std::string method;  ///< Empty in a response.
  Json params;
  Json result;
  Json error;

  [[nodiscard]] bool is_request() const { return !method.empty() && !id.is_null(); }
  [[nodiscard]] bool is_response() const { return method.empty(); }
  [[nodiscard]] const Json& meta(std::string_view key) const { return member(member(params, "_meta"), key); }
  [[nodiscard]] bool is_modern() const { return !meta(kVersionKey).is_null() || method == "server/discover"; }
  /// Whether it runs a handler, which may take any time.
  [[nodiscard]] bool is_work() const;
  /// For a request or a notification.
  [[nodiscard]] Json to_json() const;
};

/// Why some text is no message, as the response to send for it.
struct Refusal {
  Json response;

  [[nodiscard]] std::string reason() const { return string_member(member(response, "error"), "message"); }
};

/// Reads untrusted text.
tl::expected<Message, Refusal> parse_message(std::string_view text);

Json result_response(const Json& id, Json result);
Json error_response(const Json& id, int code, std::string_view message, Json data = {});
/// The code in a response's `error`, if it is one of JSON-RPC's, and otherwise 0.
int error_code_of(const Json& error);

/// How we name ourselves to a peer.
Json implementation(std::string_view name);

/// The `arguments` of a tool's or a prompt's `params`. Absent ones are an empty object.
const Json& arguments_of(const Json& params);
/// A tool's result that is one block of text.
Json text_result(std::string_view text);

std::string to_base64(std::string_view bytes);
Result<std::string> from_base64(std::string_view text);

}  // namespace smith::mcp
