#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

/// The constants that tune the loop. No budget ceiling depends on them.
namespace smith::agent::tuning {

// The first try is greedy. After a failure the temperature is higher, so that the reply can differ.
inline constexpr double kFirstTemperature = 0;
inline constexpr double kLaterTemperature = 0.8;
inline constexpr double kRepeatTemperature = 1;  ///< Used when the model repeats a step even at the higher temperature.
/// What each of a run's attempts adds to the seed of the one before. Its own requests add far less.
inline constexpr int64_t kSeedsPerAttempt = 1'000'003;

// When to start afresh.
/// After this many repairs without progress in a run, no more are tried. See `Strategy::judge`.
inline constexpr int kFruitlessRepairs = 2;
/// The model starts afresh after this many steps in a row without a candidate answer.
inline constexpr int kStepsWithoutCandidate = 3;

// Several samples in a step.
inline constexpr int64_t kMostSamples = 16;
/// A small model's long answers are seldom right. So a step's further samples get this cap, or a multiple of the
/// shortest whole reply if that is more.
inline constexpr int64_t kSampleCap = 80;
inline constexpr int64_t kSampleCapPerShortestReply = 3;
/// A sample whose tests take longer gives way to another. The task's tests may be slow, so each time this doubles.
inline constexpr double kSampleSeconds = 3;

// A run stops as stuck after this many repeats in a row. A fresh start is cheap and may repeat by chance, so more of
// those are allowed.
inline constexpr int kStuckRepeats = 3;
inline constexpr int kStuckRepeatsWithFreshStarts = 5;

// The output cap of one request, where the budget has that much left.
inline constexpr int64_t kUsualCap = 8'192;
inline constexpr int64_t kLargestCap = 32'000;  ///< For a model that reasons, or whose reply was cut.
inline constexpr int64_t kSmallestCap = 200;
inline constexpr int64_t kSmallestCapWithReasoning = 4'096;
/// A cap holds back at least this fraction of what is left: 6 means a sixth.
inline constexpr int64_t kHeldBackPart = 6;
inline constexpr int64_t kCapPerLongestReply = 3;

// If a model writes this many bytes after its first block, the server is asked to stop later replies at the closing
// fence. That keeps the exact token counts, which would be lost if we closed the stream.
inline constexpr size_t kRambleBytes = 120;
inline constexpr std::array<std::string_view, 1> kClosingFence{"\n```\n"};
// A prefilled reply is also stopped where the function ends and the model starts to try it out.
inline constexpr std::array<std::string_view, 6> kEndsOfFunction{"\n```",    "\nprint(",    "\nassert ",
                                                                 "\n# Test", "\n# Example", "\nif __name__"};

// A stream is closed once it has repeated itself this many times, if the repeats cover `kRunawayBytes` or a quarter of
// its cap.
inline constexpr size_t kRunawayRepeats = 5;
inline constexpr size_t kRunawayBytes = 480;
inline constexpr size_t kRunawayLongestPeriod = 400;

// How the history shrinks.
inline constexpr size_t kRecentSteps = 2;  ///< The observations of this many latest steps are the last to shrink.
inline constexpr double kRecentShare =
    0.1;  ///< More of the latest steps stay whole if they fit this share of the window.
inline constexpr size_t kLongestKeptOutput = 120;  ///< Blanking leaves an output of at most so many bytes.
inline constexpr size_t kOldObservationBytes = 240;
/// Shrinking invalidates the server's prompt cache, so shrink to this share of the window and leave room to grow.
inline constexpr double kShrinkTo = 0.6;
/// If the old steps take this share of the window even without their outputs, the model summarises them.
inline constexpr double kSummariseAbove = 0.45;
inline constexpr double kSummaryShare = 0.05;  ///< Of the window, within the next two numbers of tokens.
inline constexpr int64_t kShortestSummary = 160;
inline constexpr int64_t kLongestSummary = 3'000;
inline constexpr int64_t kShortestSummaryOfAll = 800;  ///< When the user asks for one, no step stays.
inline constexpr size_t kSummaryBytesPerToken = 8;     ///< Generous, because models overshoot a limit on words.
/// A reply that was cut, or that has code, is a summary only with this much prose.
inline constexpr size_t kShortestSummaryBytes = 200;
inline constexpr int64_t kReasoningInSummary = 2'000;  ///< Room for a model that reasons before it summarises.
inline constexpr int kSummaryTries = 3;                ///< In one step. After that, old steps are dropped.
/// When less than this share of a budget remains, the model is told how much is left.
inline constexpr double kTightShare = 0.2;
/// When the input budget covers fewer requests than this, the model is told too, and the history shrinks.
inline constexpr int64_t kTightRequests = 4;

}  // namespace smith::agent::tuning
