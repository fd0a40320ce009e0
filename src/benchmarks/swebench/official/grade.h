#pragma once

#include <optional>
#include <string>
#include <vector>

#include "benchmarks/swebench/official/verdict.h"

namespace smith::swebench {

enum class Standing {
  resolved,
  unresolved,
  empty_patch,
  not_applied,
  timed_out,
  error,  ///< The infrastructure failed, so nothing is known of the patch.
};

constexpr auto names_of(Standing /*unused*/) {
  return schema::names("resolved", "unresolved", "empty_patch", "not_applied", "timed_out", "error");
}

/// The result of grading one patch.
struct Grade {
  std::string id;
  Standing standing = Standing::error;
  std::string reason;                  ///< Why it is not resolved, in words for the user.
  std::vector<std::string> tampered;   ///< See `find_tampering`.
  bool needs_network = false;          ///< Its tests are known to need it, or tried to use it.
  bool lacked_network = false;         ///< No patch could have passed without the network, which it did not have.
  bool completed = false;              ///< Its script ran to the end, so it has an official report.
  std::string fault;                   ///< The official name of a sign of trouble in its log, such as "out_of_memory".
  bool fault_is_environments = false;  ///< True if the patch cannot have caused that fault.

  static constexpr auto fields() {
    using schema::optional;
    return std::tuple{schema::required("instance_id", &Grade::id),
                      schema::required("standing", &Grade::standing),
                      optional("reason", &Grade::reason),
                      optional("tampered", &Grade::tampered),
                      optional("needs_network", &Grade::needs_network),
                      optional("lacked_network", &Grade::lacked_network),
                      optional("completed", &Grade::completed),
                      optional("fault", &Grade::fault),
                      optional("fault_is_environments", &Grade::fault_is_environments)};
  }
};

struct GradedLog {
  Grade grade;
  std::string report;  ///< The text of the official report.json. Empty unless the grade is `completed`.
};

/// Judges the log of an instance's script. `patch` is only searched for tampering. An instance that is known to need
/// the network, had none and is not resolved is an `error`, whatever the patch.
GradedLog grade_log(const Instance& instance, std::string_view patch, std::string_view log, bool had_network);

/// The grade of a patch that was not run, because it is empty or because of `error`.
Grade grade_of_empty_patch(const Instance& instance);
Grade grade_of_error(const Instance& instance, std::string_view patch, const Error& error);

/// The text of the official summary. `unanswered` are the ids of the data that have no prediction.
std::string official_summary(const std::vector<Grade>& grades, const std::vector<std::string>& unanswered);

}  // namespace smith::swebench
