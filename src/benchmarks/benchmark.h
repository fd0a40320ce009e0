#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "benchmarks/datasets/datasets.h"
#include "eval/suite.h"
#include "workspace/images/cache.h"

namespace smith::benchmarks {

/// What a front end provides for downloads.
struct Context {
  /// Reads the user's settings for images. Only a benchmark that has images calls it.
  std::function<Result<images::Cache>()> image_cache;
  Progress progress;
};

/// The arguments of `smith eval` that concern the benchmark.
struct SuiteRequest {
  fs::path data;
  fs::path out;
  bool show_all_tests = false;
  const sandbox::Setup& setup;  ///< It must outlive the suite.
  Context context;
  bool grades_with_network = false;  ///< Tests that are known to need the network get it.
};

/// The arguments of `smith grade`, and how it shows its progress.
struct GradeRequest {
  fs::path data;
  fs::path out;
  std::string
      predictions;  ///< A file, or "gold" for the reference solutions. Without one, every task gets an empty solution.
  std::string logs;
  std::vector<std::string> ids;  ///< If it is empty, every task that has a prediction is graded.
  size_t jobs = 1;
  std::optional<int64_t> timeout_seconds;
  bool grades_with_network = false;
  sandbox::Options sandbox;
  Context context;
  std::function<void(const jail::Walls&)> warn_about_walls;
  std::function<void(size_t done, size_t total)> show_count;
};

struct GradeReport {
  eval::Summary summary;
  size_t unanswered = 0;  ///< How many tasks of the data were left out because they have no prediction.
  std::string remarks;    ///< Lines to show after the score.
};

struct TaskImage {
  std::string task_id;
  std::string image;
};

/// Something of the user's that a recorded task reaches. They are asked before someone else's run may do so.
struct TaskGrant {
  std::string value;
  std::string effect;  ///< Such as "runs with the network".
};

/// All that the commands know of a benchmark. To add one, make a folder here whose benchmark.h declares a function
/// that returns this, and add that function to the list in registry.cpp.
struct Benchmark {
  std::string name;   ///< As it is typed and stored. It is also the name of the default data set.
  std::string title;  ///< As the help writes it. Variants of one benchmark share a title.
  Limits limits;      ///< A task's default budget.
  std::vector<datasets::DataSet> data_sets;  ///< With none, --data is required.

  /// A task file belongs to this benchmark if it has one of these members.
  std::vector<std::string> task_file_members;
  /// Whether it also gets the task files that no benchmark recognises, so that its reader says what they lack.
  bool is_default = false;
  /// Makes the task of `smith run --task-file`, if the benchmark has such files.
  std::function<Result<session::Task>(const Json& file, const Context&)> task_from_file;
  /// Makes a recorded run's task again, from its `TaskInfo::definition`.
  std::function<Result<session::Task>(const Json& definition, const Context&)> task_from_definition;
  /// Reads a data file for `smith eval`.
  std::function<Result<std::unique_ptr<eval::Suite>>(const SuiteRequest&)> open_suite;
  /// Does the work of `smith grade`. See solutions.h for the usual way.
  std::function<Result<GradeReport>(const GradeRequest&, const Deadline&)> grade;

  // The rest is optional.

  bool hides_tests = false;    ///< Whether `smith eval` takes --show-all-tests.
  bool grades_logs = false;    ///< Whether `smith grade` takes --logs and --timeout.
  bool needs_network = false;  ///< Whether both take --grade-with-network.
  bool screens_tasks = false;  ///< Whether `smith grade` may be given no predictions, to try the tasks themselves.
  bool has_trees = false;      ///< Whether grading makes workspaces, which hold many descriptors.
  uint64_t grading_bytes = 0;  ///< The memory to allow for each job of `smith grade`, or 0 to run one for each core.
  /// If tasks run in images: the image of a row or a task file.
  std::function<Result<TaskImage>(const Json& row)> image_of_row;
  std::function<std::vector<TaskGrant>(const Json& definition)> grants;
};

}  // namespace smith::benchmarks
