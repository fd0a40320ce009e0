#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

/// The numbers of the loop's strategy. No ceiling depends on them.
namespace smith::agent::tuning {

// Temperatures: a first try is greedy, and what follows a failure must be able to differ from it.
inline constexpr double kFirstTemperature = 0;
inline constexpr double kLaterTemperature = 0.8;
inline constexpr double kRepeatTemperature = 1;  ///< When even the later one gives the same step twice.

// Fresh attempts.
inline constexpr int kFruitlessRepairs = 2;       ///< After this many in a run, none is tried. See `Strategy::judge`.
inline constexpr int kStepsWithoutCandidate = 3;  ///< In a row, before the attempt is given up.

/// How readily a wrong answer is mended, where a fresh attempt is the other choice.
struct Repairs {
  bool need_a_passed_check;
  int weight_of_fruitless;  ///< What one that makes no progress counts towards `kFruitlessRepairs`.
};
inline constexpr Repairs kUsualRepairs{.need_a_passed_check = false, .weight_of_fruitless = 1};
// Another prefill leads the model to another answer, which is worth more than mending one that is far off.
inline constexpr Repairs kRepairsAfterPrefill{.need_a_passed_check = true, .weight_of_fruitless = kFruitlessRepairs};

// Repeats in a row that stop a run as stuck. A fresh attempt is cheap, and may repeat by chance.
inline constexpr int kStuckRepeats = 3;
inline constexpr int kStuckRepeatsWithFreshAttempts = 5;

// The output cap of one request, where the budget has that much left.
inline constexpr int64_t kUsualCap = 8'192;
inline constexpr int64_t kLargestCap = 32'000;  ///< For a model that reasons, or whose reply was cut.
inline constexpr int64_t kSmallestCap = 200;
inline constexpr int64_t kHeldBackPart = 6;  ///< The first reply leaves one part in so many of the budget.
inline constexpr int64_t kCapPerLongestReply = 3;

// A model that writes this much after its first block is from then on stopped at the closing fence, by the server. That
// keeps its exact usage, which closing the stream would lose.
inline constexpr size_t kRambleBytes = 120;
inline constexpr std::array<std::string_view, 1> kClosingFence{"\n```\n"};
// A reply that we began is also stopped where it goes on to try its function out.
inline constexpr std::array<std::string_view, 6> kEndsOfFunction{"\n```",    "\nprint(",    "\nassert ",
                                                                 "\n# Test", "\n# Example", "\nif __name__"};

// A stream is closed once it has repeated itself this often, over at least so many bytes or a quarter of its cap.
inline constexpr size_t kRunawayRepeats = 5;
inline constexpr size_t kRunawayBytes = 480;
inline constexpr size_t kRunawayLongestPeriod = 400;

// History.
inline constexpr size_t kRecentSteps = 2;  ///< Their observations are the last to shrink.
inline constexpr size_t kOldObservationBytes = 240;
inline constexpr double kShrinkTo = 0.6;      ///< Each shrinking costs the server's cache, so it leaves room to grow.
inline constexpr double kTightShare = 0.2;    ///< With less of a budget left, the model is told what is.
inline constexpr int64_t kTightRequests = 4;  ///< Likewise with input left for fewer requests, and history shrinks.

}  // namespace smith::agent::tuning
