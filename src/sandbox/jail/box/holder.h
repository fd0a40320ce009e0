#pragma once

#include "sandbox/jail/wire.h"

namespace smith::jail {

/// Carries out `Order::Kind::hold`: makes the tree, reports it with the namespaces that show it, and removes the
/// folder when `control` closes.
Result<> hold_tree(int control, const Order& order);

}  // namespace smith::jail
