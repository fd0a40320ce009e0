#include "tasks/function/problem.h"

#include "base/text.h"
#include "embedded/prompts/function_completion.txt.h"
#include "embedded/prompts/function_system.txt.h"
#include "embedded/prompts/function_task.txt.h"

namespace smith::functions {
namespace {

/// The description as a docstring's text: "Write a function to sort a list. https://..." gives "Sort a list."
std::string summary_of(std::string_view description) {
  description = description.substr(0, description.find(" http"));
  for (const std::string_view lead : {"write a ", "python ", "function ", "to ", "that ", "which "}) {
    if (to_lower(description.substr(0, lead.size())) == lead) description.remove_prefix(lead.size());
  }
  std::string summary = replace_all(replace_all(trim(description), "\\", "\\\\"), R"(""")", "'''");
  if (!summary.empty()) summary[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(summary[0])));
  return replace_all(summary, "\n", "\n    ");
}

/// A small model does best when the task is restated at the start of the code. Each prefill leads to other answers.
std::vector<std::string> reply_prefills(const FunctionSpec& task) {
  constexpr size_t kLongestDocstring = 400;
  const std::string bare = "```python\n" + task.signature;
  const std::string summary = summary_of(task.description);
  const std::string documented = summary.size() > kLongestDocstring
                                     ? bare
                                     : fmt::format("{0}\n    {1}\n    {2}\n    {1}", bare, R"(""")", summary);
  const std::string assignment = "\n    result =";
  return {documented, bare + assignment, bare, documented + "\n    return", documented + assignment};
}

/// The model goes on from the given code, as it would in a file.
std::vector<std::string> completion_prefills(const FunctionSpec& task) {
  const std::string given = fmt::format("```python\n{}", trim(task.context + task.stub));
  const std::string bare = fmt::format("```python\n{}", trim(task.context + task.signature));
  return {given, given + "\n    result =", given, bare};
}

std::string statement_of(const FunctionSpec& task) {
  if (!task.stub.empty())
    return fmt::format(embedded::function_completion, fmt::arg("code", trim(task.context + task.stub)));
  if (task.tests.empty()) return task.description + "\n" + task.signature;
  std::vector<std::string> tests = task.tests;
  if (!trim(task.setup).empty()) tests.insert(tests.begin(), replace_all(trim(task.setup), "\r", ""));
  return fmt::format(embedded::function_task, fmt::arg("description", task.description),
                     fmt::arg("signature", task.signature), fmt::arg("tests", join(tests, "\n")));
}

}  // namespace

Problem function_problem(const FunctionSpec& task, const session::Briefing& briefing) {
  return {.system_prompt = briefing.fill(embedded::function_system),
          .statement = std::string(trim(statement_of(task))),
          .tactics = {.fresh_starts = true,
                      .prefills = task.stub.empty() ? reply_prefills(task) : completion_prefills(task)}};
}

}  // namespace smith::functions
