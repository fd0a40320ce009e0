#include "http/client.h"

#include <gmock/gmock.h>

#include "http/url.h"
#include "support/canned_server.h"

namespace smith::http {
namespace {

using testing::Canned;
using testing::CannedServer;
using testing::error_of;
using ::testing::HasSubstr;
using testing::must;

const Canned kHalfABody{"HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nhello"};

TEST(Client, SendsARequestAndKeepsItsConnection) {
  CannedServer server({Canned::with(418, "tea", "X-Kind:  green \r\n")});
  const Client client;
  for (const std::string method : {"POST", "DELETE", "GET"}) {
    Response response =
        must(client.send({method, server.url + "/pot", {{"X-Ask", "1"}}, method == "POST" ? "milk" : ""}, {}));
    EXPECT_EQ(response.status(), 418);
    EXPECT_EQ(response.header("x-kind"), "green");
    EXPECT_EQ(must(response.read_all(3, {})), "tea");
    EXPECT_THAT(server.requests().back(), AllOf(::testing::StartsWith(method + " /pot "), HasSubstr("X-Ask: 1")));
    EXPECT_EQ(server.requests().back().ends_with("milk"), method == "POST");
  }
  EXPECT_EQ(server.connections, 1);
}

TEST(Client, GivesTheBodyAsItComesUntilADeadline) {
  CannedServer server({kHalfABody});
  Response response = must(Client().send({.url = server.url}, {}));
  std::string body;
  while (body != "hello") ASSERT_GT(must(response.read_some(body, {})), 0);
  EXPECT_EQ(error_of(response.read_some(body, Deadline::after(Seconds(0.02)))).cause, Cause::timeout);
}

TEST(Client, StopsWaitingWhenCancelled) {
  const Cancellation cancellation;
  CannedServer server([&](const std::string&, size_t) {
    cancellation.request();
    return Canned{};
  });
  const Error error = error_of(Client().send({.url = server.url}, Deadline{}.or_when(cancellation)));
  EXPECT_EQ(error.cause, Cause::cancelled);
  EXPECT_FALSE(was_never_sent(error));
}

TEST(Client, ABodyThatIsCutOrTooLongIsAnError) {
  CannedServer server({Canned{kHalfABody.bytes, true}});
  EXPECT_THAT(error_of(must(Client().send({.url = server.url}, {})).read_all(99, {})).message,
              HasSubstr("lost the connection"));
  EXPECT_EQ(error_of(must(Client().send({.url = server.url}, {})).read_all(4, {})).cause, Cause::input);
}

TEST(Client, SendsOnlyAGetAgainWhenAKeptConnectionDies) {
  for (const std::string method : {"POST", "GET"}) {
    CannedServer server({Canned::with(200, "one"), Canned{"", true}, Canned::with(200, "two")});
    const Client client;
    const Request request{method, server.url};
    must(must(client.send(request, {})).read_all(9, {}));
    if (method == "POST") {
      const Error error = error_of(client.send(request, {}));
      EXPECT_THAT(error.message, HasSubstr("lost the connection"));
      EXPECT_FALSE(was_never_sent(error));
      EXPECT_EQ(server.requests().size(), 2);
    }
    EXPECT_EQ(must(must(client.send(request, {})).read_all(9, {})), "two");
  }
}

TEST(Client, NamesAServerThatIsNotThere) {
  const std::string url = CannedServer({Canned{}}).url;
  const Error error = error_of(Client().send({.url = url + "/?key=secret"}, {}));
  EXPECT_THAT(error.message, AllOf(HasSubstr("cannot reach " + url), Not(HasSubstr("secret"))));
  EXPECT_TRUE(was_never_sent(error));
}

TEST(Client, RefusesALineBreakInAHeader) {
  CannedServer server({Canned::with(200, "")});
  const Error error = error_of(Client().send({.url = server.url, .headers = {{"A", "secret\r\nB: c"}}}, {}));
  EXPECT_EQ(error.cause, Cause::input);
  EXPECT_THAT(error.message, Not(HasSubstr("secret")));
  EXPECT_EQ(server.connections, 0);
}

TEST(Client, UsesAProxyButNotForLoopback) {
  CannedServer proxy({Canned::with(200, "proxy")});
  CannedServer server({Canned::with(200, "direct")});
  ::setenv("http_proxy", proxy.url.c_str(), 1);
  for (const char* name : {"no_proxy", "NO_PROXY"}) ::unsetenv(name);
  EXPECT_EQ(must(must(Client().send({.url = "http://model.invalid/"}, {})).read_all(99, {})), "proxy");
  EXPECT_EQ(must(must(Client().send({.url = server.url}, {})).read_all(99, {})), "direct");
  ::unsetenv("http_proxy");
}

TEST(Url, HasOneSpellingOfAnOrigin) {
  EXPECT_EQ(must(parse_url("HTTPS://Example.com:443/v1?a=b")).origin, "https://example.com");
  EXPECT_EQ(must(parse_url("https://example.com@other.example/")).origin, "https://other.example");
  EXPECT_TRUE(must(parse_url("http://[::1]:80")).is_loopback());
  EXPECT_FALSE(must(parse_url("http://127.0.0.1.example.com")).is_loopback());
  for (const char* bad : {"", "localhost:8000", "file:///notes.txt", "http://a b/"})
    EXPECT_FALSE(parse_url(bad)) << bad;
}

}  // namespace
}  // namespace smith::http
