#pragma once

#include <sys/stat.h>

#include "base/deadline.h"

namespace smith {

/// Copies an open file, whose status is `status`, into an empty one. Holes stay holes.
Result<> copy_data(int from, int to, const struct stat& status, const Deadline& deadline);

}  // namespace smith
