#include "session/image_folder.h"

#include <random>

#include <gmock/gmock.h>

#include "mcp/image_header.h"
#include "mcp/protocol.h"
#include "support/results.h"

namespace smith::session {
namespace {

using namespace std::string_literals;

/// The headers of pictures of 300 by 2 pixels.
std::vector<std::string> picture_headers() {
  return {"\x89PNG\r\n\x1A\n\0\0\0\rIHDR\0\0\x01\x2C\0\0\0\x02"s,
          "GIF89a\x2C\x01\x02\0"s,
          "\xFF\xD8\xFF\xE0\0\x04xx\xFF\xFF\xC4\0\x02\xFF\xC2\0\x11\x08\0\x02\x01\x2C"s,
          "RIFF....WEBPVP8 .......\x9D\x01\x2A\x2C\x01\x02\0"s,
          "RIFF....WEBPVP8L....\x2F\x2B\x41\0\0....."s,
          "RIFF....WEBPVP8X........\x2B\x01\0\x01\0\0"s};
}

TEST(ImageHeader, GivesTheSizeOfEachFormatAndSurvivesDamage) {
  std::mt19937 random(1);
  for (const std::string& whole : picture_headers()) {
    const mcp::ImageHeader header = mcp::read_image_header(whole).value();
    EXPECT_EQ(std::pair(header.width, header.height), std::pair(int64_t{300}, int64_t{2})) << header.format;
    for (int round = 0; round < 500; ++round) {
      std::string damaged = whole.substr(0, 1 + random() % whole.size());
      damaged[random() % damaged.size()] = static_cast<char>(random());
      const mcp::ImageHeader found = mcp::read_image_header(damaged).value_or(header);
      ASSERT_GT(std::min(found.width, found.height), 0);
    }
  }
}

TEST(ImageHeader, DoesNotTakeTextForAPicture) {
  for (const char* text : {"GIF89a is the later of the two versions", "RIFF....WEBPVP8X is how such a file begins"})
    EXPECT_FALSE(mcp::read_image_header(text)) << text;
}

TEST(ImageFolder, KeepsPicturesAndGivesBackNothingElse) {
  const TempFolder folder = testing::must(TempFolder::make());
  ImageFolder images(folder.path());
  const Image picture{"image/png", mcp::to_base64(picture_headers()[1])};
  item::ImageFile saved = testing::must(images.save(picture));
  EXPECT_EQ(saved.mime_type, "image/gif");
  EXPECT_EQ(testing::must(images.load(saved)), picture.data);
  EXPECT_EQ(testing::error_of(images.save({"image/svg+xml", mcp::to_base64("<svg/>")})).cause, Cause::input);
  EXPECT_THAT(
      testing::error_of(images.save({"", mcp::to_base64(std::string("GIF89a\xFF\xFF\x01\x01") + '\0')})).message,
      ::testing::HasSubstr("65535x257"));

  fs::copy_file(folder.path() / saved.file, folder.path() / "images/other.gif");
  for (const char* name : {"images/other.gif", "images/../images/other.gif", "images/missing.gif"}) {
    saved.file = name;
    EXPECT_FALSE(images.load(saved)) << name;
  }
}

}  // namespace
}  // namespace smith::session
