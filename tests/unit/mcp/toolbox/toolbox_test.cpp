#include "mcp/toolbox/toolbox.h"

#include <gmock/gmock.h>

#include "mcp/stdio_transport.h"
#include "rpc/message.h"
#include "support/results.h"

namespace smith::testing {
namespace {

/// Calls an outside tool whose result is its argument `result`.
ToolReply reply_to_result(const std::string& result) {
  mcp::Server server("outside");
  server.add(mcp::Kind::tool, {{"name", "give"}}, [](const Json& params, const mcp::Call&) -> Result<Json> {
    const std::string line = to_text(rpc::result_response(1, mcp::arguments_of(params)["result"]));
    return rpc::parse_message(line).value().result;
  });
  mcp::McpToolbox tools;
  must(tools.add({{.name = "outside", .open = mcp::only_once(mcp::in_process(std::move(server)))}}, {}));
  return tools.call("give", R"({"result":)" + result + "}", {});
}

TEST(OutsideResults, KeepTheirStructureAndEveryDigit) {
  const std::string data = R"({"n":[18446744073709551616,-9223372036854775809,9223372036854775807,1)" +
                           std::string(400, '0') + R"(,1.5],"a\"99999999999999999999":"99999999999999999999"})";
  const ToolReply reply =
      reply_to_result(R"({"content":[{"type":"text","text":"ok"}],"structuredContent":)" + data + "}");
  EXPECT_EQ(reply.text, "ok");
  EXPECT_EQ(reply.fields, R"({"data":)" + data + "}");
}

TEST(OutsideResults, GiveThePicturesThatAModelCanSee) {
  const ToolReply reply = reply_to_result(R"({"content":[{"type":"image","mimeType":"image/png","data":"AAEC"},
    {"type":"image","mimeType":"image/png","data":"not base64"}, {"type":"audio","mimeType":"audio/wav","data":"AAEC"},
    {"type":"resource","resource":{"mimeType":"image/gif","blob":"AwQF"}}]})");
  EXPECT_THAT(reply.images, ::testing::ElementsAre(Image{"image/png", "AAEC"}, Image{"image/gif", "AwQF"}));
}

}  // namespace
}  // namespace smith::testing
