#pragma once

#include <functional>

#include "base/result.h"

namespace smith {

/// Calls `work` with each number below `count`, on several threads if there are enough numbers to gain by it. After a
/// failure no further call begins, and one of the errors is returned.
Result<> for_each_in_parallel(size_t count, const std::function<Result<>(size_t)>& work);

}  // namespace smith
