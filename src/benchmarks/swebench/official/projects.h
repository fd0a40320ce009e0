#pragma once

#include <optional>
#include <string>
#include <vector>

#include "benchmarks/swebench/official/log_parsers.h"

/// How each project is installed and tested, which older versions of the data sets do not say.
namespace smith::swebench {

struct Project {
  std::string_view repo;
  std::string_view parser_alias;  ///< Its `log_parser`, without the prefix "parse_log_".
  Parser parser;
  std::string_view install = "python -m pip install -e .";
  std::string_view test = "pytest -rA";
};

/// The commands of one instance.
struct Recipe {
  std::vector<std::string_view> locale;
  std::string_view install;
  std::string_view before_tests;  ///< It may be empty.
  std::string test;               ///< The test files follow it.
  bool names_modules = false;     ///< They are given as modules below tests/, not as paths.
};

/// Null for a project that is in neither Verified nor Lite.
const Project* find_project(std::string_view repo);

/// Finds a parser by the name in a row's `log_parser`.
std::optional<Parser> find_parser(std::string_view name);

Recipe recipe_for(const Project& project, std::string_view version, std::string_view instance_id);

}  // namespace smith::swebench
