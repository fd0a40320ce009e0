#pragma once

#include <string>
#include <vector>

#include "llm/routing/model_choices.h"
#include "schema/codec.h"

namespace smith::acp {

inline constexpr std::string_view kWorkMode = "work";
inline constexpr std::string_view kPlanMode = "plan";

/// What a client lets its user choose for a session.
class SessionSettings {
 public:
  /// An empty `model` is the built-in one.
  SessionSettings(const std::string& model, std::vector<llm::ModelChoice> choices);

  /// The earlier one stays on offer.
  void set_model(const std::string& model);
  void set_planning(bool is_planning) { is_planning_ = is_planning; }

  [[nodiscard]] const std::string& model() const { return model_; }
  [[nodiscard]] std::string_view mode() const { return is_planning_ ? kPlanMode : kWorkMode; }
  [[nodiscard]] Json config_options() const;
  /// The mode once more, for a client that knows no configuration options.
  [[nodiscard]] Json modes() const;

 private:
  std::string model_;
  std::vector<llm::ModelChoice> choices_;
  bool is_planning_ = false;
};

}  // namespace smith::acp
