#include "mcp/client.h"

#include <gmock/gmock.h>

#include "support/results.h"

namespace smith::testing {
namespace {

/// A server that gives prepared responses in turn. In place of one, "silence" is a timeout, and "death" and "expired"
/// break the connection.
class ScriptedPeer : public ::testing::Test {
 protected:
  static constexpr const char* kModern = R"({"result":{"supportedVersions":["2026-07-28"],"capabilities":{}}})";
  static constexpr const char* kLegacy = R"({"result":{"protocolVersion":"2024-11-05","capabilities":{}}})";
  static constexpr const char* kUnknown = R"({"error":{"code":-32601,"message":"no such method"}})";

  struct Line : mcp::Transport {
    explicit Line(ScriptedPeer& its_peer) : peer(its_peer) {}

    Result<mcp::Message> exchange(const mcp::Message& request, const Deadline& /*deadline*/) override {
      const std::string next = peer.script.at(peer.heard.size());
      peer.heard.push_back(request);
      if (next == "death" || next == "expired") set_broken();
      if (broken()) return fail(Error{Cause::system, next, next == "expired" ? mcp::kSessionExpired : 0});
      if (next == "silence") return fail(Cause::timeout, "silence");
      const Json response = must(parse_json(next));
      return mcp::Message{.id = request.id, .result = member(response, "result"), .error = member(response, "error")};
    }
    Result<> notify(const mcp::Message& /*notification*/, const Deadline& /*deadline*/) override { return {}; }

    ScriptedPeer& peer;
  };

  Result<mcp::Client> connect(std::vector<std::string> responses) {
    script = std::move(responses);
    heard.clear();
    return mcp::Client::connect("peer", [this](const Deadline&) { return std::make_unique<Line>(*this); }, {});
  }

  static Result<Json> call(mcp::Client& client) { return client.use(mcp::Kind::tool, "t", Json::object(), {}); }

  std::vector<std::string> script;
  std::vector<mcp::Message> heard;
};

TEST_F(ScriptedPeer, FallsBackToTheLegacyEraOnAnyRefusal) {
  for (const char* refusal : {kUnknown, R"({"error":{"code":-32000}})", R"({"result":{}})", "silence", "death"}) {
    EXPECT_EQ(must(connect({refusal, kLegacy})).version(), "2024-11-05") << refusal;
  }
}

TEST_F(ScriptedPeer, ComesBackToAModernServerThatWasSlowToStart) {
  EXPECT_EQ(must(connect({"silence", kUnknown, kModern})).version(), mcp::kModernVersion);
}

TEST_F(ScriptedPeer, NamesAVersionThatItCannotSpeak) {
  EXPECT_THAT(error_of(connect({kUnknown, R"({"result":{"protocolVersion":"1999"}})"})).message,
              ::testing::StartsWith("MCP server peer: it speaks protocol version \"1999\""));
}

TEST_F(ScriptedPeer, RepeatsACallOnlyIfTheServerCannotHaveRunIt) {
  mcp::Client client = must(connect({kUnknown, kLegacy, "expired", kLegacy, R"({"result":{}})", "death"}));
  EXPECT_TRUE(call(client));
  EXPECT_EQ(error_of(call(client)).message, "MCP server peer: death");
  EXPECT_EQ(heard.size(), script.size());
}

TEST_F(ScriptedPeer, FollowsAnEmptyCursorAndSkipsNamelessEntries) {
  mcp::Client client = must(connect({kModern, R"({"result":{"tools":[{"name":"a"},7,{}],"nextCursor":""}})",
                                     R"({"result":{"tools":[{"name":"b"}],"nextCursor":null}})"}));
  EXPECT_EQ(to_text(must(client.list(mcp::Kind::tool, {}))), R"([{"name":"a"},{"name":"b"}])");
  EXPECT_EQ(heard.back().params["cursor"], "");
}

TEST_F(ScriptedPeer, GivesUpOnAListWithNoEnd) {
  std::vector<std::string> pages(1000, R"({"result":{"tools":[],"nextCursor":"again"}})");
  pages[0] = kModern;
  EXPECT_THAT(error_of(must(connect(pages)).list(mcp::Kind::tool, {})).message, ::testing::HasSubstr("200 pages"));
}

TEST_F(ScriptedPeer, EchoesRequestStateButAsksNobody) {
  mcp::Client client = must(connect({kModern, R"({"result":{"resultType":"input_required","requestState":"s"}})",
                                     R"({"result":{"resultType":"input_required","inputRequests":{"a":{}}}})"}));
  EXPECT_THAT(error_of(call(client)).message, ::testing::HasSubstr("asks for input"));
  EXPECT_EQ(heard.at(2).params["requestState"], "s");
}

TEST(Content, NamesWhatIsNotText) {
  const Json result = must(parse_json(R"({"content":[{"type":"text","text":"a"},{"type":"resource_link","uri":"x://y"},
      {"type":"image","mimeType":"image/png","data":"AAAA"},{"type":"resource","resource":{"text":"b"}}]})"));
  EXPECT_THAT(mcp::text_of(mcp::Kind::tool, result),
              ::testing::MatchesRegex("a\n.resource x://y.\n.image/png, 3 .*\nb"));
  EXPECT_EQ(mcp::text_of(mcp::Kind::tool, must(parse_json(R"({"content":[],"structuredContent":[1]})"))), "[1]");
}

}  // namespace
}  // namespace smith::testing
