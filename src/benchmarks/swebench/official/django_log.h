#pragma once

#include "benchmarks/swebench/official/log_parsers.h"

namespace smith::swebench {

/// The `parse_log` of Django's runner, where what a test prints comes between its name and its result.
Statuses parse_django_log(std::string_view log);

}  // namespace smith::swebench
