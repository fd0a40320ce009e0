#pragma once

#include <cstdint>
#include <optional>

#include "protocol/model.h"

namespace smith::agent {

/// What some requests have consumed. A request that has no response yet is charged its reservation.
class Totals {
 public:
  /// If the request before it never got a response, that one stays charged its reservation.
  void begin_request(const Usage& reserved);
  void end_request(const Usage& usage, double seconds);
  /// Adds requests that another journal has.
  void add(const Usage& usage, int64_t requests);

  /// It has a cost only if every request that consumed something has one.
  [[nodiscard]] Usage usage() const;
  /// The cost of those requests whose price is known.
  [[nodiscard]] double known_cost_usd() const;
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

}  // namespace smith::agent
