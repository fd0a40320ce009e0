#pragma once

#include <cstdint>
#include <optional>

#include "protocol/event.h"

namespace smith::report {

/// What some requests have consumed. One that has no answer yet is charged its reservation.
class Totals {
 public:
  void add(const Event& event);

  /// It has a cost only if every request that consumed something has one.
  [[nodiscard]] Usage usage() const;
  [[nodiscard]] int64_t requests() const { return requests_; }
  [[nodiscard]] double request_seconds() const { return request_seconds_; }

 private:
  void charge(const Usage& usage);

  Usage settled_;
  std::optional<Usage> in_flight_;
  bool cost_unknown_ = false;
  int64_t requests_ = 0;
  double request_seconds_ = 0;
};

}  // namespace smith::report
