#include "benchmarks/registry.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "benchmarks/solutions.h"
#include "embedded/benchmarks/headers.h"
#include "schema/rows.h"
#include "tasks/question/question.h"
#include "tasks/repository/task.h"

namespace smith::benchmarks {

const std::vector<Benchmark>& all() {
  static const std::vector<Benchmark> registry{
      swebench::benchmark(),  mbpp::benchmark(),           mbpp::plus_benchmark(),
      humaneval::benchmark(), humaneval::plus_benchmark(), own_tasks::benchmark(),
  };
  return registry;
}

namespace {

const Benchmark& benchmark_of_file(const Json& file) {
  for (const Benchmark& benchmark : all()) {
    for (const std::string& name : benchmark.task_file_members)
      if (!member(file, name).is_null()) return benchmark;
  }
  return *std::ranges::find_if(all(), &Benchmark::is_default);
}

Result<session::Task> task_of_run(const event::RunStarted& started, const Context& context) {
  if (started.benchmark != "goal") {
    const Benchmark* benchmark = SMITH_TRY(find(started.benchmark));
    return benchmark->task_from_definition(started.task, context);
  }
  if (!member(started.task, "repository").is_null()) {
    const tasks::RepoGoal goal = SMITH_TRY(schema::read<tasks::RepoGoal>(started.task));
    return tasks::new_repo_task(goal, context.progress.notice);
  }
  const std::string question = SMITH_TRY(schema::read<std::string>(member(started.task, "goal")).context("goal"));
  return tasks::new_question_task(question);
}

}  // namespace

std::vector<std::string> names() {
  std::set<std::string> sorted;
  for (const Benchmark& benchmark : all()) sorted.insert(benchmark.name);
  return {sorted.begin(), sorted.end()};
}

std::string titles(const std::function<bool(const Benchmark&)>& feature) {
  std::set<std::string> sorted;
  for (const Benchmark& benchmark : all())
    if (feature(benchmark)) sorted.insert(benchmark.title);
  if (sorted.size() < 2) return join({sorted.begin(), sorted.end()}, "");
  return fmt::format("{} or {}", join({sorted.begin(), std::prev(sorted.end())}, ", "), *sorted.rbegin());
}

Result<const Benchmark*> find(const std::string& name) {
  const auto found = std::ranges::find(all(), name, &Benchmark::name);
  if (found == all().end()) return fail(Cause::input, "this smith does not know its kind, '{}'", name);
  return &*found;
}

datasets::Catalog catalog() {
  std::vector<datasets::DataSet> sets;
  for (const Benchmark& benchmark : all())
    sets.insert(sets.end(), benchmark.data_sets.begin(), benchmark.data_sets.end());
  return datasets::Catalog(std::move(sets));
}

Result<fs::path> locate_data(const Benchmark& benchmark, const std::string& given, const Progress& progress,
                             const Deadline& deadline) {
  if (!benchmark.data_sets.empty()) return catalog().locate(given.empty() ? benchmark.name : given, progress, deadline);
  if (given.empty()) return fail(Cause::input, "--data is required: a file with a row for each of your tasks");
  if (std::error_code ignored; !fs::exists(given, ignored))
    return fail(Cause::input, "--data: there is no file {}", given);
  return catalog().locate(given, progress, deadline);
}

Result<session::Task> task_from_file(const Json& file, const Context& context) {
  const Benchmark& benchmark = benchmark_of_file(file);
  if (benchmark.task_from_file) return benchmark.task_from_file(file, context);
  return fail(Cause::input, "this is a row for an evaluation. To run it: smith eval {} --data FILE --out DIR",
              benchmark.name);
}

Result<session::Task> recorded_task(const event::RunStarted& started, const Context& context) {
  return task_of_run(started, context).context("the journal's task");
}

std::vector<TaskGrant> grants_of_task(const event::RunStarted& started) {
  const Benchmark* benchmark = find(started.benchmark).value_or(nullptr);
  return benchmark != nullptr && benchmark->grants ? benchmark->grants(started.task) : std::vector<TaskGrant>();
}

Result<std::vector<TaskImage>> images_in(const fs::path& file, const Deadline& deadline) {
  std::vector<TaskImage> images;
  const auto take = [&](const Json& row) -> Result<> {
    const Benchmark& benchmark = benchmark_of_file(row);
    // A file that holds no tasks at all is an error, not a file with no images.
    if (benchmark.is_default) SMITH_TRY(read_task_id(row));
    if (!benchmark.image_of_row) return {};
    TaskImage image = SMITH_TRY(benchmark.image_of_row(row));
    images.push_back(std::move(image));
    return {};
  };
  SMITH_TRY(for_each_row(file, take, deadline));
  return images;
}

}  // namespace smith::benchmarks
