// Each server here is the test's own, on loopback.

#include "proxy/proxy.h"

#include <gmock/gmock.h>

#include "proxy/server_url.h"
#include "support/canned_server.h"

namespace smith::proxy {
namespace {

using testing::Canned;
using testing::CannedServer;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using testing::must;
using ::testing::Not;
using ::testing::StartsWith;

Canned last_answer() { return {Canned::with(200, "served", "Connection: keep-alive\r\n").bytes, true}; }
Endpoint endpoint_of(const CannedServer& server) { return must(ServerUrl::parse(server.url)).endpoint; }

class ProxyTest : public ::testing::Test {
 protected:
  /// Sends `request` to a new proxy that allows every host, and gives all that comes back.
  std::string send(const std::string& request) {
    Fd listener(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const Fd client(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* any = reinterpret_cast<sockaddr*>(&address);
    if (::bind(listener.get(), any, size) != 0 || ::listen(listener.get(), 1) != 0 ||
        ::getsockname(listener.get(), any, &size) != 0 || ::connect(client.get(), any, size) != 0)
      throw std::runtime_error("cannot listen");
    Proxy proxy(rules_);
    std::vector<Proxy::Entrance> entrances;
    entrances.push_back({std::move(listener)});
    proxy.start(std::move(entrances));

    const Deadline deadline = Deadline::after(Seconds(60));
    must(write_all(client.get(), request, deadline));
    std::string answer;
    std::array<pollfd, 2> watched{{{client.get(), POLLIN, 0}, {proxy.fd(), POLLIN, 0}}};
    while (must(deadline.wait(watched)), watched[0].revents == 0) {
      must(proxy.decide([&](const Endpoint& target) -> Result<bool> {
        asked_.push_back(target.text());
        return is_allowed_;
      }));
    }
    return must(read_all(client.get(), 1 << 20, deadline));
  }

  CannedServer server_{std::vector{last_answer()}};
  CannedServer other_{std::vector{last_answer()}};
  Endpoint target_ = endpoint_of(server_);
  Rules rules_{{target_}};
  std::vector<std::string> asked_;
  bool is_allowed_ = true;
};

TEST_F(ProxyTest, WritesAPlainRequestAnewAndPassesOnNothingAfterIt) {
  const std::string answer =
      send(fmt::format("POST {}/a?b HTTP/1.1\r\nHost: elsewhere\r\nProxy-Authorization: x\r\nAccept: y\r\n"
                       "Content-Length: 2\r\n\r\nhiGET {}/ HTTP/1.1\r\n\r\n",
                       server_.url, other_.url));
  EXPECT_EQ(answer, "HTTP/1.1 200 X\r\nContent-Length: 6\r\nConnection: close\r\n\r\nserved");
  EXPECT_THAT(server_.requests(),
              ElementsAre(fmt::format("POST /a?b HTTP/1.1\r\nHost: {}\r\nConnection: close\r\nContent-Length: 2\r\n"
                                      "Accept: y\r\n\r\nhi",
                                      target_.text())));
  EXPECT_EQ(other_.connections, 0);
}

TEST_F(ProxyTest, TunnelsOnlyIfTheOwnerAllows) {
  const std::string request = fmt::format("CONNECT {} HTTP/1.1\r\n\r\nGET / HTTP/1.1\r\n\r\n", target_.text());
  EXPECT_THAT(send(request), EndsWith("served"));
  is_allowed_ = false;
  EXPECT_THAT(send(request), StartsWith("HTTP/1.1 403"));
  EXPECT_EQ(server_.connections, 1);
}

TEST_F(ProxyTest, ReachesNoOtherPortOfTheLoopbackByAddressOrByName) {
  const int port = endpoint_of(other_).port;
  for (const char* host : {"127.0.0.1", "[::ffff:127.0.0.1]", "localhost", "a.localhost"}) {
    EXPECT_THAT(send(fmt::format("CONNECT {}:{} HTTP/1.1\r\n\r\n", host, port)), HasSubstr("private or local"));
    EXPECT_THAT(send(fmt::format("GET http://{}:{}/ HTTP/1.1\r\n\r\n", host, port)), StartsWith("HTTP/1.1 403"));
  }
  EXPECT_EQ(other_.connections, 0);
  EXPECT_THAT(asked_, ::testing::Each(HasSubstr("localhost")));
  EXPECT_THAT(send(fmt::format("GET http://localhost:{}/ HTTP/1.1\r\n\r\n", target_.port)), EndsWith("served"));
}

TEST_F(ProxyTest, RefusesARequestThatAServerMightReadDifferently) {
  for (const std::string& headers : std::vector<std::string>{
           "Transfer-Encoding: chunked", "Content-Length: 1\r\nContent-Length: 2", "Content-Length: +1",
           "Content-Length : 1", "A: b\r\n c", "A: b\rc", "A: " + std::string(70'000, 'a')}) {
    EXPECT_THAT(send(fmt::format("POST {}/ HTTP/1.1\r\n{}\r\n\r\n", server_.url, headers)), StartsWith("HTTP/1.1 400"));
  }
  EXPECT_THAT(send(fmt::format("GET {}@{}/ HTTP/1.1\r\n\r\n", server_.url, target_.text())),
              StartsWith("HTTP/1.1 400"));
  EXPECT_EQ(server_.connections, 0);
}

TEST_F(ProxyTest, GoesThroughTheUsersProxyWithItsLogin) {
  rules_.user_proxy.for_http = "http://me:secret@" + endpoint_of(other_).text();
  EXPECT_THAT(send(fmt::format("GET {}/a HTTP/1.1\r\n\r\n", server_.url)), EndsWith("served"));
  EXPECT_THAT(other_.requests(), ElementsAre(AllOf(StartsWith("GET " + server_.url + "/a "),
                                                   HasSubstr("Proxy-Authorization: Basic bWU6c2VjcmV0\r\n"))));
  EXPECT_THAT(send(fmt::format("TRACE {}/a HTTP/1.1\r\n\r\n", server_.url)), StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(send(fmt::format("GET http://localhost:{}/ HTTP/1.1\r\n\r\n", endpoint_of(other_).port)),
              StartsWith("HTTP/1.1 403"));
  EXPECT_EQ(other_.requests().size(), 1);
  EXPECT_EQ(server_.connections, 0);
}

TEST_F(ProxyTest, AddsALoginOnlyToDownloadsFromItsFolder) {
  rules_.logins = {{target_, false, "/team/", "Bearer secret"}};
  const auto received = [&](const char* method, const char* path) {
    send(fmt::format("{} {}{} HTTP/1.1\r\n\r\n", method, server_.url, path));
    return server_.requests().back();
  };
  EXPECT_THAT(received("GET", "/team/@scope%2fname/-/name-1.tgz"), HasSubstr("Authorization: Bearer secret\r\n"));
  EXPECT_THAT(received("PUT", "/team/name"), Not(HasSubstr("secret")));
  for (const char* path : {"/", "/teams/a", "/team/../a", "/team/%2E%2E/a", "/team/-/whoami", "/team//-/whoami"})
    EXPECT_THAT(received("GET", path), Not(HasSubstr("secret")));
}

}  // namespace
}  // namespace smith::proxy
