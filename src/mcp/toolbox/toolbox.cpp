#include "mcp/toolbox/toolbox.h"

#include <cerrno>

#include "base/clip.h"
#include "base/text.h"
#include "mcp/stdio_transport.h"
#include "mcp/structured.h"
#include "schema/big_integers.h"

namespace smith::mcp {
namespace {

constexpr size_t kMaxFunctionsOfAServer = 1000;
constexpr size_t kMaxShownReplyBytes = 1 << 20;

/// Parses a call's arguments, and changes their Python names back to the server's names.
Result<Json> server_arguments(const McpFunction& function, const std::string& text) {
  const Json given = SMITH_TRY(parse_json_exactly(text));
  if (!given.is_object()) return fail(Cause::input, "the arguments must be an object");
  Json arguments = Json::object();
  for (const auto& [name, value] : given.items()) {
    const auto parameter = std::ranges::find(function.parameters, name, &McpFunction::Parameter::python_name);
    const bool is_known = parameter != function.parameters.end();
    if (is_known && !parameter->required && value.is_null()) continue;
    const bool needs_text = function.kind == Kind::prompt && !value.is_string();
    arguments[is_known ? parameter->name : name] = needs_text ? Json(to_text(value)) : value;
  }
  return arguments;
}

/// The pictures among a result's blocks or a resource's contents, of the types that the providers take.
std::vector<Image> images_in(const Json& result) {
  std::vector<Image> images;
  const auto add = [&](const Json& holder, const char* key) {
    const std::string type = string_member(holder, "mimeType");
    const auto known = schema::names("image/png", "image/jpeg", "image/gif", "image/webp");
    std::string data = string_member(holder, key);
    std::erase_if(data, [](char letter) { return letter == '\n' || letter == '\r'; });
    if (std::ranges::count(known, type) > 0 && !data.empty() && from_base64(data))
      images.push_back({type, std::move(data)});
  };
  const auto add_block = [&](const Json& block) {
    add(block, "data");
    add(member(block, "resource"), "blob");
  };
  for (const Json& block : member(result, "content")) add_block(block);
  for (const Json& message : member(result, "messages")) add_block(member(message, "content"));
  for (const Json& contents : member(result, "contents")) add(contents, "blob");
  return images;
}

/// A text that is too long to show is shortened, and goes whole among the fields.
ToolReply reply_with(std::string text, Json fields) {
  if (text.size() > kMaxShownReplyBytes) {
    std::string shown = clip(text, kMaxShownReplyBytes);
    if (text.size() <= rpc::kMaxMessageBytes) fields[kWholeTextKey] = text;
    text = std::move(shown);
  }
  return {.text = valid_utf8(text), .fields = fields.is_object() ? to_text(fields) : ""};
}

Result<ToolReply> list_resources_of(Client& client, const Deadline& deadline) {
  std::vector<std::string> lines;
  for (const Kind kind : {Kind::resource, Kind::resource_template}) {
    const std::vector<Json> resources = SMITH_TRY(client.list(kind, deadline));
    for (const Json& resource : resources) {
      const std::string description = string_member(resource, "description");
      lines.push_back(fmt::format("{} {}", string_member(resource, names_for(kind).identifier),
                                  description.empty() ? string_member(resource, "name") : description));
    }
  }
  return reply_with(join(lines, "\n"), {});
}

Result<ToolReply> call_through(Client& client, const McpFunction& function, const std::string& text,
                               const Deadline& deadline) {
  const Json arguments = SMITH_TRY(server_arguments(function, text));
  if (function.lists) return list_resources_of(client, deadline);
  const std::string name = function.kind == Kind::resource ? string_member(arguments, "uri") : function.name;
  const Json result = SMITH_TRY(client.use(function.kind, name, arguments, deadline));
  std::string said = text_of(function.kind, result);
  if (is_error(result)) return ToolReply{clip(said, kMaxShownReplyBytes), true};
  const Json& structured = member(result, "structuredContent");
  Json fields = structured.is_object() && !function.outside ? structured : Json();
  if (function.outside && function.kind == Kind::tool) fields["data"] = structured;
  ToolReply reply = reply_with(std::move(said), std::move(fields));
  reply.images = images_in(result);
  return reply;
}

Result<std::vector<McpFunction>> functions_of(Client& client, const Deadline& deadline) {
  std::vector<McpFunction> functions;
  // Tools are asked for even where they are not declared, since small servers forget to.
  const Result<std::vector<Json>> tools = client.list(Kind::tool, deadline);
  if (!tools && (client.offers(Kind::tool) || tools.error().code >= 0)) return fail(tools.error());
  if (tools) std::ranges::transform(*tools, std::back_inserter(functions), function_of_tool);
  if (client.offers(Kind::resource)) std::ranges::move(resource_functions(), std::back_inserter(functions));
  if (client.offers(Kind::prompt)) {
    const std::vector<Json> prompts = SMITH_TRY(client.list(Kind::prompt, deadline));
    std::ranges::transform(prompts, std::back_inserter(functions), function_of_prompt);
  }
  if (functions.size() > kMaxFunctionsOfAServer) {
    return fail(Cause::system, "MCP server {}: it has over {} tools and prompts", client.name(),
                kMaxFunctionsOfAServer);
  }
  return functions;
}

}  // namespace

Result<> McpToolbox::add(Server server, const Deadline& deadline) {
  Client client = SMITH_TRY(Client::connect("smith", only_once(in_process(std::move(server))), deadline));
  return add(std::move(client), deadline);
}

Result<> McpToolbox::add(Client client, const Deadline& deadline) {
  return discover({std::move(client), {}}, deadline);
}

Result<> McpToolbox::add(const std::vector<OutsideServer>& servers, const Deadline& deadline) {
  for (const OutsideServer& server : servers) {
    const Deadline soon = deadline.within(server.timeout);
    Result<Client> client = Client::connect(server.name, server.open, soon);
    Result<> added = client ? discover({std::move(*client), server.timeout}, soon) : fail(client.error());
    if (added) continue;
    lacks_optional_server_ = lacks_optional_server_ || server.is_optional;
    if (server.may_want_sign_in && added.error().code == EACCES) {
      warnings_.push_back(fmt::format(
          "MCP server {} is left out: it wants you to sign in, and smith has no OAuth. To use it, give it a token in "
          "\"headers\"",
          printable(server.name)));
      continue;
    }
    if (!deadline.check()) return added;
    if (added.error().cause == Cause::timeout) {
      added = fail(Cause::system, "MCP server {}: it did not start within {} s; see --mcp-timeout", server.name,
                   server.timeout.count());
    }
    if (!server.is_optional) return added;
    const std::string subject = fmt::format("MCP server {}", server.name);
    std::string_view why = added.error().message;
    if (why.starts_with(subject + ": ")) why.remove_prefix(subject.size() + 2);
    warnings_.push_back(printable(fmt::format("{} is left out: {}", subject, why)));
  }
  return {};
}

Result<> McpToolbox::discover(Peer peer, const Deadline& deadline) {
  std::vector<McpFunction> found = SMITH_TRY(functions_of(peer.client, deadline));
  for (McpFunction& function : found) {
    function.peer = peers_.size();
    function.server = peer.client.name();
    function.outside = peer.timeout.has_value();
    functions_.push_back(std::move(function));
  }
  peers_.push_back(std::move(peer));

  choose_python_names(functions_);
  signatures_.clear();
  for (const McpFunction& function : functions_) {
    ToolSignature signature{.name = function.python_name, .manual = manual_entry(function, false)};
    for (const auto& parameter : function.parameters) {
      signature.parameters.push_back({parameter.python_name, parameter.required});
    }
    signatures_.push_back(std::move(signature));
  }
  return {};
}

std::string McpToolbox::manual() const {
  std::vector<std::string> lines;
  bool is_cut = false;
  for (size_t at = 0; at < functions_.size(); ++at) {
    lines.push_back(manual_entry(functions_[at], true));
    is_cut = is_cut || lines.back() != signatures_[at].manual;
  }
  if (is_cut) lines.emplace_back("get_manual(): More about these.");
  return join(lines, "\n");
}

ToolReply McpToolbox::call(const std::string& name, const std::string& arguments, const Deadline& deadline) {
  const auto function = std::ranges::find(functions_, name, &McpFunction::python_name);
  if (function == functions_.end())
    return {fmt::format("no tool is named {}", printable(first_bytes(name, 100))), true};
  if (observer_) observer_(arguments);
  Peer& peer = peers_[function->peer];
  Result<ToolReply> reply =
      call_through(peer.client, *function, arguments, peer.timeout ? deadline.within(*peer.timeout) : deadline);
  if (reply) return std::move(*reply);
  if (reply.error().cause == Cause::timeout && peer.timeout && deadline.check()) {
    return {fmt::format("MCP server {}: no answer within {} s, so the call was cancelled", function->server,
                        peer.timeout->count()),
            true};
  }
  return {valid_utf8(reply.error().message), true};
}

}  // namespace smith::mcp
