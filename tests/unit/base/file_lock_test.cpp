#include "base/file_lock.h"

#include <gtest/gtest.h>

namespace smith {
namespace {

TEST(FileLock, SharedLocksExcludeOnlyAnExclusiveOne) {
  const TempFolder folder = TempFolder::make().value();
  for (const LockTarget target : {LockTarget::private_file, LockTarget::public_file, LockTarget::folder}) {
    const fs::path path = target == LockTarget::folder ? folder.path() : folder.path() / "lock";
    std::optional<Fd> reader = try_lock(path, {target, true}).value();
    EXPECT_TRUE(try_lock(path, {target, true}).value());
    EXPECT_FALSE(try_lock(path, {target}).value());
    reader.reset();
    EXPECT_TRUE(try_lock(path, {target}).value());
  }
}

TEST(FileLock, AWaiterLocksTheNewFileAfterTheHolderDeletesTheOldOne) {
  const TempFolder folder = TempFolder::make().value();
  const fs::path path = folder.path() / "lock";
  const Fd holder = wait_for_lock(path, {}).value();
  EXPECT_EQ(wait_for_lock(path, Deadline::after(Seconds(0))).error().cause, Cause::timeout);

  const Fd waiter = wait_for_lock(path, {}, {}, [&] { fs::remove(path); }).value();
  EXPECT_FALSE(try_lock(path).value());
}

}  // namespace
}  // namespace smith
