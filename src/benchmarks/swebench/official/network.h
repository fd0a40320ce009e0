#pragma once

#include <string>

#include "benchmarks/swebench/official/instance.h"

namespace smith::swebench {

/// Why these tests are known to need the network, as in "its tests call httpbin.org". Empty if they are not.
std::string network_need(std::string_view repo, const Tests& tests);

/// Whether a log shows an attempt to reach a network that is not there.
bool shows_no_network(std::string_view log);

}  // namespace smith::swebench
