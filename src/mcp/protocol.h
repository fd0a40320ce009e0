#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "rpc/message.h"

/// The Model Context Protocol has two generations, which its specification calls eras. In the legacy era,
/// `initialize` opens a session. In the modern era there is no session, and each request names its version.
namespace smith::mcp {

using rpc::Message;

inline constexpr std::string_view kModernVersion = "2026-07-28";
/// The newest first.
inline constexpr auto kLegacyVersions = schema::names("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05");

inline bool is_legacy_version(std::string_view version) { return std::ranges::count(kLegacyVersions, version) != 0; }

inline constexpr const char* kVersionKey = "io.modelcontextprotocol/protocolVersion";
inline constexpr const char* kCapabilitiesKey = "io.modelcontextprotocol/clientCapabilities";

/// The error codes that MCP adds to JSON-RPC's.
inline constexpr int kHeaderMismatch = -32020;
inline constexpr int kUnsupportedVersion = -32022;

/// What a server offers.
enum class Kind { tool, resource, resource_template, prompt };
inline constexpr std::array kKinds{Kind::tool, Kind::resource, Kind::resource_template, Kind::prompt};

/// The method and member names that the protocol uses for one kind.
struct KindNames {
  const char* capability;
  const char* list_method;
  const char* list_member;
  const char* identifier;  ///< The member that names one in the list.
  const char* use_method;
  const char* use_member;  ///< The member of `params` that names the one to use.
};
const KindNames& names_for(Kind kind);

/// A member of a request's `params._meta`.
const Json& meta_of(const Message& request, std::string_view key);
bool is_modern(const Message& request);
/// Whether a request calls a tool, reads a resource or gets a prompt, which may take any time.
bool runs_handler(const Message& request);

/// The notification that cancels `request`. There is none for a handshake, which must not be cancelled.
std::optional<Message> cancellation_of(const Message& request);
/// The id of the request that a notification cancels, or null if it is another kind of notification.
Json cancelled_id(const Message& notification);

/// Our client's response to a request from a server. It declares no capability, so it answers only a ping.
Json answer_server(const Message& request);

/// The `clientInfo` or `serverInfo` that we send.
Json implementation(std::string_view name);

/// The `arguments` of a tool's or a prompt's `params`. Absent ones are an empty object.
const Json& arguments_of(const Json& params);
/// A tool's result that is one block of text.
Json text_result(std::string_view text);

std::string to_base64(std::string_view bytes);
/// Accepts only what `to_base64` writes: the standard alphabet, with padding and without white space.
Result<std::string> from_base64(std::string_view text);

}  // namespace smith::mcp
