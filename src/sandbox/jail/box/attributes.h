#pragma once

#include <linux/seccomp.h>

#include <string>
#include <vector>

namespace smith::jail {

/// Makes a `chmod` or `utimensat` call on the caller's behalf if the file lies under one of `writable`, and returns its
/// errno. Landlock does not guard these calls, and compilers and git cannot do without them.
int change_attributes(const seccomp_notif& request, const std::vector<std::string>& writable);

}  // namespace smith::jail
