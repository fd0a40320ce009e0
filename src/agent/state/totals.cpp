#include "agent/state/totals.h"

namespace smith::agent {

void Totals::begin_request(const Usage& reserved) {
  if (in_flight_) charge(*in_flight_);
  in_flight_ = reserved;
  ++requests_;
}

void Totals::end_request(const Usage& usage, double seconds) {
  charge(usage);
  request_seconds_ += seconds;
}

void Totals::add(const Usage& usage, int64_t requests) {
  if (in_flight_) charge(*in_flight_);
  charge(usage);
  requests_ += requests;
}

double Totals::known_cost_usd() const {
  return settled_.cost_usd.value_or(0) + (in_flight_ ? in_flight_->cost_usd.value_or(0) : 0);
}

Usage Totals::usage() const {
  Totals all = *this;
  if (in_flight_) all.charge(*in_flight_);
  if (all.cost_unknown_) all.settled_.cost_usd.reset();
  return all.settled_;
}

void Totals::charge(const Usage& usage) {
  settled_.input_tokens += usage.input_tokens;
  settled_.output_tokens += usage.output_tokens;
  settled_.cached_tokens += usage.cached_tokens;
  settled_.estimated = settled_.estimated || usage.estimated;
  if (usage.cost_usd) settled_.cost_usd = settled_.cost_usd.value_or(0) + *usage.cost_usd;
  if (!usage.cost_usd && usage.input_tokens + usage.output_tokens > 0) cost_unknown_ = true;
  in_flight_.reset();
}

}  // namespace smith::agent
