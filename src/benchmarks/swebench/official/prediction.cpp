#include "benchmarks/swebench/official/prediction.h"

#include <algorithm>

#include "base/text.h"
#include "schema/codec.h"
#include "schema/rows.h"

namespace smith::swebench {
namespace {

/// `key` is the row's key, in a file that has keys.
Result<Prediction> read_prediction(Json row, const std::string& key) {
  if (!row.is_object()) return fail(Cause::input, "expected an object with instance_id and model_patch");
  for (const auto& [ours, official] : {std::pair{"task_id", "instance_id"}, std::pair{"solution", "model_patch"}}) {
    if (!row.contains(official) && row.contains(ours)) row[official] = Json(row[ours]);
  }
  if (!key.empty() && !row.contains("instance_id")) row["instance_id"] = key;
  Prediction prediction = SMITH_TRY(schema::read<Prediction>(row));
  if (!row.contains("model_patch")) return fail(Cause::input, "model_patch: missing; expected a string, or null");
  return prediction;
}

bool is_keyed_by_id(const Json& row) {
  return row.is_object() && !row.empty() && std::ranges::all_of(row, [](const Json& each) { return each.is_object(); });
}

}  // namespace

std::string Prediction::model_folder() const {
  std::string name = replace_all(model, "/", "__");
  std::erase_if(name, [](char c) { return static_cast<unsigned char>(c) < ' '; });
  if (name.find_first_not_of('.') == std::string::npos) return Prediction().model;
  return std::string(first_bytes(name, 200));
}

Result<std::vector<Prediction>> read_predictions(const fs::path& path, const std::set<std::string>& known) {
  std::vector<Prediction> predictions;
  std::set<std::string> seen;
  const auto take = [&](const Json& row, const std::string& key) -> Result<> {
    Prediction prediction = SMITH_TRY(read_prediction(row, key));
    const std::string_view shown = first_bytes(prediction.id, 200);
    if (!known.contains(prediction.id)) return fail(Cause::input, "instance_id: {} is not in the data", shown);
    if (!seen.insert(prediction.id).second) return fail(Cause::input, "instance_id: {} comes twice", shown);
    predictions.push_back(std::move(prediction));
    return {};
  };
  SMITH_TRY(for_each_row(path, [&](const Json& row) -> Result<> {
    if (!is_keyed_by_id(row)) return take(row, "");
    for (const auto& item : row.items())
      SMITH_TRY(take(item.value(), item.key()).context(first_bytes(item.key(), 200)));
    return {};
  }));
  return predictions;
}

}  // namespace smith::swebench
