#pragma once

#include <gmock/gmock.h>

#include "support/results.h"
#include "tools/path_map.h"

namespace smith::tools {

using ::smith::testing::error_of;
using ::smith::testing::must;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

/// A folder that the tools know as /testbed.
class Project : public ::testing::Test {
 protected:
  void put(const std::string& name, std::string_view bytes) const {
    must(make_folders((folder.path() / name).parent_path()));
    must(write_file(folder.path() / name, bytes));
  }
  [[nodiscard]] std::string get(const std::string& name) const {
    return must(read_file(folder.path() / name, 1 << 20));
  }

  TempFolder folder = must(TempFolder::make());
  PathMap paths{{{"/testbed", folder.path()}}};
};

inline std::string repeated(std::string_view text, int count) {
  std::string whole;
  while (count-- > 0) whole += text;
  return whole;
}

}  // namespace smith::tools
