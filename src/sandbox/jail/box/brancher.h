#pragma once

#include "sandbox/jail/wire.h"

namespace smith::jail {

/// Carries out `Order::Kind::branch`, until `control` closes. Every later jail's socket comes this way, so nothing in
/// the container can pose as one of ours.
Result<> serve_branches(int control, const Order& order);

}  // namespace smith::jail
