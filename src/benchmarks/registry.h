#pragma once

#include "benchmarks/benchmark.h"
#include "protocol/event.h"

namespace smith::benchmarks {

const std::vector<Benchmark>& all();

/// The names of all benchmarks, sorted.
std::vector<std::string> names();
/// The titles of the benchmarks that have `feature`, as in "A, B or C".
std::string titles(const std::function<bool(const Benchmark&)>& feature);
/// An unknown name is an input error.
Result<const Benchmark*> find(const std::string& name);

/// The data sets of all benchmarks.
datasets::Catalog catalog();

/// The file for what the user gave as --data, which may be empty.
Result<fs::path> locate_data(const Benchmark& benchmark, const std::string& given, const Progress& progress,
                             const Deadline& deadline);

/// Makes a task from the contents of a task file, whose members tell which benchmark it belongs to.
Result<session::Task> task_from_file(const Json& file, const Context& context);

/// Makes a run's task again, from the first line of its journal. The task may also be a goal that the user wrote.
Result<session::Task> recorded_task(const event::RunStarted& started, const Context& context);

/// What a recorded run's task reaches, if it is a benchmark's.
std::vector<TaskGrant> grants_of_task(const event::RunStarted& started);

/// The images of the tasks in a data file or a task file. There are none if its benchmark has no images.
Result<std::vector<TaskImage>> images_in(const fs::path& file, const Deadline& deadline);

}  // namespace smith::benchmarks
