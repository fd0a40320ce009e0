#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "mcp/client.h"
#include "mcp/server.h"
#include "mcp/toolbox/functions.h"
#include "sandbox/toolbox.h"

namespace smith::mcp {

/// An MCP server that the user configured. Each toolbox makes its own connection to it.
struct OutsideServer {
  std::string name;
  Opener open;
  Seconds timeout{60};  ///< For its start, and for each call.
  /// Whether to go on without it if it wants the user to sign in. A file that is shared with an editor often lists such
  /// servers, because the editor can sign in with OAuth.
  bool may_want_sign_in = false;
  bool is_optional = false;  ///< Whether to go on without it, whatever keeps it from starting.
};

/// The tools, resources and prompts of any number of MCP servers, as Python functions. Add every server before the
/// interpreter starts: a later one may change the names of an outside server's functions, but never those of a built-in
/// one.
class McpToolbox : public Toolbox {
 public:
  /// Adds a built-in server of this process. Its handlers run on the thread that calls `call`, under its deadline.
  Result<> add(Server server, const Deadline& deadline);
  /// Adds a built-in server that runs elsewhere, such as in a jail.
  Result<> add(Client client, const Deadline& deadline);
  Result<> add(const std::vector<OutsideServer>& servers, const Deadline& deadline);

  /// `observer` gets the arguments of each later call, as JSON.
  void on_call(std::function<void(const std::string&)> observer) { observer_ = std::move(observer); }

  /// For a prompt: a line for each function, and no last newline. Outside servers' descriptions are cut short here,
  /// and whole in `signatures`. It does not mention `final_answer`.
  [[nodiscard]] std::string manual() const;

  [[nodiscard]] bool lacks_optional_server() const { return lacks_optional_server_; }
  /// One for each server that was left out.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  [[nodiscard]] const std::vector<McpFunction>& functions() const { return functions_; }
  [[nodiscard]] const std::vector<ToolSignature>& signatures() const override { return signatures_; }
  ToolReply call(const std::string& name, const std::string& arguments, const Deadline& deadline) override;

 private:
  struct Peer {
    Client client;
    std::optional<Seconds> timeout;  ///< Only an outside server has one.
  };

  Result<> discover(Peer peer, const Deadline& deadline);

  std::vector<Peer> peers_;
  std::function<void(const std::string&)> observer_;
  std::vector<std::string> warnings_;
  bool lacks_optional_server_ = false;
  std::vector<McpFunction> functions_;
  std::vector<ToolSignature> signatures_;  ///< One for each function.
};

}  // namespace smith::mcp
