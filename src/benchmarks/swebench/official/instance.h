#pragma once

#include <string>
#include <vector>

#include "benchmarks/swebench/official/log_parsers.h"
#include "schema/json.h"

namespace smith::swebench {

/// All that a model may see of an instance under the leaderboard's rules.
struct Issue {
  std::string id;  ///< It is safe as the name of a file.
  std::string statement;
  std::string image;

  static constexpr auto fields() {
    return std::tuple{schema::required("instance_id", &Issue::id),
                      schema::required("problem_statement", &Issue::statement),
                      schema::required("image", &Issue::image)};
  }
};

/// How an instance is judged.
struct Tests {
  std::string script;  ///< As it is run: see `runnable_script`.
  Parser parser = Parser::pytest;
  /// A task file may have neither list. A row always has a test that must pass.
  std::vector<std::string> fail_to_pass;
  std::vector<std::string> pass_to_pass;

  [[nodiscard]] bool has_lists() const { return !fail_to_pass.empty() || !pass_to_pass.empty(); }

  static constexpr auto fields() {
    return std::tuple{schema::required("script", &Tests::script), schema::required("parser", &Tests::parser),
                      schema::optional("fail_to_pass", &Tests::fail_to_pass),
                      schema::optional("pass_to_pass", &Tests::pass_to_pass)};
  }
};

/// A row of a data set, or a task file. All but `issue` is kept from the model in an evaluation.
struct Instance {
  Issue issue;
  Tests tests;
  std::string hints;
  std::string gold_patch;     ///< It may be empty.
  std::string needs_network;  ///< Why its tests are known to need the network. Empty for most.
};

/// Reads a row of a data set. Test lists may be arrays, or strings that hold arrays. The image, the script and the
/// parser are derived where they are absent. An input error names the field.
Result<Instance> read_instance(const Json& row);

/// The same for a task file, which needs no test lists if it has a script.
Result<Instance> read_task_file(const Json& file);

}  // namespace smith::swebench
