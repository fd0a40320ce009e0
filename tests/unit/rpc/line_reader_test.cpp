#include "rpc/line_reader.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/io.h"
#include "base/text.h"
#include "support/results.h"

namespace smith::testing {
namespace {

TEST(LineReader, GivesTheSameLinesHoweverTheStreamIsSplit) {
  EXPECT_TRUE(rc::check([] {
    const auto text = *rc::gen::container<std::string>(rc::gen::element('a', 'b', 'c', '\n'));
    std::vector<std::string> expected;
    for (const std::string_view line : split(text, '\n')) {
      if (!line.empty()) expected.emplace_back(line.size() > 4 ? "too long" : line);
    }
    Pipe pipe = must(make_pipe());
    rpc::LineReader reader(4);
    std::vector<std::string> lines;
    for (std::string_view rest = text; pipe.write;) {
      const std::string_view piece = rest.substr(0, *rc::gen::inRange<size_t>(1, 9));
      rest.remove_prefix(piece.size());
      must(write_all(pipe.write.get(), piece, Deadline{}));
      if (piece.empty()) pipe.write.reset();
      must(reader.fill(pipe.read.get(), Deadline{}));
      while (const auto line = reader.next()) lines.push_back(line->value_or("too long"));
    }
    RC_ASSERT(lines == expected);
  }));
}

}  // namespace
}  // namespace smith::testing
