#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/outcome.h"
#include "schema/codec.h"

namespace smith::eval {

/// The format version of an evaluation's manifest, results and summary.
inline constexpr int kFormatVersion = 1;

/// The most samples of one task that an evaluation makes.
inline constexpr int64_t kMaxSamples = 1'000;

enum class Status {
  passed,
  failed,
  error,       ///< The model, the sandbox or the grader broke down, so nothing is known. The next run tries again.
  unfinished,  ///< Not begun, or cut short. The next run goes on with it.
  skipped,     ///< No answer to the task could be judged, so it is not paid for. The next run looks again.
};
constexpr auto names_of(Status /*status*/) {
  return schema::names("passed", "failed", "error", "unfinished", "skipped");
}

/// What a task has consumed, over all its tries.
struct Spending {
  int64_t input_tokens = 0;
  int64_t output_tokens = 0;
  int64_t cached_tokens = 0;
  std::optional<double> cost_usd;  ///< Empty where nothing was asked, or a price is unknown.
  int64_t requests = 0;
  int64_t retries = 0;                  ///< Requests that gave no reply.
  std::vector<double> latency_seconds;  ///< The latency of each request that got a reply.
  double seconds = 0;                   ///< The time that counted against the budget.

  static constexpr auto fields() {
    using schema::optional;
    using T = Spending;
    return std::tuple{optional("input_tokens", &T::input_tokens),
                      optional("output_tokens", &T::output_tokens),
                      optional("cached_tokens", &T::cached_tokens),
                      optional("cost_usd", &T::cost_usd),
                      optional("requests", &T::requests),
                      optional("retries", &T::retries),
                      optional("latency_seconds", &T::latency_seconds),
                      optional("seconds", &T::seconds)};
  }
};

/// How one of a task's attempts did.
struct GradedAttempt {
  std::optional<StopReason> stop_reason;  ///< Nothing if the budget had no room for it.
  bool passed = false;                    ///< By the hidden tests.

  [[nodiscard]] bool is_claimed() const { return stop_reason == StopReason::solved; }

  static constexpr auto fields() {
    return std::tuple{schema::optional("stop_reason", &GradedAttempt::stop_reason),
                      schema::required("passed", &GradedAttempt::passed)};
  }
};

/// The result.json of one sample of a task.
struct TaskResult {
  int format_version = kFormatVersion;
  std::string id;
  int64_t sample = 1;
  Status status = Status::unfinished;
  std::string reason;                     ///< Why it has not passed.
  std::optional<StopReason> stop_reason;  ///< Why its run stopped. `solved` is the agent's own claim.
  bool verified = false;                  ///< The answer passed the tests that the model could see.
  std::string solution;                   ///< What was graded: source text or a patch.
  bool refused = false;                   ///< Only in results of 0.1.0, whose grader had an allow-list.
  std::vector<std::string> tampering;     ///< How the patch touches the test machinery.
  bool needs_network = false;             ///< Its tests need the network, so they cannot pass in a jail.
  int64_t steps = 0;
  int64_t tries = 0;
  std::string run;  ///< The latest try's run folder, relative to the evaluation's. Empty before the first.
  Spending spent;
  std::vector<std::string> dropped;  ///< The parameters that its requests went without, as a server refused them.
  // These count against no budget, and cover only the process that finished the task.
  double queue_seconds = 0;
  double setup_seconds = 0;  ///< Pulling an image, and making the workspace.
  double grade_seconds = 0;
  std::string host;
  Json details;  ///< Anything more that the benchmark's grader wants to keep.
  // These are set with --attempts.
  std::vector<GradedAttempt> attempts;
  std::optional<int64_t> chosen_attempt;    ///< From 1.
  std::optional<bool> first_solved_passed;  ///< Of the first attempt that was called solved, if one was.

  [[nodiscard]] bool graded() const { return status == Status::passed || status == Status::failed; }
  [[nodiscard]] bool is_in_rates() const { return graded() || status == Status::error; }
  /// Its name in a summary: the id, or ID#SAMPLE where some task has several `samples`.
  [[nodiscard]] std::string label(int64_t samples) const { return samples > 1 ? fmt::format("{}#{}", id, sample) : id; }

  static constexpr auto fields() {
    using schema::optional;
    using schema::required;
    using T = TaskResult;
    return std::tuple{required("format_version", &T::format_version),
                      required("task_id", &T::id),
                      optional("sample", &T::sample),
                      required("status", &T::status),
                      optional("reason", &T::reason),
                      optional("stop_reason", &T::stop_reason),
                      optional("verified", &T::verified),
                      optional("solution", &T::solution),
                      optional("refused", &T::refused),
                      optional("tampering", &T::tampering),
                      optional("needs_network", &T::needs_network),
                      optional("steps", &T::steps),
                      optional("tries", &T::tries),
                      optional("run", &T::run),
                      optional("spent", &T::spent),
                      optional("dropped", &T::dropped),
                      optional("queue_seconds", &T::queue_seconds),
                      optional("setup_seconds", &T::setup_seconds),
                      optional("grade_seconds", &T::grade_seconds),
                      optional("host", &T::host),
                      optional("details", &T::details),
                      optional("attempts", &T::attempts),
                      optional("chosen_attempt", &T::chosen_attempt),
                      optional("first_solved_passed", &T::first_solved_passed)};
  }
};

}  // namespace smith::eval
