#pragma once

#include <span>

#include "benchmarks/swebench/image.h"
#include "benchmarks/swebench/official/grade.h"
#include "benchmarks/swebench/official/prediction.h"
#include "eval/task_result.h"

namespace smith::swebench {

/// All the instances of a data file. A bad row, or an id that comes twice, is an input error that names it.
Result<std::vector<Instance>> read_instances(const fs::path& data);

/// Grades patches, and leaves what the official harness would in a folder. Any number of threads may share it.
struct Grader {
  fs::path out;
  ImageSource images;
  sandbox::Setup setup;         ///< Only its container and its disabled walls are used.
  Seconds limit{1800};          ///< For one instance's script.
  bool grants_network = false;  ///< To the instances that are known to need it.

  [[nodiscard]] bool has_network(const Instance& instance) const {
    return grants_network && !instance.needs_network.empty();
  }
  [[nodiscard]] bool lacks_network(const Instance& instance) const {
    return !grants_network && !instance.needs_network.empty();
  }
  /// An input error if the settings cannot go together.
  [[nodiscard]] Result<> check_settings() const;

  /// Whether `grade` would need the image: the patch is not empty, and the folder holds no finished run of it.
  [[nodiscard]] bool must_run(const Instance& instance, const Prediction& prediction) const;

  /// Applies the patch to a clean view of the image, runs the script, and judges its log. A run that the folder holds
  /// is kept if it had the same patch, script, image and limit, and no fault of the machine's. A failure of the
  /// infrastructure is a grade too: this fails only if `deadline` comes, or if the folder cannot be written.
  /// If the tests tried to reach a network that they did not have, the gold patch is run too, to see whether any could
  /// pass.
  [[nodiscard]] Result<Grade> grade(const Instance& instance, const Prediction& prediction,
                                    const Deadline& deadline) const;
  /// The same without the gold patch's run.
  [[nodiscard]] Result<Grade> grade_patch(const Instance& instance, const Prediction& prediction,
                                          const Deadline& deadline) const;
};

/// Judges `logs`/ID/test_output.txt, running nothing, and writes its report below `out`. A patch.diff beside the log is
/// searched for tampering. A log that cannot be read is a grade of `error`.
Result<Grade> grade_saved_log(const Instance& instance, const fs::path& logs, const Prediction& prediction,
                              const fs::path& out);

/// Sets the id, status, reason and flags of `result`. Its `details` become the grade, which `schema::read` gives back.
void record_grade(const Grade& grade, eval::TaskResult& result);

/// Writes the official summary into `out`, and gives its path. `first` is any prediction, for the model's name.
Result<fs::path> write_official_summary(const fs::path& out, const Prediction& first, const std::vector<Grade>& grades,
                                        const std::vector<std::string>& unanswered);

/// A notice that lists the instances known to need the network, and why. It is empty if there are none. `fate` says
/// what becomes of them if they do not get it.
std::string network_notice(std::span<const Instance> instances, const Grader& grader, std::string_view fate);

}  // namespace smith::swebench
