#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "eval/attempt_scores.h"
#include "eval/task_result.h"

namespace smith::eval {

/// A share of tasks, from 0 to 1, with its 95% Wilson interval.
struct Rate {
  double value = 0;
  double low = 0;
  double high = 1;

  /// Samples of one task are alike, so the interval is that for the number of `tasks`, if there are fewer of those.
  static Rate of(int64_t count, int64_t total, int64_t tasks = INT64_MAX);

  static constexpr auto fields() {
    return std::tuple{schema::required("value", &Rate::value), schema::required("low", &Rate::low),
                      schema::required("high", &Rate::high)};
  }
};

/// Summary statistics of some measurements. All are 0 if there are no measurements.
struct Statistics {
  double mean = 0;
  double median = 0;
  double p95 = 0;
  double max = 0;

  static Statistics of(std::vector<double> values);

  static constexpr auto fields() {
    return std::tuple{schema::required("mean", &Statistics::mean), schema::required("median", &Statistics::median),
                      schema::required("p95", &Statistics::p95), schema::required("max", &Statistics::max)};
  }
};

/// The summary.json of a grading or an evaluation. Ids are in the data's order. Each task is in one of `passed_ids`,
/// `failed_ids`, `error_ids`, `skipped_ids` and `missing_ids`. With several samples, the counts are of samples, and the
/// lists name each by its `TaskResult::label`.
struct Summary {
  int format_version = kFormatVersion;
  std::string benchmark;
  int64_t total = 0;
  int64_t passed = 0;
  std::vector<std::string> passed_ids;
  std::vector<std::string> failed_ids;
  std::vector<std::string> error_ids;    ///< Something broke down, so nothing is known of the answer.
  std::vector<std::string> refused_ids;  ///< Those of the failed that used what the sandbox's config does not allow.
  int64_t total_input_tokens = 0;
  int64_t total_output_tokens = 0;
  double total_time_seconds = 0;  ///< An evaluation's is the sum of its tasks' own times.
  int64_t total_retries = 0;
  std::optional<double> cost_usd;
  std::map<std::string, std::string> reasons;  ///< For each that failed, is an error or was skipped.

  Rate pass_rate;           ///< Missing and skipped tasks are left out, and an error counts as not passed.
  int64_t samples = 1;      ///< The most that any task has.
  int64_t rated_tasks = 0;  ///< How many different tasks are in the rates.
  std::map<std::string, double> pass_at_k;
  std::vector<std::string> skipped_ids;
  std::vector<std::string> tampering_ids;
  std::vector<std::string> network_ids;  ///< Their tests need the network.

  // The rest is an evaluation's alone.
  std::string model;
  Json settings;
  std::vector<std::string> missing_ids;      ///< Still to do.
  std::vector<int64_t> missing_shards;       ///< Those with a missing task or an error, if it was run in shards.
  int64_t visible_passed = 0;                ///< Answers that passed the tests which the model could see.
  std::vector<std::string> false_claim_ids;  ///< The agent said solved, and the grader said no.
  std::vector<std::string> unclaimed_ids;    ///< Passed, though the agent did not say solved.
  std::map<std::string, int64_t> stop_reasons;
  int64_t total_requests = 0;
  int64_t total_cached_tokens = 0;
  double total_queue_seconds = 0;
  double total_setup_seconds = 0;
  double total_grade_seconds = 0;
  Statistics latency_seconds;  ///< Over all requests. The next four are over the graded tasks.
  Statistics task_seconds;
  Statistics task_steps;
  Statistics task_input_tokens;
  Statistics task_output_tokens;
  std::optional<AttemptScores> attempts;

  /// How many results are in the rates.
  [[nodiscard]] int64_t rated() const { return total - std::ssize(missing_ids) - std::ssize(skipped_ids); }
  [[nodiscard]] Rate rate_of(int64_t count) const { return Rate::of(count, rated(), rated_tasks); }

  static constexpr auto fields() {
    using schema::optional;
    using schema::required;
    using T = Summary;
    return std::tuple{required("format_version", &T::format_version),
                      required("benchmark", &T::benchmark),
                      optional("model", &T::model),
                      required("total", &T::total),
                      required("passed", &T::passed),
                      optional("pass_rate", &T::pass_rate),
                      optional("samples", &T::samples),
                      optional("rated_tasks", &T::rated_tasks),
                      optional("pass_at_k", &T::pass_at_k),
                      optional("visible_passed", &T::visible_passed),
                      optional("stop_reasons", &T::stop_reasons),
                      required("total_input_tokens", &T::total_input_tokens),
                      required("total_output_tokens", &T::total_output_tokens),
                      optional("total_cached_tokens", &T::total_cached_tokens),
                      required("total_time_seconds", &T::total_time_seconds),
                      optional("total_queue_seconds", &T::total_queue_seconds),
                      optional("total_setup_seconds", &T::total_setup_seconds),
                      optional("total_grade_seconds", &T::total_grade_seconds),
                      optional("total_requests", &T::total_requests),
                      required("total_retries", &T::total_retries),
                      optional("cost_usd", &T::cost_usd),
                      optional("latency_seconds", &T::latency_seconds),
                      optional("task_seconds", &T::task_seconds),
                      optional("task_steps", &T::task_steps),
                      optional("task_input_tokens", &T::task_input_tokens),
                      optional("task_output_tokens", &T::task_output_tokens),
                      optional("attempts", &T::attempts),
                      optional("settings", &T::settings),
                      required("passed_ids", &T::passed_ids),
                      required("failed_ids", &T::failed_ids),
                      required("error_ids", &T::error_ids),
                      optional("skipped_ids", &T::skipped_ids),
                      optional("missing_ids", &T::missing_ids),
                      optional("missing_shards", &T::missing_shards),
                      required("refused_ids", &T::refused_ids),
                      optional("false_claim_ids", &T::false_claim_ids),
                      optional("unclaimed_ids", &T::unclaimed_ids),
                      optional("tampering_ids", &T::tampering_ids),
                      optional("network_ids", &T::network_ids),
                      required("reasons", &T::reasons)};
  }
};

/// Fills in `pass_rate`, `rated_tasks` and `pass_at_k`, once the counts and the lists are there.
void compute_rates(Summary& summary, std::span<const TaskResult> results);

/// The values of `pass_at_k` that are worth showing, such as 1, 2, 5 and 8 of 8. There are none for one sample.
std::vector<std::pair<int64_t, double>> shown_pass_at_k(const Summary& summary);

/// Fills in every member that follows from the results. They need only an id, a status, a reason and flags.
Summary summarize(const std::string& benchmark, std::span<const TaskResult> results);

}  // namespace smith::eval
