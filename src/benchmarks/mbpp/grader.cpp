#include "benchmarks/mbpp/grader.h"

#include <set>

#include "base/text.h"
#include "schema/codec.h"
#include "schema/rows.h"

namespace smith::mbpp {

Result<TestResults> MbppGrader::grade(AssertRunner& runner, const std::string& solution,
                                      const Deadline& deadline) const {
  // A `from __future__` import must stay first.
  const bool plain = task.imports.empty() || contains(solution, "__future__");
  return runner.run(task, plain ? solution : join(task.imports, "\n") + "\n" + solution, deadline);
}

Result<std::vector<MbppGrader>> read_mbpp_data(const fs::path& path) {
  std::vector<MbppGrader> graders;
  std::set<std::string> ids;
  SMITH_TRY(for_each_row(path, [&](const Json& row) -> Result<> {
    MbppTask task = SMITH_TRY(read_mbpp_task(row));
    if (task.tests.empty()) return fail(Cause::input, "test_list: missing; expected an array of asserts");
    if (!ids.insert(task.id).second) return fail(Cause::input, "task_id: {} comes twice", task.id);
    graders.push_back({std::move(task), string_member(row, "code")});
    return {};
  }));
  return graders;
}

}  // namespace smith::mbpp
