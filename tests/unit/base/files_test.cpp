#include "base/files.h"

#include <gmock/gmock.h>

#include "base/child.h"
#include "base/text_file.h"
#include "support/results.h"

namespace smith::testing {
namespace {

std::string gzipped(const std::string& text) { return must(capture({.argv = {"gzip"}}, {}, 1 << 20, text)).out; }

TEST(Files, WritingFollowsALinkAndKeepsTheMode) {
  const TempFolder folder = must(TempFolder::make());
  must(write_file(folder.path() / "real", "old"));
  fs::permissions(folder.path() / "real", fs::perms::owner_all);
  fs::create_symlink("real", folder.path() / "link");
  must(write_file(folder.path() / "link", "new"));
  EXPECT_EQ(must(read_file(folder.path() / "real", 10)), "new");
  EXPECT_EQ(fs::status(folder.path() / "real").permissions(), fs::perms::owner_all);
}

TEST(Files, AFullDiskAndAnEndlessFileAreErrorsThatNameThem) {
  EXPECT_EQ(error_of(write_file("/dev/full", "x")).message, "/dev/full: cannot write: No space left on device");
  EXPECT_EQ(error_of(read_file("/dev/zero", 100)).message, "/dev/zero: larger than the limit of 100 bytes");
}

TEST(Files, IsWithinComparesWholeNames) {
  EXPECT_TRUE(is_within("/a/b", "/a"));
  EXPECT_TRUE(is_within("/a", "/a/"));
  EXPECT_FALSE(is_within("/ab", "/a"));
  EXPECT_FALSE(is_within("/a/../b", "/a"));
}

TEST(TextFile, ReadsWhatPeopleSave) {
  EXPECT_EQ(must(decode_text("\xef\xbb\xbfx\r\ny\rz", 100)), "x\ny\nz");
  EXPECT_EQ(must(decode_text({'\xff', '\xfe', '\xe9', '\0'}, 100)), "é");
  EXPECT_EQ(must(decode_text(gzipped("one\r\n") + gzipped("two"), 100)), "one\ntwo");
}

TEST(TextFile, RefusesABombAndACutArchive) {
  const std::string packed = gzipped(std::string(1 << 20, 'x'));
  EXPECT_THAT(error_of(decode_text(packed, 10'000)).message, ::testing::HasSubstr("limit"));
  EXPECT_THAT(error_of(decode_text(packed.substr(0, 100), 2 << 20)).message, ::testing::HasSubstr("cut short"));
}

}  // namespace
}  // namespace smith::testing
