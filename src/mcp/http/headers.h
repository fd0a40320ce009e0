#pragma once

#include <string>
#include <vector>

#include "http/client.h"
#include "mcp/protocol.h"

/// A modern request repeats parts of its body in headers, so that a proxy can route it without parsing the body.
namespace smith::mcp {

inline constexpr const char* kVersionHeader = "MCP-Protocol-Version";
inline constexpr const char* kSessionHeader = "Mcp-Session-Id";
/// The WWW-Authenticate of our own server.
inline constexpr const char* kOwnChallenge = R"(Bearer realm="smith")";

/// An argument that a tool's schema asks to have repeated in a header, with `x-mcp-header`.
struct Mirror {
  std::string header;
  std::vector<std::string> path;
};

/// Fails if an annotation breaks the rules, which makes the tool unusable.
Result<std::vector<Mirror>> mirrors_in(const Json& input_schema);

/// The headers that a modern request must have, with their plain values.
http::Headers mirrored_headers(const Message& request, const std::vector<Mirror>& mirrors = {});

/// Wraps in base64 what a header cannot carry as it is.
std::string encode_header_value(const std::string& value);
Result<std::string> decode_header_value(const std::string& value);

}  // namespace smith::mcp
