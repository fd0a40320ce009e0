#include "frontends/acp/session_settings.h"

#include <algorithm>

namespace smith::acp {
namespace {

Json mode_list(const char* key) {
  return {
      {{key, kWorkMode}, {"name", "Work"}, {"description", "Changes files in a private copy, and offers the patch"}},
      {{key, kPlanMode}, {"name", "Plan"}, {"description", "Keeps no change until you accept a plan"}}};
}

}  // namespace

SessionSettings::SessionSettings(const std::string& model, std::vector<llm::ModelChoice> choices)
    : choices_(std::move(choices)) {
  std::erase_if(choices_, [](const llm::ModelChoice& choice) { return choice.model.ends_with('/'); });
  set_model(model.empty() ? "local" : model);
}

void SessionSettings::set_model(const std::string& model) {
  model_ = model;
  if (std::ranges::count(choices_, model, &llm::ModelChoice::model) == 0) choices_.insert(choices_.begin(), {model});
}

Json SessionSettings::config_options() const {
  Json models = Json::array();
  for (const auto& [model, note] : choices_) {
    models.push_back({{"value", model}, {"name", model}});
    if (!note.empty()) models.back()["description"] = note;
  }
  const auto select = [](const char* id, const char* name, std::string_view current, const Json& values) {
    return Json{{"id", id},         {"name", name}, {"category", id}, {"type", "select"}, {"currentValue", current},
                {"options", values}};
  };
  return Json::array({select("mode", "Mode", mode(), mode_list("value")), select("model", "Model", model_, models)});
}

Json SessionSettings::modes() const { return {{"currentModeId", mode()}, {"availableModes", mode_list("id")}}; }

}  // namespace smith::acp
