#include <cstdint>
#include <cstdlib>

#include "mcp/client.h"
#include "mcp/http/headers.h"
#include "mcp/server.h"

namespace smith::mcp {
namespace {

struct Echo {
  std::string text;
  std::vector<int> numbers;
  static constexpr auto fields() {
    return std::tuple{schema::required("text", &Echo::text), schema::optional("numbers", &Echo::numbers)};
  }
};

Server make_server() {
  Server server("fuzz");
  server.add_tool<Echo>({"echo"}, [](const Echo& echo, const Call& call) {
    call.progress(1, 2, echo.text);
    return echo.text;
  });
  server.add_resource({"a://{name}/b", "template"}, [](const std::string& name, const Call&) { return name; });
  server.add_prompt("prompt", "", [](const Call&) { return "text"; });
  return server;
}

void require(bool condition) {
  if (!condition) std::abort();
}

/// Whatever we send must be one line, and a message.
Message read_back(const Json& sent) {
  const std::string line = to_text(sent);
  auto message = rpc::parse_message(line);
  require(message && line.find('\n') == std::string::npos);
  return std::move(*message);
}

}  // namespace
}  // namespace smith::mcp

/// The input is one line from a peer: a request for our server, or a response for our client.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace smith::mcp;
  namespace rpc = smith::rpc;
  static const Server server = make_server();
  const std::string text(reinterpret_cast<const char*>(data), size);
  require(decode_header_value(encode_header_value(text)) == text);
  smith::ignore(decode_header_value(text));

  const auto message = rpc::parse_message(text);
  if (!message) {
    require(read_back(message.error().response).is_response());
  } else if (message->is_request()) {
    const Message response =
        read_back(server.answer(*message, {}, [](const Message& sent) { read_back(sent.to_json()); }));
    require(response.id == message->id && response.result.is_null() != response.error.is_null());
    mirrored_headers(*message, mirrors_in(message->params).value_or(std::vector<Mirror>{}));
  } else {
    for (const Kind kind : kKinds) text_of(kind, message->result);
    require(rpc::error_code_of(message->error) <= 0);
  }
  return 0;
}
