#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/model.h"
#include "protocol/outcome.h"
#include "schema/codec.h"

/// The events of a run with several attempts, each of which has a journal of its own. See event.h.
namespace smith::event {

/// The attempts begin, or go on. An earlier `AttemptChosen` no longer counts, nor do the steps that followed it.
struct AttemptsStarted {
  static constexpr std::string_view kName = "attempts_started";
  int64_t at_once = 1;  ///< How many run side by side.

  static constexpr auto fields() {
    return std::tuple{schema::required("at_once", &AttemptsStarted::at_once).between(1, 1e6)};
  }
};

/// What came of one attempt, or of asking the model to break a tie.
struct AttemptRecord {
  int64_t number = 0;              ///< From 1. It is 0 for a tie-break.
  std::string folder;              ///< Relative to the run's.
  std::optional<Outcome> outcome;  ///< Nothing if it has not ended.
  std::string note;                ///< How it did in the comparison.
  int64_t steps = 0;
  int64_t requests = 0;
  Usage usage;
  double seconds = 0;
  Json step_reports;  ///< Its steps, as a report lists them. Null for the chosen attempt.

  static constexpr auto fields() {
    using schema::optional;
    using schema::required;
    using T = AttemptRecord;
    return std::tuple{required("number", &T::number).between(0, 1e6),
                      required("folder", &T::folder),
                      optional("outcome", &T::outcome),
                      optional("note", &T::note),
                      required("steps", &T::steps).between(0, 1e9),
                      required("requests", &T::requests).between(0, 1e12),
                      required("usage", &T::usage),
                      required("seconds", &T::seconds),
                      optional("step_reports", &T::step_reports)};
  }
};

/// One attempt becomes the run: a copy of its events follows. What the others have spent counts against the budget.
struct AttemptChosen {
  static constexpr std::string_view kName = "attempt_chosen";
  int64_t chosen = 0;  ///< The attempt's number, or 0 if none has begun.
  std::string reason;
  std::vector<AttemptRecord> attempts;
  std::vector<AttemptRecord> tie_breaks;

  static constexpr auto fields() {
    using T = AttemptChosen;
    return std::tuple{schema::required("chosen", &T::chosen), schema::required("reason", &T::reason),
                      schema::required("attempts", &T::attempts), schema::optional("tie_breaks", &T::tie_breaks)};
  }
};

}  // namespace smith::event
