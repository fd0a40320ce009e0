#pragma once

#include "benchmarks/benchmark.h"
#include "protocol/event.h"

namespace smith::benchmarks {

const std::vector<Benchmark>& all();

/// The names of all benchmarks, sorted.
std::vector<std::string> names();
/// The titles of the benchmarks for which `feature` is true, or of all, as in "A or B".
std::string titles(bool Benchmark::* feature = nullptr);
/// An unknown name is an input error.
Result<const Benchmark*> find(const std::string& name);

/// The data sets of all benchmarks.
datasets::Catalog catalog();

/// Makes a task from the contents of a task file, whose members tell which benchmark it belongs to.
Result<session::Task> task_from_file(const Json& file, const Context& context);

/// Makes a run's task again, from the first line of its journal. The task may also be a goal that the user wrote.
Result<session::Task> recorded_task(const event::RunStarted& started, const Context& context);

/// The image that a recorded run works in, if it is not one of its benchmark's official images. Otherwise "".
std::string unofficial_image(const event::RunStarted& started);

/// The images of the tasks in a data file or a task file. There are none if its benchmark has no images.
Result<std::vector<TaskImage>> images_in(const fs::path& file, const Deadline& deadline);

}  // namespace smith::benchmarks
