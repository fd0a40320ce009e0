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

  // A task that is given as code to complete has these two in place of a description. Its docstring shows its tests.
  std::string context;  ///< The imports and helpers before the function. An answer gets those that it leaves out.
  std::string stub;     ///< The `def` line and the docstring.
};

}  // namespace smith::functions
