#include "agent/state/sampling.h"

#include <algorithm>

namespace smith::agent {

void mark_dropped(Json& sampling, const std::string& parameter) {
  if (!sampling.is_object()) sampling = Json::object();
  sampling.erase(parameter);
  if (member(sampling, "extra_body").is_object()) sampling["extra_body"].erase(parameter);
  Json& dropped = sampling["dropped"];
  if (!dropped.is_array()) dropped = Json::array();
  if (std::find(dropped.begin(), dropped.end(), parameter) == dropped.end()) dropped.push_back(parameter);
}

}  // namespace smith::agent
