#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/progress.h"
#include "llm/routing/model_settings.h"
#include "protocol/model.h"

namespace smith::llm {

/// The model settings, and everything else that is needed to open those models.
struct ModelOptions : ModelSettings {
  bool refresh_prices = false;
  std::string env_file;
  std::string system_prompt;        ///< The text of the user's own, if there is one.
  Json providers = Json::object();  ///< Changes and additions to the presets.
  /// The env file's variables. They count where the environment has none of that name, and no child inherits them.
  std::map<std::string, std::string> variables;
  bool base_url_is_from_env_file = false;
  /// Set where there is a ceiling on cost: a model with no known price is then refused.
  bool needs_price = false;
  /// How many tasks will run at once. The local server gets a slot for each.
  int parallel_tasks = 1;
};

/// A process's access to its models. Tasks share its keys, its rate limiter, its connections and what it has learned
/// about each server. It is thread-safe.
class ModelSource {
 public:
  /// Resolves the models without calling any. A local model is downloaded if necessary, started and loaded, so call
  /// this before a task's clock starts. Wrong options and a missing key are input errors.
  static Result<ModelSource> open(const ModelOptions& options, const Progress& progress, const Deadline& deadline);

  ModelSource(ModelSource&& other) noexcept;
  ModelSource& operator=(ModelSource&& other) noexcept;
  /// Stops the local server.
  ~ModelSource();

  /// A model for one task. It must not outlive the source. `seed_offset` is added to the user's seed.
  [[nodiscard]] std::unique_ptr<Model> new_model(int64_t seed_offset = 0) const;

  /// For the report: an object of the sampling settings that the user chose. It holds no key.
  [[nodiscard]] Json sampling() const;

 private:
  struct State;
  explicit ModelSource(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace smith::llm
