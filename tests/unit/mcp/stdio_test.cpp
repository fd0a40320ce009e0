
#include <thread>

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/io.h"
#include "base/text.h"
#include "mcp/client.h"
#include "mcp/stdio_server.h"
#include "mcp/stdio_transport.h"
#include "support/results.h"

namespace smith::testing {
namespace {

using ::testing::HasSubstr;

Deadline patiently() { return Deadline::after(Seconds(120)); }

struct Repeat {
  std::string text;
  int times = 1;
  static constexpr auto fields() {
    return std::tuple{schema::required("text", &Repeat::text), schema::optional("times", &Repeat::times)};
  }
};

/// A server with a quick tool and an endless one.
class StdioServer : public ::testing::Test {
 protected:
  StdioServer() {
    server->add_tool<Repeat>({"repeat"}, [](const Repeat& repeat, const mcp::Call& call) -> Result<std::string> {
      std::string text;
      for (int done = 1; done <= repeat.times; ++done) {
        text += repeat.text;
        call.progress(done, repeat.times, "");
      }
      return text;
    });
    server->add_tool<mcp::NoArguments>({"hang"}, [this](auto, const mcp::Call& call) -> Result<std::string> {
      hanging.request();
      return fail(call.deadline.sleep(Seconds(600)).error());
    });
    server->add_resource({"note://{name}", "notes"}, [](const std::string& name, auto&) -> Result<std::string> {
      return name == "latin" ? "caf\xe9" : "about " + name;
    });
  }

  mcp::Client connect() {
    SocketPair sockets = must(make_socket_pair());
    serving = std::jthread([this, socket = std::move(sockets.theirs)] {
      ignore(mcp::serve(*server, socket.get(), socket.get(), patiently()));
    });
    return must(mcp::Client::connect("it", mcp::only_once(mcp::over_socket(std::move(sockets.ours))), patiently()));
  }

  /// The lines that the server writes for `input`, which then ends.
  std::vector<Json> replies_to(const std::string& input) {
    const SocketPair sockets = must(make_socket_pair());
    const std::jthread writer([&] {
      must(write_all(sockets.ours.get(), input, patiently()));
      ::shutdown(sockets.ours.get(), SHUT_WR);
    });
    must(mcp::serve(*server, sockets.theirs.get(), sockets.theirs.get(), patiently()));
    ::shutdown(sockets.theirs.get(), SHUT_WR);
    const std::string output = must(read_all(sockets.ours.get(), 1 << 20, patiently()));
    std::vector<Json> replies;
    for (const std::string_view line : split_lines(output)) replies.push_back(must(parse_json(line)));
    return replies;
  }

  std::shared_ptr<mcp::Server> server = std::make_shared<mcp::Server>("test");
  Cancellation hanging;
  std::jthread serving;
};

TEST_F(StdioServer, ServesATypedToolInTheModernEra) {
  mcp::Client client = connect();
  EXPECT_EQ(client.version(), mcp::kModernVersion);
  EXPECT_EQ(must(client.list(mcp::Kind::tool, patiently())).at(0)["inputSchema"]["required"], Json::array({"text"}));
  const Json result = must(client.use(mcp::Kind::tool, "repeat", {{"text", "a\n"}, {"times", 2}}, patiently()));
  EXPECT_EQ(mcp::text_of(mcp::Kind::tool, result), "a\na\n");
}

TEST_F(StdioServer, ABadArgumentIsTheToolsErrorAndAnUnknownToolIsTheProtocols) {
  mcp::Client client = connect();
  const Json result = must(client.use(mcp::Kind::tool, "repeat", {{"text", 7}}, patiently()));
  EXPECT_TRUE(mcp::is_error(result));
  EXPECT_EQ(mcp::text_of(mcp::Kind::tool, result), "text: expected a string, found 7");
  EXPECT_EQ(error_of(client.use(mcp::Kind::tool, "nope", Json::object(), patiently())).code, rpc::kInvalidParams);
}

TEST_F(StdioServer, CarriesMessagesLargerThanASocketHolds) {
  const std::string text(1 << 20, 'x');
  const Json result = must(connect().use(mcp::Kind::tool, "repeat", {{"text", text}}, patiently()));
  EXPECT_EQ(mcp::text_of(mcp::Kind::tool, result), text);
}

TEST_F(StdioServer, AReplyOverTheLimitCostsOnlyThatCall) {
  mcp::Client client = connect();
  const Json huge = {{"text", std::string(1 << 20, 'x')}, {"times", 17}};
  EXPECT_THAT(error_of(client.use(mcp::Kind::tool, "repeat", huge, patiently())).message, HasSubstr("over the limit"));
  EXPECT_TRUE(client.use(mcp::Kind::tool, "repeat", {{"text", "a"}}, patiently()));
}

TEST_F(StdioServer, ACancelledCallFreesTheOnlyWorker) {
  mcp::Client client = connect();
  EXPECT_EQ(error_of(client.use(mcp::Kind::tool, "hang", Json::object(), patiently().or_when(hanging))).cause,
            Cause::cancelled);
  EXPECT_TRUE(client.use(mcp::Kind::tool, "repeat", {{"text", "a"}}, patiently()));
}

TEST_F(StdioServer, ATemplateGivesItsVariableAndBytesGoAsABlob) {
  mcp::Client client = connect();
  EXPECT_EQ(must(client.use(mcp::Kind::resource, "note://cats", {}, patiently()))["contents"][0]["text"], "about cats");
  EXPECT_EQ(must(client.use(mcp::Kind::resource, "note://latin", {}, patiently()))["contents"][0]["blob"], "Y2Fm6Q==");
  EXPECT_FALSE(client.use(mcp::Kind::resource, "note://", {}, patiently()));
}

TEST_F(StdioServer, AnswersWhileAToolRunsAndNeverAnswersACancelledCall) {
  const std::vector<Json> replies =
      replies_to(R"({"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"hang"}}
{"jsonrpc":"2.0","id":2,"method":"ping"}
{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"a"}})");
  ASSERT_EQ(replies.size(), 1U);
  EXPECT_EQ(to_text(replies[0]), R"({"jsonrpc":"2.0","id":2,"result":{}})");
}

