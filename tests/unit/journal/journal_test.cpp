#include "journal/journal.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "support/results.h"

namespace smith::journal {
namespace {

using testing::error_of;
using testing::must;

class Journal : public ::testing::Test {
 protected:
  TempFolder folder_ = must(TempFolder::make());
  fs::path path_ = folder_.path() / "journal.jsonl";
};

TEST_F(Journal, EachEventIsOneLineAndTheFirstHasTheVersion) {
  Writer writer = must(Writer::create(path_));
  must(writer.append(event::RunStarted{"7", "mbpp"}, "then"));
  must(writer.append(event::Warning{"two\nlines \xff"}, "now"));
  const std::string text = must(read_file(path_, 10'000));
  const auto lines = split_lines(text);
  ASSERT_EQ(lines.size(), 2U);
  EXPECT_EQ(must(parse_json(lines[0]))["format_version"], 1);
  EXPECT_EQ(must(schema::parse<event::RunStarted>(lines[0])).task_id, "7");
  EXPECT_EQ(lines[1], R"({"type":"warning","time":"now","text":"two\nlines �"})");
}

TEST_F(Journal, NeverReplacesAnother) {
  must(write_file(path_, "old"));
  EXPECT_EQ(error_of(Writer::create(path_)).cause, Cause::input);
  EXPECT_EQ(must(read_file(path_, 10)), "old");
}

TEST_F(Journal, WritesNothingAfterAFailure) {
  Writer writer = must(Writer::create(path_, 100));
  EXPECT_TRUE(contains(error_of(writer.append(event::Warning{std::string(100, 'x')}, "")).message, "size limit"));
  EXPECT_FALSE(writer.append(event::Warning{}, ""));
  EXPECT_EQ(fs::file_size(path_), 0U);
}

TEST(Timestamp, IsIso8601InUtc) {
  EXPECT_EQ(timestamp(std::chrono::system_clock::time_point(std::chrono::milliseconds(86'400'007))),
            "1970-01-02T00:00:00.007+00:00");
}

}  // namespace
}  // namespace smith::journal
