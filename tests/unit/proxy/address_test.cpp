// No test here makes a connection or looks up a name.

#include "proxy/address.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "proxy/rules.h"
#include "proxy/server_url.h"
#include "support/results.h"

namespace smith::proxy {
namespace {

using testing::must;

Address address_from(std::string_view text) { return Address::parse(text).value(); }
Endpoint endpoint_from(std::string_view text) { return must(Endpoint::parse(text)); }

TEST(ProxyAddress, RefusesPrivateLoopbackAndLinkLocalRangesInEveryForm) {
  for (const std::string four :
       {"0.0.0.0",         "0.255.255.255", "10.0.0.0",        "10.255.255.255", "100.64.0.0",
        "100.127.255.255", "127.0.0.1",     "127.255.255.255", "168.63.129.16",  "169.254.0.0",
        "169.254.255.255", "172.16.0.0",    "172.31.255.255",  "192.0.0.8",      "192.168.0.0",
        "192.168.255.255", "198.19.0.1",    "224.0.0.1",       "240.0.0.1",      "255.255.255.255"}) {
    for (const std::string form : {"", "::ffff:", "::", "::ffff:0:", "64:ff9b::", "64:ff9b:1::"})
      EXPECT_FALSE(address_from(form + four).is_public()) << form << four;
  }
  for (const char* six : {"::", "::1", "fe80::1", "febf::1", "fec0::1", "fc00::1", "fdff::1", "ff02::1", "2001::1",
                          "2002:7f00:1::", "2001:db8::1", "100::1"})
    EXPECT_FALSE(address_from(six).is_public()) << six;
}

TEST(ProxyAddress, AdmitsThePublicAddressesNextToThoseRanges) {
  for (const char* text : {"1.0.0.0", "9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0", "126.255.255.255",
                           "128.0.0.0", "169.253.255.255", "169.255.0.0", "172.15.255.255", "172.32.0.0", "192.169.0.0",
                           "223.255.255.255", "::ffff:11.0.0.0", "64:ff9b::11.0.0.0", "2001:200::1", "2a00::1"})
    EXPECT_TRUE(address_from(text).is_public()) << text;
}

TEST(ProxyAddress, ReadsItsOwnTextBack) {
  EXPECT_TRUE(rc::check([](const std::array<uint8_t, 16>& bytes, bool is_mapped) {
    Address address{bytes};
    if (is_mapped) std::copy_n(address_from("0.0.0.0").bytes.begin(), 12, address.bytes.begin());
    RC_ASSERT(Address::parse(address.text()) == address);
    RC_ASSERT(endpoint_from(address.text() + ":81").host == address.text());
  }));
}

TEST(ProxyAddress, OneThatIsNotPublicMustBeNamedItselfWithItsPort) {
  const Rules rules{{endpoint_from("10.0.0.5:8080"), endpoint_from("[fd00::5]"), endpoint_from("localhost")}};
  EXPECT_TRUE(rules.may_reach(address_from("10.0.0.5"), 8080));
  EXPECT_TRUE(rules.may_reach(address_from("::ffff:a00:5"), 8080));
  EXPECT_TRUE(rules.may_reach(address_from("fd00:0::5"), 443));
  EXPECT_FALSE(rules.may_reach(address_from("10.0.0.5"), 443));
  EXPECT_FALSE(rules.may_reach(address_from("10.0.0.6"), 8080));
  EXPECT_FALSE(rules.may_reach(address_from("fd00::5"), 22));
  EXPECT_FALSE(rules.may_reach(address_from("127.0.0.1"), 80));
}

TEST(ProxyEndpoint, HasOneSpelling) {
  EXPECT_EQ(endpoint_from("Index.Example.:443").text(), "index.example:443");
  EXPECT_EQ(endpoint_from("[::FFFF:10.0.0.1]:81").text(), "10.0.0.1:81");
  EXPECT_EQ(endpoint_from("0:0::1").text(), "[::1]");
  EXPECT_EQ(endpoint_from("index.example:443").short_text(), "index.example");
  EXPECT_FALSE(endpoint_from("example").covers(endpoint_from("index.example:443")));
  EXPECT_FALSE(endpoint_from("index.example").covers(endpoint_from("index.example:22")));
}

TEST(ProxyEndpoint, RefusesWhatAResolverMightReadAsSomethingElse) {
  for (const char* text : {"",
                           ":80",
                           "a:",
                           "a:0",
                           "a:65536",
                           "a:-1",
                           "a:8x",
                           "127.1",
                           "2130706433",
                           "0x7f.0.0.0x1",
                           "0177.0.0.1",
                           "a..b",
                           "a b",
                           "a@b",
                           "a/b",
                           "*.a",
                           "https://a",
                           "[a]",
                           "[fe80::1%25lo]:80",
                           "[::1]x",
                           "\xc3\xa9.example"})
    EXPECT_FALSE(Endpoint::parse(text)) << text;
  EXPECT_FALSE(Endpoint::parse(std::string_view("10.0.0.1\0.example", 17)));
}

TEST(UserProxy, LeavesOutWhatNoProxyNames) {
  const UserProxy user{"plain", "secure", "localhost, .corp.example,*.lab.example,one.example:8443,10.0.0.0/8,::1"};
  for (const char* direct : {"localhost:1", "corp.example:443", "a.corp.example:443", "a.lab.example:1",
                             "one.example:8443", "10.1.2.3:1", "[::1]:1"})
    EXPECT_EQ(user.url_for(endpoint_from(direct), false), "") << direct;
  for (const char* other : {"notcorp.example:443", "one.example:443", "11.0.0.1:443"})
    EXPECT_EQ(user.url_for(endpoint_from(other), false), "secure") << other;
  EXPECT_EQ(user.url_for(endpoint_from("a.example:80"), true), "plain");
  EXPECT_EQ((UserProxy{"plain", "secure", "*"}).url_for(endpoint_from("a.example:80"), true), "");
}

TEST(ServerUrl, SeparatesTheLogin) {
  const ServerUrl url = must(ServerUrl::parse("https://me:p%40ss@Index.example/a@b/simple"));
  EXPECT_EQ(url.public_text, "https://Index.example/a@b/simple");
  EXPECT_EQ(url.endpoint.text(), "index.example:443");
  EXPECT_EQ(url.authorization, "Basic bWU6cEBzcw==");
}

}  // namespace
}  // namespace smith::proxy
