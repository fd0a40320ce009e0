#include "benchmarks/humaneval/task.h"

#include "base/text.h"

namespace smith::humaneval {

Result<functions::FunctionSpec> spec_of_prompt(const Prompt& prompt) {
  const std::string& code = prompt.code;
  const size_t start = ("\n" + code).rfind(fmt::format("\ndef {}(", prompt.entry_point));
  if (start == std::string::npos)
    return fail(Cause::input, "prompt: expected code that defines the entry_point, {}", prompt.entry_point);
  std::vector<std::string> signature;
  for (const std::string_view line : split_lines(std::string_view(code).substr(start))) {
    if (signature.emplace_back(trim_end(line.substr(0, line.find('#')))).ends_with(':')) break;
  }
  return functions::FunctionSpec{.id = prompt.id,
                                 .function = prompt.entry_point,
                                 .signature = join(signature, "\n"),
                                 .tests = prompt.examples,
                                 .context = code.substr(0, start),
                                 .stub = code.substr(start)};
}

Result<session::Task> task_of_prompt(const Prompt& prompt, const std::string& benchmark) {
  const functions::FunctionSpec spec = SMITH_TRY(spec_of_prompt(prompt));
  return functions::new_task({prompt.id, benchmark, kHumanEvalLimits, schema::write(prompt)}, spec,
                             functions::TestSyntax::checked);
}

}  // namespace smith::humaneval
