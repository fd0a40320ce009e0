#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "schema/fields.h"
#include "schema/json.h"

namespace smith::swebench {

/// An agent's answer. `schema::write` gives a row of an official predictions file.
struct Prediction {
  std::string id;
  std::string model = "None";        ///< The official harness's name for one that is not given.
  std::optional<std::string> patch;  ///< Nothing, or empty, where the agent found no answer.

  /// The model's name as the name of a file or folder.
  [[nodiscard]] std::string model_folder() const;

  static constexpr auto fields() {
    return std::tuple{schema::required("instance_id", &Prediction::id),
                      schema::optional("model_name_or_path", &Prediction::model),
                      schema::optional("model_patch", &Prediction::patch)};
  }
};

/// Reads JSON Lines, a JSON array, or a JSON object keyed by id. A row may also be `{task_id, solution}`, as a run's
/// report is. An id that is not in `known`, or that comes twice, is an input error that names its row.
Result<std::vector<Prediction>> read_predictions(const fs::path& path, const std::set<std::string>& known);

}  // namespace smith::swebench
