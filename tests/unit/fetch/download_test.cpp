#include "fetch/download.h"

#include <gmock/gmock.h>

#include "support/canned_server.h"

namespace smith::fetch {
namespace {

using testing::Canned;
using testing::CannedServer;
using testing::error_of;
using ::testing::HasSubstr;
using testing::must;

class Download : public ::testing::Test {
 protected:
  Result<> from(const CannedServer& server) { return download({}, server.url + "/a/w", file, folder.path(), {}, {}); }
  std::string saved() { return must(read_file(folder.path() / "w", 99)); }
  void leave_partial(std::string_view bytes) { must(write_file(folder.path() / "w.part", bytes)); }

  const RemoteFile file{"w", 3, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"};  // "abc"
  const TempFolder folder = must(TempFolder::make());
};

TEST_F(Download, FollowsARedirectResumesAndHappensOnce) {
  const Canned moved = Canned::with(302, "", "Location: ../b\r\n");
  CannedServer server(
      {moved, Canned{"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\na", true}, moved, Canned::with(206, "bc")});
  must(from(server));
  must(from(server));
  EXPECT_EQ(saved(), "abc");
  ASSERT_EQ(server.requests().size(), 4);
  EXPECT_THAT(server.requests().back(), AllOf(HasSubstr("GET /b "), HasSubstr("Range: bytes=1-")));
}

TEST_F(Download, StartsAgainWhereTheServerHasNoRanges) {
  leave_partial("ab");
  must(from(CannedServer({Canned::with(200, "abc")})));
  EXPECT_EQ(saved(), "abc");
}

TEST_F(Download, StartsAgainWhereWhatWasLeftIsDamaged) {
  leave_partial("x");
  must(from(CannedServer({Canned::with(206, "bc"), Canned::with(200, "abc")})));
  EXPECT_EQ(saved(), "abc");
}

TEST_F(Download, KeepsNothingThatFailsItsChecksum) {
  for (const Canned& wrong : {Canned::with(200, "abd"), Canned{"HTTP/1.1 200 OK\r\n\r\nabc and more", true}}) {
    EXPECT_THAT(error_of(from(CannedServer({wrong}))).message, HasSubstr("checksum"));
    EXPECT_TRUE(fs::is_empty(folder.path()));
  }
}

TEST_F(Download, ALoginPageCostsNothingThatHasArrived) {
  leave_partial("ab");
  const Canned page{"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<p>Log in</p>", true};
  EXPECT_THAT(error_of(from(CannedServer({page}))).message, HasSubstr("a web page"));
  EXPECT_THAT(error_of(from(CannedServer({Canned::with(200, "Log in")}))).message, HasSubstr("6 bytes in place"));
  must(from(CannedServer({Canned::with(206, "c")})));
  EXPECT_EQ(saved(), "abc");
}

TEST_F(Download, TellsARefusalFromAFailureThatMayPass) {
  EXPECT_TRUE(is_refusal(error_of(from(CannedServer({Canned::with(403, "")})))));
  EXPECT_FALSE(is_refusal(error_of(from(CannedServer({Canned::with(503, "")})))));
}

}  // namespace
}  // namespace smith::fetch
