#pragma once

#include <gtest/gtest.h>

#include "base/environment.h"

/// Declares `name` as the path of a file in the outside test data, ../shared/data. Where the file is absent the test
/// is skipped, or under CI=true fails.
#define SMITH_SHARED_DATA(name, relative)                                          \
  const ::smith::fs::path name = ::smith::fs::path("../shared/data") / (relative); \
  if (!::smith::fs::exists(name)) {                                                \
    ASSERT_NE(::smith::environment("CI"), "true") << (name) << " is missing";      \
    GTEST_SKIP() << (name) << " is missing";                                       \
  }
