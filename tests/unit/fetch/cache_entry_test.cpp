#include "fetch/cache_entry.h"

#include <gmock/gmock.h>

#include "base/io.h"
#include "fetch/parent_death_pipe.h"
#include "support/results.h"

namespace smith::fetch {
namespace {

using testing::error_of;
using testing::must;

TEST(CacheEntry, HasOneFillerAtATime) {
  const TempFolder folder = must(TempFolder::make());
  const CacheEntry entry(folder.path());
  Fd first = must(entry.lock("it", {}, {}));
  std::string said;
  const Progress release_on_notice{.notice = [&](std::string_view text) {
    said = text;
    first.reset();
  }};
  must(entry.lock("it", release_on_notice, {}));
  EXPECT_EQ(said, "Another smith is getting it; waiting for it.");
}

TEST(CacheEntry, SaysHowMuchRoomIsMissing) {
  const TempFolder folder = must(TempFolder::make());
  EXPECT_TRUE(CacheEntry(folder.path()).require_room("it", 1));
  EXPECT_THAT(error_of(CacheEntry(folder.path()).require_room("it", uint64_t{1} << 63)).message,
              ::testing::HasSubstr("free. Make room"));
}

TEST(CacheEntry, RemembersARefusalForOneHub) {
  const TempFolder folder = must(TempFolder::make());
  const CacheEntry entry(folder.path());
  entry.remember_refusal("a");
  EXPECT_TRUE(entry.was_refused("a"));
  EXPECT_FALSE(entry.was_refused("b"));
}

TEST(ParentDeathPipe, EndsTheProgramAndItsChildren) {
  Pipe out = must(make_pipe());
  Command command{.argv = {"/bin/sh", "-c", "sleep 200 & echo up; wait"}, .fds = {{1, out.write.get()}}};
  ParentDeathPipe held = must(kill_on_parent_death(command));
  const Child child = must(Child::spawn(command));
  out.write.reset();
  std::string said;
  must(read_some(out.read.get(), said, {}));
  held.ours.reset();
  EXPECT_EQ(must(child.wait(Deadline::after(Seconds(100)))).signal, SIGKILL);
  EXPECT_TRUE(read_all(out.read.get(), 99, Deadline::after(Seconds(100)))) << "the grandchild still holds the pipe";
}

}  // namespace
}  // namespace smith::fetch
