#include "report/totals.h"

namespace smith::report {

void Totals::add(const Event& event) {
  if (const auto* sent = std::get_if<event::RequestSent>(&event)) {
    if (in_flight_) charge(*in_flight_);
    in_flight_ = sent->reserved;
    ++requests_;
  } else if (const auto* reply = std::get_if<event::ReplyReceived>(&event)) {
    charge(reply->usage);
    request_seconds_ += reply->seconds;
  } else if (const auto* failure = std::get_if<event::RequestFailed>(&event)) {
    charge(failure->usage);
    request_seconds_ += failure->seconds;
  }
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

}  // namespace smith::report
