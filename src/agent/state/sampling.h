#pragma once

#include <string>

#include "schema/json.h"

namespace smith::agent {

/// Takes a parameter out of the sampling settings, and lists it under "dropped".
void mark_dropped(Json& sampling, const std::string& parameter);

}  // namespace smith::agent
