#include "frontends/cli/options/mcp_servers.h"

#include "base/environment.h"
#include "base/text.h"
#include "frontends/cli/options/mcp_config.h"
#include "http/url.h"
#include "mcp/http/transport.h"
#include "mcp/stdio_transport.h"

namespace smith::cli {
namespace {

/// Only the variables that a program needs to find its files and reach the network, since a list of secrets to remove
/// would miss some.
std::vector<std::string> mcp_server_environment(McpVariables variables) {
  for (const char* name : {"HOME",
                           "PATH",
                           "USER",
                           "LOGNAME",
                           "SHELL",
                           "TERM",
                           "TMPDIR",
                           "TZ",
                           "LANG",
                           "LC_ALL",
                           "XDG_CACHE_HOME",
                           "XDG_CONFIG_HOME",
                           "XDG_DATA_HOME",
                           "XDG_RUNTIME_DIR",
                           "HTTP_PROXY",
                           "HTTPS_PROXY",
                           "NO_PROXY",
                           "http_proxy",
                           "https_proxy",
                           "no_proxy",
                           "SSL_CERT_FILE",
                           "SSL_CERT_DIR",
                           "NODE_EXTRA_CA_CERTS"}) {
    if (const std::optional<std::string> value = environment(name)) variables.emplace(name, *value);
  }
  std::vector<std::string> pairs;
  for (const auto& [name, value] : variables) pairs.push_back(name + "=" + value);
  return pairs;
}

mcp::OutsideServer mcp_program(const McpEntry& entry, const fs::path& folder) {
  Command command{.argv = entry.args, .environment = mcp_server_environment(entry.env), .folder = folder / entry.cwd};
  command.argv.insert(command.argv.begin(), entry.command);
  // Through env, the command is looked up in the entry's PATH and not in ours.
  if (entry.env.contains("PATH") && !contains(entry.command, "/"))
    command.argv.insert(command.argv.begin(), "/usr/bin/env");
  return {entry.name, [command](const Deadline& /*deadline*/) { return mcp::over_child(command); }};
}

Result<mcp::OutsideServer> mcp_endpoint(const McpEntry& entry, const fs::path& folder) {
  http::Request endpoint{.url = entry.url};
  if (entry.url.starts_with("unix:"))
    endpoint = {.url = "http://localhost/mcp", .unix_socket = folder / entry.url.substr(5)};
  if (entry.url.starts_with('/')) endpoint = {.url = "http://localhost/mcp", .unix_socket = entry.url};
  const http::Url url = SMITH_TRY(http::parse_url(endpoint.url));
  endpoint.headers.assign(entry.headers.begin(), entry.headers.end());
  const bool may_be_ours = url.is_loopback() && http::find_header(endpoint.headers, "Authorization").empty();
  const std::string token(may_be_ours ? trim(environment("SMITH_MCP_TOKEN").value_or("")) : "");
  const std::string place = endpoint.unix_socket.empty() ? url.origin.substr(url.origin.find("://") + 3)
                                                         : fs::path(endpoint.unix_socket).stem().string();
  return mcp::OutsideServer{entry.name.empty() ? place : entry.name,
                            [endpoint, token](const Deadline& /*deadline*/) -> Result<std::unique_ptr<mcp::Transport>> {
                              return mcp::over_http(endpoint, token);
                            }};
}

/// "files" for `python3 -u tools/files.py`.
std::string mcp_name_in(const std::string& command_line) {
  constexpr std::string_view kLaunchers = " bash bunx docker env exec node npx podman python python3 run sh uv uvx ";
  for (const std::string_view word : split(command_line, ' ')) {
    const std::string stem = fs::path(replace_all(replace_all(word, "'", ""), "\"", "")).stem();
    if (!stem.empty() && word[0] != '-' && !contains(word, "=") && !contains(kLaunchers, " " + stem + " ")) return stem;
  }
  return "stdio";
}

}  // namespace

Result<mcp::OutsideServer> outside_server(const McpEntry& entry, const fs::path& folder) {
  if (entry.url.empty()) return mcp_program(entry, folder);
  mcp::OutsideServer server = SMITH_TRY(mcp_endpoint(entry, folder));
  const http::Headers headers(entry.headers.begin(), entry.headers.end());
  server.may_want_sign_in = http::find_header(headers, "Authorization").empty();
  return server;
}

Result<std::vector<mcp::OutsideServer>> outside_servers(const session::McpOptions& options) {
  std::vector<mcp::OutsideServer> servers;
  for (const std::string& path : options.config_files) {
    const std::vector<McpEntry> entries = SMITH_TRY(read_mcp_config(path));
    for (const McpEntry& entry : entries) {
      const Result<mcp::OutsideServer> server = outside_server(entry, options.folder);
      if (!server) return fail(server.error().cause, "{}: {}: {}", path, entry.name, server.error().message);
      servers.push_back(*server);
    }
  }
  for (const std::string& line : options.commands) {
    if (trim(line).empty()) return fail(Cause::input, "--mcp-stdio: expected a command");
    servers.push_back(
        mcp_program({.name = mcp_name_in(line), .command = "/bin/sh", .args = {"-c", line}}, options.folder));
  }
  for (const std::string& url : options.urls) {
    mcp::OutsideServer server = SMITH_TRY(mcp_endpoint({.url = url}, options.folder).context("--mcp-server"));
    servers.push_back(std::move(server));
  }
  for (mcp::OutsideServer& server : servers) server.timeout = Seconds(options.timeout.value_or(server.timeout.count()));
  return servers;
}

}  // namespace smith::cli
