#pragma once

#include <string>
#include <vector>

#include "mcp/transport.h"

namespace smith::mcp {

/// Talks to one server, in whichever era it speaks. The server is untrusted: what it sends is bounded, and may have
/// any shape. After a failure that breaks the connection, the next request opens a new one. One thread uses it.
class Client {
 public:
  /// Opens the connection and negotiates the version. `name` is what error messages call the server.
  static Result<Client> connect(std::string name, Opener open, const Deadline& deadline);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& version() const { return version_; }
  [[nodiscard]] bool offers(Kind kind) const;

  /// The definitions of one kind, from every page of the server's list.
  Result<std::vector<Json>> list(Kind kind, const Deadline& deadline);
  /// Calls a tool, reads a resource or gets a prompt, and gives the whole result. A tool's own failure is a result.
  Result<Json> use(Kind kind, const std::string& name, const Json& arguments, const Deadline& deadline);

 private:
  Client(std::string name, Opener open) : name_(std::move(name)), open_(std::move(open)) {}

  Result<> handshake(const Deadline& deadline);
  Result<> discover(const Deadline& deadline);
  Result<> initialize(const Deadline& deadline);
  Result<> reopen(const Deadline& deadline);
  Result<Json> request(const std::string& method, Json params, const Deadline& deadline);
  Result<Json> send(const std::string& method, Json params, const Deadline& deadline);
  [[nodiscard]] std::string label() const;

  std::string name_;
  Opener open_;
  std::unique_ptr<Transport> transport_;
  std::string version_;
  Json capabilities_;
};

/// The result of `Client::use` as text. What is not text, such as an image, is named in brackets.
std::string text_of(Kind kind, const Json& result);

inline bool is_error(const Json& tool_result) { return member(tool_result, "isError") == true; }

}  // namespace smith::mcp
