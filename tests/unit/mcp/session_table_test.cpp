#include "mcp/session_table.h"

#include <gtest/gtest.h>

#include "support/results.h"

namespace smith::testing {
namespace {

TEST(SessionTable, TheIdlestGivesWayUnlessItIsInUseOrKept) {
  mcp::SessionTable<int> table({.most = 3, .evict_after = Seconds(0)});
  const std::shared_ptr<int> in_use = must(table.open("in use", 1));
  must(table.open("kept", 2));
  table.keep("kept");
  must(table.open("idle", 3));
  const std::shared_ptr<int> latest = must(table.open("latest", 4));
  EXPECT_EQ(table.find("idle"), nullptr);
  EXPECT_EQ(*table.find("kept"), 2);
  EXPECT_EQ(error_of(table.open("one too many", 5)).message,
            "the server is full: all 3 sessions are in use. Try again later");
}

TEST(SessionTable, OneThatWasJustUsedDoesNotGiveWay) {
  mcp::SessionTable<int> table({.most = 1});
  must(table.open("busy", 1));
  EXPECT_FALSE(table.open("newcomer", 2));
  std::shared_ptr<int> held = table.find("busy");
  EXPECT_FALSE(table.remove_if_idle("busy"));
  held.reset();
  EXPECT_TRUE(table.remove_if_idle("busy"));
  EXPECT_TRUE(table.open("newcomer", 2));
}

TEST(SessionTable, ALookAtTheIdleSessionsIsNoUseOfThem) {
  mcp::SessionTable<int> table({.most = 2, .evict_after = Seconds(0)});
  must(table.open("older", 1));
  table.keep("older");
  must(table.open("newer", 2));
  ASSERT_EQ(table.idle().size(), 2U);
  EXPECT_EQ(table.idle()[0].first, "older");
  table.keep("older", false);
  must(table.open("latest", 3));
  EXPECT_EQ(table.find("older"), nullptr);
  EXPECT_NE(table.find("newer"), nullptr);
}

struct TellsOfItsEnd {
  explicit TellsOfItsEnd(Cancellation signal) : ended(std::move(signal)) {}
  ~TellsOfItsEnd() { ended.request(); }
  Cancellation ended;
};

TEST(SessionTable, AnIdleSessionExpiresAndOneInUseDoesNot) {
  mcp::SessionTable<TellsOfItsEnd> table({.idle = Seconds(0.01)});
  const auto in_use = must(table.open("in use", Cancellation()));
  const Cancellation ended;
  must(table.open("idle", ended));
  must(Deadline::after(Seconds(120)).wait(ended.fd(), POLLIN));
  EXPECT_EQ(table.find("idle"), nullptr);
  EXPECT_NE(table.find("in use"), nullptr);
}

}  // namespace
}  // namespace smith::testing
