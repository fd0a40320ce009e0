#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/codec.h"

/// The parameters of a client's requests, as far as we use them.
namespace smith::acp {

/// The protocol's error code for a session that does not exist.
inline constexpr int kNotFound = -32002;

/// A variable or a header.
struct NamedValue {
  std::string name;
  std::string value;

  static constexpr auto fields() {
    return std::tuple{schema::required("name", &NamedValue::name), schema::required("value", &NamedValue::value)};
  }
};

/// An MCP server of the client's. It has either a command or a URL.
struct ClientServer {
  std::string type;
  std::string name;
  std::string command;
  std::vector<std::string> args;
  std::vector<NamedValue> env;
  std::string url;
  std::vector<NamedValue> headers;

  static constexpr auto fields() {
    using schema::optional;
    using T = ClientServer;
    return std::tuple{optional("type", &T::type),       schema::required("name", &T::name),
                      optional("command", &T::command), optional("args", &T::args),
                      optional("env", &T::env),         optional("url", &T::url),
                      optional("headers", &T::headers)};
  }
};

/// For `session/new` and `session/load`.
struct OpenParams {
  std::string cwd;
  std::vector<ClientServer> servers;

  static constexpr auto fields() {
    return std::tuple{schema::required("cwd", &OpenParams::cwd), schema::optional("mcpServers", &OpenParams::servers)};
  }
};

struct ListParams {
  std::optional<std::string> cwd;
  std::optional<std::string> cursor;

  static constexpr auto fields() {
    return std::tuple{schema::optional("cwd", &ListParams::cwd), schema::optional("cursor", &ListParams::cursor)};
  }
};

struct OptionParams {
  std::string id;
  std::string value;

  static constexpr auto fields() {
    return std::tuple{schema::required("configId", &OptionParams::id), schema::required("value", &OptionParams::value)};
  }
};

}  // namespace smith::acp
