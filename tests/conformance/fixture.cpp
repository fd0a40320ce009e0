// The library under the conformance suite. With no argument it is a server that has the tools, resources and prompts
// which the scenarios ask for by name, and prints its address. With a URL it is a client that uses all it finds there.

#include <csignal>
#include <cstdio>

#include "base/environment.h"
#include "mcp/client.h"
#include "mcp/http/endpoint.h"
#include "mcp/http/transport.h"

namespace smith::mcp {
namespace {

constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1a\n";

Json text_block(std::string_view text) { return {{"type", "text"}, {"text", text}}; }

Json image_block() { return {{"type", "image"}, {"data", to_base64(kPngSignature)}, {"mimeType", "image/png"}}; }

Json resource_block(std::string_view uri) {
  return {{"type", "resource"}, {"resource", {{"uri", uri}, {"mimeType", "text/plain"}, {"text", "Embedded."}}}};
}

constexpr std::string_view kRichSchema = R"({
  "$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object", "additionalProperties": false,
  "$defs": {"address": {"$anchor": "addressDef", "type": "object"}},
  "properties": {"address": {"$ref": "#/$defs/address"}, "phone": {"type": "string"}, "email": {"type": "string"}},
  "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
  "if": {"required": ["address"]}, "then": {"required": ["phone"]}, "else": {"required": ["email"]}
})";

void add_tools(Server& server) {
  const auto add_typed = [&](const char* name, Server::TextHandler<NoArguments> handler) {
    server.add_tool<NoArguments>({name, "A fixture."}, std::move(handler));
  };
  add_typed("test_simple_text", [](auto, auto&) { return "Some text."; });
  add_typed("test_error_handling", [](auto, auto&) { return fail(Cause::system, "It always fails."); });
  add_typed("test_tool_with_progress", [](auto, const Call& call) {
    for (const double done : {0, 50, 100}) {
      call.progress(done, 100, "");
      ignore(call.deadline.sleep(Seconds(0.05)));
    }
    return "Done.";
  });

  const auto add_blocks = [&](const char* name, const std::vector<Json>& blocks,
                              const Json& schema = {{"type", "object"}}) {
    server.add(Kind::tool, Server::define({name, "A fixture."}, schema),
               [blocks](auto&, auto&) { return Json{{"content", blocks}}; });
  };
  const Json audio = {{"type", "audio"}, {"data", to_base64("RIFF")}, {"mimeType", "audio/wav"}};
  add_blocks("test_image_content", {image_block()});
  add_blocks("test_audio_content", {audio});
  add_blocks("test_embedded_resource", {resource_block("test://embedded-resource")});
  add_blocks("test_multiple_content_types",
             {text_block("Three kinds:"), image_block(), resource_block("test://mixed")});
  add_blocks("json_schema_2020_12_tool", {text_block("Accepted.")}, Json::parse(kRichSchema));
}

void add_resources(Server& server) {
  server.add_resource({"test://static-text", "text", "A fixture."}, [](auto&, auto&) { return "Some text."; });
  server.add_resource({"test://static-binary", "binary", "A fixture.", "image/png"},
                      [](auto&, auto&) { return std::string(kPngSignature); });
  server.add_resource({"test://template/{id}/data", "template", "A fixture."},
                      [](const std::string& id, auto&) { return "Data for " + id; });
}

void add_prompts(Server& server) {
  server.add_prompt("test_simple_prompt", "A fixture.", [](auto&) { return "A prompt."; });
  const auto add = [&](const char* name, const std::vector<std::string>& arguments, Json (*block)(const Json& given)) {
    Json definition = {{"name", name}, {"description", "A fixture."}, {"arguments", Json::array()}};
    for (const std::string& each : arguments) definition["arguments"].push_back({{"name", each}, {"required", true}});
    server.add(Kind::prompt, definition, [block](const Json& params, auto&) {
      const Json message = {{"role", "user"}, {"content", block(arguments_of(params))}};
      return Json{{"messages", Json::array({message})}};
    });
  };
  add("test_prompt_with_arguments", {"arg1", "arg2"}, [](const Json& given) { return text_block(to_text(given)); });
  add("test_prompt_with_embedded_resource", {"resourceUri"},
      [](const Json& given) { return resource_block(string_member(given, "resourceUri")); });
  add("test_prompt_with_image", {}, [](const Json&) { return image_block(); });
}

Result<> be_server() {
  Server server("fixture");
  add_tools(server);
  add_resources(server);
  add_prompts(server);
  const http::Listener listener = SMITH_TRY(http::Listener::open("127.0.0.1:0"));
  std::printf("http://%s/mcp\n", listener.address().c_str());
  std::fflush(stdout);
  return serve_http(server, listener, {}, Deadline{});
}

/// The calls that the scenario names, or else one of each tool.
Json calls_for(const std::vector<Json>& tools) {
  const Json context = parse_json(environment("MCP_CONFORMANCE_CONTEXT").value_or("")).value_or(Json());
  if (member(context, "toolCalls").is_array()) return context["toolCalls"];
  Json calls = Json::array();
  if (environment("MCP_CONFORMANCE_SCENARIO") == "json-schema-ref-no-deref") return calls;  // Its server only lists.
  for (const Json& tool : tools) {
    const std::string name = string_member(tool, "name");
    Json arguments = Json::object();
    if (name == "add_numbers") arguments = {{"a", 2}, {"b", 3}};
    if (name == "json_schema_echo") arguments["schema"] = member(tools.front(), "inputSchema");
    calls.push_back({{"name", name}, {"arguments", arguments}});
  }
  return calls;
}

Result<> be_client(const std::string& url) {
  const Deadline deadline = Deadline::after(Seconds(60));
  const auto open = [&](const Deadline&) { return over_http({.url = url}); };
  Client client = SMITH_TRY(Client::connect("suite", open, deadline));
  const std::vector<Json> tools = SMITH_TRY(client.list(Kind::tool, deadline));
  for (const Json& call : calls_for(tools)) {
    SMITH_TRY(client.use(Kind::tool, string_member(call, "name"), arguments_of(call), deadline));
  }
  for (const Kind kind : {Kind::resource, Kind::prompt}) {
    if (!client.offers(kind)) continue;
    const std::vector<Json> definitions = SMITH_TRY(client.list(kind, deadline));
    for (const Json& each : definitions) {
      SMITH_TRY(client.use(kind, string_member(each, names_for(kind).identifier), Json::object(), deadline));
    }
  }
  return {};
}

}  // namespace
}  // namespace smith::mcp

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  const smith::Result<> done = argc > 1 ? smith::mcp::be_client(argv[1]) : smith::mcp::be_server();
  if (!done) std::fprintf(stderr, "%s\n", done.error().message.c_str());
  return done ? 0 : 1;
}
