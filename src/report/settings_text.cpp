#include "report/settings_text.h"

namespace smith::report {

std::string describe_settings(const event::SettingsChanged& changed) {
  if (changed.plan_mode) return *changed.plan_mode ? "Plan mode is on" : "Plan mode is off";
  if (changed.check) return "The user set the check: " + *changed.check;
  if (changed.model) return "The user chose the model " + *changed.model;
  return "The user raised the budget";
}

}  // namespace smith::report
