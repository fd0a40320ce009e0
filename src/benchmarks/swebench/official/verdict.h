#pragma once

#include <optional>
#include <string>
#include <vector>

#include "benchmarks/swebench/official/instance.h"

namespace smith::swebench {

/// The "name" of "file.py::Class::name[1]", "file.py:name" and "name (module.Class)".
std::string_view function_of(std::string_view id);

/// The part of a script's log that its tests wrote. All of it if they never started.
std::string_view test_output_of(std::string_view log);

/// What a script's log says of each test. An input error says why the log does not count: the tests did not run to
/// their end, or their exit code contradicts it. Any kind of line ending is accepted.
Result<Statuses> read_statuses(Parser parser, std::string_view log);

/// The listed tests of one kind. As in the official harness, a test with an unknown status is in neither list.
struct Tally {
  std::vector<std::string> success;
  std::vector<std::string> failure;

  static constexpr auto fields() {
    return std::tuple{schema::required("success", &Tally::success), schema::required("failure", &Tally::failure)};
  }
};

struct Tallies {
  Tally fail_to_pass;
  Tally pass_to_pass;

  [[nodiscard]] bool resolved() const { return fail_to_pass.failure.empty() && pass_to_pass.failure.empty(); }
};

/// Sorts the listed tests into successes and failures, by the official rules.
Tallies tally(const Tests& tests, const Statuses& statuses);

/// The listed tests that did not succeed, including those that are in neither official list.
std::vector<std::string> short_of_success(const Tests& tests, const Tallies& tallies);

/// How a run compares with one on the untouched tree, for tests that have no lists.
struct Comparison {
  /// Tests that passed before and now fail or are missing, other new failures, and failing tests of the test patch.
  std::vector<std::string> blocking;
  std::vector<std::string> still_failing;  ///< The other failures. Most projects have tests that always fail.
  size_t fixed = 0;                        ///< How many tests pass that did not before.
};

Comparison compare_runs(const Tests& tests, const Statuses& baseline, const Statuses& now);

}  // namespace smith::swebench
