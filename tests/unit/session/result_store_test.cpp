#include "session/result_store.h"

#include <gmock/gmock.h>

#include "schema/codec.h"
#include "support/results.h"

namespace smith::session {
namespace {

struct StoredResults : ::testing::Test {
  static ToolReply reply_of(const std::string& text) {
    return {.text = "shown", .fields = to_text({{"text", text}, {"exit_code", 0}, {"whole", "1: " + text}})};
  }

  TempFolder folder = testing::must(TempFolder::make());
  ResultStore store{folder.path(), journal::SecretMask(Json{{"setup", "FEED_TOKEN=fj39Kq8sLx02mZp7Tn true"}})};
};

TEST_F(StoredResults, ComeBackWholeOrNotAtAll) {
  for (const size_t size : {1, 5000, 100'000}) {
    const ToolReply reply = reply_of(std::string(size, 'x') + "\r\n");
    const event::ToolReturned returned = store.store(reply, 0);
    EXPECT_LT(to_text(schema::write(returned)).size(), 300);
    EXPECT_EQ(store.load(returned).fields, reply.fields);
    if (returned.file.empty()) continue;
    testing::must(write_file(folder.path() / returned.file, "{}"));
    EXPECT_TRUE(store.load(returned).is_error);
  }
}

TEST_F(StoredResults, LoseOnlyTheFieldsThatHoldASecret) {
  const Json fields = testing::must(parse_json(store.load(store.store(reply_of("key fj39Kq8sLx02mZp7Tn"), 0)).fields));
  EXPECT_FALSE(fields.contains("text"));
  EXPECT_TRUE(fields["missing"].contains("text"));
  EXPECT_EQ(fields["exit_code"], 0);
  EXPECT_EQ(fields["whole"], "1: key [redacted]");
}

}  // namespace
}  // namespace smith::session
