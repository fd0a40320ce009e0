#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "schema/fields.h"

namespace smith::swebench {

/// The forms of test log. Each project's official parser is one of these.
enum class Parser { pytest, pytest_options, pytest_v2, matplotlib, seaborn, sympy, django };

constexpr auto names_of(Parser /*unused*/) {
  return schema::names("pytest", "pytest_options", "pytest_v2", "matplotlib", "seaborn", "sympy", "django");
}

/// What a log says of each test. A status is a word of the log: mostly PASSED, FAILED, ERROR, SKIPPED or XFAIL.
class Statuses {
 public:
  struct Entry {
    std::string status;
    size_t order = 0;  ///< The position of the test's first mention in the log.
  };
  using Entries = std::map<std::string, Entry, std::less<>>;

  /// A later status replaces an earlier one. Returns the stored status, whose address does not change.
  std::string& set(std::string_view id, std::string_view status);
  /// Empty for a test that the log does not name.
  [[nodiscard]] std::string_view of(std::string_view id) const;
  [[nodiscard]] const Entries& entries() const { return entries_; }

 private:
  Entries entries_;
};

inline bool is_pass(std::string_view status) { return status == "PASSED" || status == "XFAIL"; }
inline bool is_failure(std::string_view status) { return status == "FAILED" || status == "ERROR"; }

/// Reads a log as the official parser does, artefacts included, because the data sets' test ids were made by it.
/// The log is untrusted, and its lines end in LF. It is read in a fixed number of passes.
Statuses parse_log(Parser parser, std::string_view log);

}  // namespace smith::swebench
