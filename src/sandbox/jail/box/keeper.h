#pragma once

#include "sandbox/jail/box/plan.h"

namespace smith::jail {

/// Builds a jail in the strongest tier that the host allows, stays outside while the jail lives, and then removes what
/// it made. It can keep one jail after another: each has namespaces of its own, and only a control group that is empty
/// again passes to the next. There is one to a process.
class Keeper {
 public:
  Keeper() = default;
  /// `own` is a descriptor that no process of a jail may hold.
  Keeper(Entry entry, int own) : entry_(std::move(entry)), own_(own) {}

  /// Carries out `Order::Kind::run`. `fds` came with the order.
  Result<> keep(int control, Order order, std::vector<Fd> fds);
  /// Takes one such order from `control`, and reports any failure there. Gives whether it is fit for another.
  bool serve(int control);

 private:
  Result<const Cgroup*> cgroup_for(const Policy& policy);

  Entry entry_;
  int own_ = -1;
  std::unique_ptr<Cgroup> cgroup_;
};

}  // namespace smith::jail
