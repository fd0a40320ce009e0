#pragma once

#include <string>

#include "protocol/event.h"

namespace smith::report {

/// A sentence on what the user changed.
std::string describe_settings(const event::SettingsChanged& changed);

}  // namespace smith::report