TEST_F(StdioServer, InProcessAToolRunsOnTheCallingThreadUnderTheCallsDeadline) {
  std::thread::id ran_on;
  server->add_tool<mcp::NoArguments>({"where"}, [&](auto, const mcp::Call&) -> Result<std::string> {
    ran_on = std::this_thread::get_id();
    return "caf\xe9";
  });
  mcp::Client client = must(mcp::Client::connect("it", mcp::only_once(mcp::in_process(*server)), patiently()));
  EXPECT_EQ(error_of(client.use(mcp::Kind::tool, "hang", Json::object(), patiently().or_when(hanging))).cause,
            Cause::cancelled);
  const Json result = must(client.use(mcp::Kind::tool, "where", Json::object(), patiently()));
  EXPECT_EQ(ran_on, std::this_thread::get_id());
  EXPECT_EQ(mcp::text_of(mcp::Kind::tool, result), "caf\xef\xbf\xbd");
}

TEST_F(StdioServer, ReportsProgressOnlyWhenAsked) {
  const std::string call = R"({"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"repeat",)"
                           R"("arguments":{"text":"a","times":2})";
  EXPECT_EQ(replies_to(call + "}}").size(), 1U);
  const std::vector<Json> replies = replies_to(call + R"(,"_meta":{"progressToken":"t"}}})");
  ASSERT_EQ(replies.size(), 3U);
  EXPECT_EQ(to_text(replies[1]["params"]), R"({"progressToken":"t","progress":2.0,"total":2.0})");
}

TEST_F(StdioServer, RefusesEachBadLineAndGoesOn) {
  const std::vector<std::pair<std::string, int>> cases = {
      {"{", rpc::kParseError},
      {std::string(5000, '['), rpc::kParseError},
      {"[]", rpc::kInvalidRequest},
      {std::string(rpc::kMaxMessageBytes + 1, 'x'), rpc::kInvalidRequest},
      {R"({"id":1,"method":"ping"})", rpc::kInvalidRequest},
      {R"({"jsonrpc":"2.0","id":null,"method":"ping"})", rpc::kInvalidRequest},
      {R"({"jsonrpc":"2.0","id":1,"method":"ping","params":7})", rpc::kInvalidRequest},
      {R"({"jsonrpc":"2.0","id":1,"method":"nope"})", rpc::kUnknownMethod},
      {R"({"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"cursor":""}})", rpc::kInvalidParams},
      {R"({"jsonrpc":"2.0","id":1,"method":"server/discover"})", rpc::kInvalidParams},
      {"\xef\xbb\xbf{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\r\n\r", 0}};
  std::string input;
  for (const auto& [line, code] : cases) input += line + "\n";
  const std::vector<Json> replies = replies_to(input);
  ASSERT_EQ(replies.size(), cases.size());
  for (size_t at = 0; at < cases.size(); ++at) {
    EXPECT_EQ(rpc::error_code_of(member(replies[at], "error")), cases[at].second) << at;
  }
}

TEST(Base64, RoundTripsAndRefusesOtherText) {
  EXPECT_TRUE(
      rc::check([](const std::string& bytes) { RC_ASSERT(must(mcp::from_base64(mcp::to_base64(bytes))) == bytes); }));
  EXPECT_EQ(mcp::to_base64("foob"), "Zm9vYg==");
  EXPECT_EQ(mcp::to_base64("\xFB\xFF\xBF\xFF\xFE"), "+/+///4=");
  for (const char* text : {"abc", "a===", "ab!=", "a=bc", "====", " YQ=="})
    EXPECT_FALSE(mcp::from_base64(text)) << text;
}

}  // namespace
}  // namespace smith::testing
