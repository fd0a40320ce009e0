#pragma once

#include <string>
#include <string_view>

#include "schema/codec.h"

/// JSON-RPC 2.0, without batches.
namespace smith::rpc {

inline constexpr size_t kMaxMessageBytes = 16 << 20;

/// JSON-RPC's error codes. An `Error` may carry one as its `code`: they are negative, and no `errno` is.
inline constexpr int kParseError = -32700;
inline constexpr int kInvalidRequest = -32600;
inline constexpr int kUnknownMethod = -32601;
inline constexpr int kInvalidParams = -32602;
inline constexpr int kInternalError = -32603;

/// A request, a notification or a response.
struct Message {
  Json id;             ///< Null in a notification, and in an error about a request that could not be read.
  std::string method;  ///< Empty in a response.
  Json params;
  Json result;
  Json error;

  [[nodiscard]] bool is_request() const { return !method.empty() && !id.is_null(); }
  [[nodiscard]] bool is_response() const { return method.empty(); }
  /// Only for a request or a notification.
  [[nodiscard]] Json to_json() const;
};

/// Text that is not a valid message.
struct InvalidMessage {
  Json response;  ///< The error to send back.

  [[nodiscard]] std::string reason() const { return string_member(member(response, "error"), "message"); }
};

/// Parses untrusted text.
tl::expected<Message, InvalidMessage> parse_message(std::string_view text);

Json result_response(const Json& id, Json result);
Json error_response(const Json& id, int code, std::string_view message, Json data = {});
/// The code in a response's `error` if it is in JSON-RPC's range, and otherwise 0.
int error_code_of(const Json& error);

}  // namespace smith::rpc
