#include "cli/mcp_flags.h"

#include <map>

#include "base/environment.h"
#include "base/text.h"
#include "http/url.h"
#include "mcp/http/transport.h"
#include "mcp/stdio_transport.h"

namespace smith::cli {
namespace {

using McpVariables = std::map<std::string, std::string>;

/// One entry of `mcpServers`. The file is shared with other hosts, so their fields are passed over.
struct McpEntry {
  std::string command;
  std::vector<std::string> args;
  McpVariables env;
  std::string cwd;
  std::string url;
  McpVariables headers;
  std::string type;
  bool disabled = false;

  static constexpr auto fields() {
    using schema::optional;
    return std::tuple{optional("command", &McpEntry::command), optional("args", &McpEntry::args),
                      optional("env", &McpEntry::env),         optional("cwd", &McpEntry::cwd),
                      optional("url", &McpEntry::url),         optional("headers", &McpEntry::headers),
                      optional("type", &McpEntry::type),       optional("disabled", &McpEntry::disabled)};
  }
};

/// What a program needs to find its way about and to reach the network. A list of keys to withhold would miss some.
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

run::OutsideServer mcp_program(std::string name, const McpEntry& entry) {
  Command command{.argv = entry.args, .environment = mcp_server_environment(entry.env), .folder = entry.cwd};
  command.argv.insert(command.argv.begin(), entry.command);
  return {std::move(name), [command](const Deadline& /*deadline*/) { return mcp::over_child(command); }};
}

Result<run::OutsideServer> mcp_endpoint(const std::string& name, const std::string& address, McpVariables headers) {
  http::Request endpoint{.url = address};
  if (address.starts_with("unix:")) endpoint = {.url = "http://localhost/mcp", .unix_socket = address.substr(5)};
  const http::Url url = SMITH_TRY(http::parse_url(endpoint.url));
  endpoint.headers.assign(headers.begin(), headers.end());
  const std::optional<std::string> token = environment("SMITH_MCP_TOKEN");
  if (token && url.is_loopback() && headers.empty()) endpoint.headers = {{"Authorization", "Bearer " + *token}};
  return run::OutsideServer{name.empty() ? url.origin.substr(url.origin.find("://") + 3) : name,
                            [endpoint](const Deadline& /*deadline*/) -> Result<std::unique_ptr<mcp::Transport>> {
                              return mcp::over_http(endpoint);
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

/// Fills in ${NAME}, ${env:NAME} and ${NAME:-default}, so that the file need hold no secret.
Result<> expand_mcp_variables(std::string& text) {
  for (size_t start = 0; (start = text.find("${", start)) != std::string::npos;) {
    const size_t end = text.find('}', start);
    if (end == std::string::npos) break;
    std::string name = text.substr(start + 2, end - start - 2);
    if (name.starts_with("env:")) name.erase(0, 4);
    const size_t fallback = name.find(":-");
    std::optional<std::string> value = environment(name.substr(0, fallback));
    if (!value && fallback != std::string::npos) value = name.substr(fallback + 2);
    if (!value) return fail(Cause::input, "the variable {} is not set", name);
    text.replace(start, end + 1 - start, *value);
    start += value->size();
  }
  return {};
}

Result<run::OutsideServer> mcp_server_of(const std::string& name, McpEntry entry) {
  if (entry.command.empty() == entry.url.empty()) return fail(Cause::input, R"(expected either "command" or "url")");
  if (entry.type == "sse") {
    return fail(Cause::input, R"(the deprecated "sse" transport is not spoken; use the server's Streamable HTTP URL)");
  }
  for (std::string* text : {&entry.command, &entry.cwd, &entry.url}) SMITH_TRY(expand_mcp_variables(*text));
  for (std::string& argument : entry.args) SMITH_TRY(expand_mcp_variables(argument));
  for (McpVariables* variables : {&entry.env, &entry.headers}) {
    for (auto& [key, value] : *variables) SMITH_TRY(expand_mcp_variables(value));
  }
  if (entry.url.empty()) return mcp_program(name, entry);
  return mcp_endpoint(name, entry.url, entry.headers);
}

Result<> read_mcp_config(const std::string& path, std::vector<run::OutsideServer>& servers) {
  const Json config = SMITH_TRY(read_json_file(path, 4 << 20));
  const char* key = member(config, "servers").is_object() ? "servers" : "mcpServers";  // The first is VS Code's word.
  if (!member(config, key).is_object()) return fail(Cause::input, "{}: {}: expected an object of servers", path, key);
  for (const auto& [name, json] : member(config, key).items()) {
    const std::string where = fmt::format("{}: {}.{}", path, key, name);
    McpEntry entry = SMITH_TRY(schema::read<McpEntry>(json).context(where));
    if (entry.disabled) continue;
    run::OutsideServer server = SMITH_TRY(mcp_server_of(name, std::move(entry)).context(where));
    servers.push_back(std::move(server));
  }
  return {};
}

}  // namespace

void add_mcp_flags(const Flags& command, McpOptions& options) {
  Flags flags = command.group("MCP servers, which run outside the sandbox");
  flags.add("--mcp-stdio", "CMD", options.commands, "A shell command that starts one; may repeat");
  flags.add("--mcp-server", "URL", options.urls, "A Streamable HTTP endpoint, or unix:SOCKET; may repeat");
  flags.add("--mcp-config", "FILE", options.config_files, "JSON with an mcpServers object; may repeat");
  flags.add("--mcp-timeout", "SECONDS", options.timeout, "How long one may take to start or answer (default 60)",
            {0.001, 1e7});
}

Result<std::vector<run::OutsideServer>> outside_servers(const McpOptions& options) {
  std::vector<run::OutsideServer> servers;
  for (const std::string& path : options.config_files) SMITH_TRY(read_mcp_config(path, servers));
  for (const std::string& line : options.commands) {
    if (trim(line).empty()) return fail(Cause::input, "--mcp-stdio: expected a command");
    servers.push_back(mcp_program(mcp_name_in(line), {.command = "/bin/sh", .args = {"-c", line}}));
  }
  for (const std::string& url : options.urls) {
    run::OutsideServer server = SMITH_TRY(mcp_endpoint("", url, {}).context("--mcp-server"));
    servers.push_back(std::move(server));
  }
  for (run::OutsideServer& server : servers) server.timeout = Seconds(options.timeout.value_or(server.timeout.count()));
  return servers;
}

}  // namespace smith::cli
