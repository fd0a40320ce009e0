#pragma once

#include "jail/box/plan.h"

namespace smith::jail {

/// Carries out `Order::Kind::run`. It builds the jail in the strongest tier that the host allows, stays outside while
/// the jail lives, and then removes what it made. `fds` came with the order.
Result<> keep_jail(int control, const Order& order, std::vector<Fd> fds, const Entry& entry = {});

/// The whole life of a fork that was handed `control`: it takes one such order, reports any failure, and exits.
[[noreturn]] void be_keeper(int control, const Entry& entry = {});

}  // namespace smith::jail
