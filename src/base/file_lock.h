#pragma once

#include <functional>
#include <optional>

#include "base/deadline.h"
#include "base/fd.h"
#include "base/files.h"

/// Advisory locks (`flock`) between threads and processes. A lock lasts as long as its descriptor, so it is released
/// when its process dies. The holder of an exclusive lock may delete what it has locked.
namespace smith {

/// What is locked. A file is created if it is missing.
enum class LockTarget {
  private_file,  ///< It is opened for reading and writing, by `open_private_file`.
  public_file,   ///< Other users may read it, and so may take a shared lock on it.
  folder,        ///< The other clients of a network file system do not see a folder's lock.
};

struct LockOptions {
  LockTarget target = LockTarget::private_file;
  bool shared = false;
};

/// Takes the lock, or gives nothing if someone else holds it.
Result<std::optional<Fd>> try_lock(const fs::path& path, LockOptions options = {});

/// Waits for the lock. `on_wait` is called once, if the lock is not free at first.
Result<Fd> wait_for_lock(const fs::path& path, const Deadline& deadline, LockOptions options = {},
                         const std::function<void()>& on_wait = {});

/// Whether `error` says that the file system has no locks.
bool means_no_locks(const Error& error);

}  // namespace smith
