#include <cstdlib>

#include "benchmarks/swebench/official/eval_script.h"
#include "benchmarks/swebench/official/grade.h"

// Any text is safe as a log, as a patch and as a script, and no log resolves a test that it does not name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace smith::swebench;
  const std::string input(reinterpret_cast<const char*>(data), size);
  const std::string log = fmt::format("{}\n{}\n{}\n", kStartMarker, input, kEndMarker);
  Instance instance{.tests = {.script = runnable_script(input), .fail_to_pass = {"~"}, .pass_to_pass = {"b[c"}}};
  for (size_t parser = 0; parser < names_of(Parser{}).size(); ++parser) {
    instance.tests.parser = static_cast<Parser>(parser);
    const GradedLog graded = grade_log(instance, input, log, true);
    if (graded.grade.standing == Standing::resolved && input.find('~') == std::string::npos) std::abort();
    const Statuses statuses = parse_log(instance.tests.parser, input);
    if (compare_runs(instance.tests, statuses, statuses).fixed != 0) std::abort();
  }
  return 0;
}
