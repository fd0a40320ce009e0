#pragma once

#include <string>

#include "eval/pages/scores.h"
#include "report/document/document.h"

/// Parts that the page of one evaluation shares with the page that compares several.
namespace smith::eval {

/// A page lists at most so many tasks in a table.
inline constexpr size_t kTasksListed = 5'000;

/// "53.8%", and "42.9–64.3%".
std::string percent_text(double share);
std::string interval_text(const Rate& rate);

/// "3 tasks", or "3 samples" if the summary's tasks have several.
std::string results_text(const Summary& summary, int64_t count);

report::BarChart::Bar rate_bar(std::string label, const Rate& rate, size_t series);

/// "a, b, c and 20 more".
std::string some_ids(const std::vector<std::string>& ids);

/// The task's result in a word or two.
report::Cell status_cell(const TaskResult& result);

/// The page of the task's run, from the folder `from`. It is empty where there is none.
std::string run_page_file(const Scores& scores, const TaskResult& result, const fs::path& from);

/// The name of a stop reason in words, such as "out of steps".
std::string stop_text(std::string_view reason);

}  // namespace smith::eval
