#pragma once

#include <span>

#include "benchmarks/swebench/image.h"
#include "benchmarks/swebench/official/grade.h"
#include "benchmarks/swebench/official/prediction.h"
#include "eval/task_result.h"

namespace smith::eval {

/// All the instances of a data file. A bad row, or an id that comes twice, is an input error that names it.
Result<std::vector<swebench::Instance>> read_swebench_data(const fs::path& data);

/// Grades patches, and leaves what the official harness would in a folder. Any number of threads may share it.
struct SwebenchGrader {
  fs::path out;
  swebench::ImageSource images;
  sandbox::Setup setup;  ///< Only its container and its config's walls count.
  Seconds limit{1800};   ///< For one instance's script.

  /// Whether `grade` would need the image: the patch is not empty, and the folder holds no finished run of it.
  [[nodiscard]] bool must_run(const swebench::Instance& instance, const swebench::Prediction& prediction) const;

  /// Applies the patch to a clean view of the image, runs the script, and judges its log. A run that the folder holds
  /// is kept if it had the same patch, script, image and limit, and no fault of the machine's. A failure of the
  /// infrastructure is a grade too: this fails only if `deadline` comes, or if the folder cannot be written.
  [[nodiscard]] Result<swebench::Grade> grade(const swebench::Instance& instance,
                                              const swebench::Prediction& prediction, const Deadline& deadline) const;
};

/// Judges `logs`/ID/test_output.txt, running nothing, and writes its report below `out`. A patch.diff beside the log is
/// searched for tampering. A log that cannot be read is a grade of `error`.
Result<swebench::Grade> grade_swebench_log(const swebench::Instance& instance, const fs::path& logs,
                                           const swebench::Prediction& prediction, const fs::path& out);

/// Sets the id, status, reason and flags of `result`. Its `details` become the grade, which `schema::read` gives back.
void record_grade(const swebench::Grade& grade, TaskResult& result);

/// Writes the official summary into `out`, and gives its path. `first` is any prediction, for the model's name.
Result<fs::path> write_official_summary(const fs::path& out, const swebench::Prediction& first,
                                        const std::vector<swebench::Grade>& grades,
                                        const std::vector<std::string>& unanswered);

/// For the user: those that are known to need the network, and why. Empty if there is none.
std::string network_notice(std::span<const swebench::Instance> instances);

}  // namespace smith::eval
