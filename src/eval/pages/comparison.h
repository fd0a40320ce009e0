#pragma once

#include <string>
#include <vector>

#include "eval/pages/scores.h"

namespace smith::eval {

/// The two-sided p-value of McNemar's exact test, from the tasks that only one of two passed.
double paired_p_value(int64_t only_one, int64_t only_other);

/// Holm's correction for making several tests at once.
std::vector<double> corrected_p_values(std::vector<double> p_values);

/// How one evaluation compares with the first.
struct Pairing {
  std::vector<std::string> gained;  ///< The tasks of which it passed more samples than the first.
  std::vector<std::string> lost;
  double p_value = 1;  ///< Corrected for the number of pairings.
};

/// Evaluations on the tasks and samples that all of them have graded.
struct Comparison {
  std::vector<Scores> sides;      ///< Narrowed to those tasks, which are in the same order in each.
  std::vector<int64_t> left_out;  ///< How many of each side's tasks are not among them.
  std::vector<Pairing> pairings;  ///< For each side but the first.
};

/// Compares two or more evaluations. It is an input error if they have no task in common.
Result<Comparison> compare(std::vector<Scores> sides);

Json comparison_json(const Comparison& comparison);

}  // namespace smith::eval
