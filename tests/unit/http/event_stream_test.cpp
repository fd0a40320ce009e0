#include "http/event_stream.h"

#include <gtest/gtest.h>

#include "support/results.h"

namespace smith::http {
namespace {

TEST(EventParser, ReadsEveryLineEndingInPiecesOfAnySize) {
  const std::string_view stream =
      "\uFEFFdata: one\n\n: comment\r\n\r\nevent: x\r\nid: 7\r\nretry: 250\r\ndata:a\r\ndata\r\ndata:  é\r\n\r\n"
      "event: no data\n\nretry: soon\rdata: cr\r\rid: 8\ndata: never ended\n";
  for (size_t size = 1; size <= stream.size(); ++size) {
    EventParser parser;
    std::vector<Event> events;
    for (size_t at = 0; at < stream.size(); at += size) {
      for (Event& event : testing::must(parser.feed(stream.substr(at, size)))) events.push_back(std::move(event));
    }
    EXPECT_EQ(events, (std::vector<Event>{{"", "one"}, {"x", "a\n\n é"}, {"", "cr"}})) << size;
    EXPECT_EQ(parser.last_id(), "7");
    EXPECT_EQ(parser.retry_milliseconds(), 250);
  }
}

TEST(EventParser, BoundsAnEventButNotTheStream) {
  EventParser parser(20);
  for (int count = 0; count < 100; ++count) EXPECT_TRUE(parser.feed("data: 0123456789\n\n"));
  EXPECT_FALSE(parser.feed("data: 0123456789\ndata: 0123456789\n"));
  EXPECT_FALSE(EventParser(20).feed(std::string(21, ':')));
}

}  // namespace
}  // namespace smith::http
