#pragma once

#include <string>
#include <vector>

namespace smith::functions {

/// A function to write, and asserts about it. It holds no reference solution.
struct FunctionSpec {
  std::string id;
  std::string description;
  std::string function;   ///< The wanted function's name.
  std::string signature;  ///< Its `def` line.
  std::vector<std::string> imports;
  std::string setup;  ///< Runs between the solution and the asserts.
  std::vector<std::string> tests;
};

}  // namespace smith::functions
