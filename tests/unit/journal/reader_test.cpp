#include "journal/reader.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "support/results.h"

namespace smith::journal {
namespace {

class Reader : public ::testing::Test {
 protected:
  Reader() {
    Writer writer = testing::must(Writer::create(path_));
    testing::must(writer.append(event::RunStarted{"7", "mbpp"}, "2030-01-01T00:00:00.000+00:00"));
    first_line_ = text();
  }

  [[nodiscard]] std::string text() const { return testing::must(read_file(path_, 1 << 20)); }
  Result<std::vector<Entry>> read_text(const std::string& whole) {
    testing::must(write_file(path_, whole));
    return read(path_);
  }

  TempFolder folder_ = testing::must(TempFolder::make());
  fs::path path_ = folder_.path() / kFileName;
  std::string first_line_;
  std::string warning_ = "{\"type\":\"warning\",\"text\":\"mind\",\"colour\":7}\n";
};

TEST_F(Reader, AJournalCutAtAnyByteKeepsItsWholeLinesAndCanBeAddedTo) {
  const std::string whole = first_line_ + warning_;
  for (size_t size = 0; size <= whole.size(); ++size) {
    // A line is whole without its newline.
    const size_t lines = (size + 1 >= first_line_.size() ? 1 : 0) + (size + 1 >= whole.size() ? 1 : 0);
    ASSERT_EQ(testing::must(read_text(whole.substr(0, size))).size(), lines);
    const Event next = lines == 0 ? Event(event::RunStarted{}) : event::Warning{};
    testing::must(testing::must(Writer::open(path_)).append(next, ""));
    ASSERT_EQ(testing::must(read(path_)).size(), lines + 1);
  }
}

TEST_F(Reader, PassesOverUnknownTypesAndFieldsAndAnEditorsHabits) {
  const std::string whole = "\xEF\xBB\xBF" + first_line_ + "\n{\"type\":\"new\"}\n" + warning_;
  const std::vector<Entry> entries = testing::must(read_text(replace_all(whole, "\n", "\r\n")));
  ASSERT_EQ(entries.size(), 2U);
  EXPECT_EQ(std::get<event::Warning>(entries[1].event).text, "mind");
}

TEST_F(Reader, NamesABadLine) {
  for (const std::string& bad :
       {std::string("{\"type\n"), std::string("[]\n"), std::string("{\"type\":\"warning\"}\n"), first_line_})
    EXPECT_TRUE(contains(testing::error_of(read_text(first_line_ + bad + warning_)).message, "jsonl: line 2: ")) << bad;
}

TEST_F(Reader, RefusesANewerVersionAnotherFileAndOneTooLarge) {
  const std::string newer = replace_all(first_line_, "\"format_version\":1", "\"format_version\":2");
  EXPECT_TRUE(contains(testing::error_of(read_text(newer)).message, "use a newer one"));
  EXPECT_TRUE(contains(testing::error_of(read_text(warning_)).message, "not a run's journal"));
  EXPECT_TRUE(contains(testing::error_of(read(path_, 10)).message, "at most"));
}

TEST_F(Reader, TheClockStandsStillOnLinesThatDoNotStateIt) {
  const std::vector<Entry> entries = testing::must(read_text(first_line_ + R"(
{"type":"problem_posed","time":"2030-01-01T00:00:59.500+00:00","system_prompt":"","statement":"","fresh_attempts":true}
{"type":"warning","time":"2030-01-01T00:01:02.000+00:00","clock":2.5,"text":""}
{"type":"run_resumed","time":"2030-01-02T00:00:00.000+00:00","limits":{"steps":1,"input_tokens":1,"output_tokens":1,"seconds":1}}
{"type":"warning","time":"2030-01-03T00:00:00.000+00:00","clock":4,"text":""}
)"));
  std::vector<double> clocks;
  clocks.reserve(entries.size());
  for (const Entry& entry : entries) clocks.push_back(entry.clock);
  EXPECT_EQ(clocks, (std::vector<double>{0, 0, 2.5, 2.5, 4}));
}

TEST_F(Reader, OneWriterAtATime) {
  {
    const Writer writer = testing::must(Writer::open(path_));
    EXPECT_EQ(testing::must(read(path_)).size(), 1U);
    EXPECT_TRUE(has_writer(path_));
    EXPECT_TRUE(contains(testing::error_of(Writer::open(path_)).message, "still going"));
  }
  EXPECT_FALSE(has_writer(path_));
}

}  // namespace
}  // namespace smith::journal
