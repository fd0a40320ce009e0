#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "schema/fields.h"

namespace smith::eval {

/// The summary.json of a grading. Ids are in the data's order.
struct Summary {
  int format_version = 1;
  std::string benchmark;
  int64_t total = 0;
  int64_t passed = 0;
  std::vector<std::string> passed_ids;
  std::vector<std::string> failed_ids;
  std::vector<std::string> error_ids;    ///< The sandbox failed, so nothing is known of the answer.
  std::vector<std::string> refused_ids;  ///< Those of the failed that used what the sandbox's config does not allow.
  int64_t total_input_tokens = 0;
  int64_t total_output_tokens = 0;
  double total_time_seconds = 0;
  int64_t total_retries = 0;
  std::optional<double> cost_usd;
  std::map<std::string, std::string> reasons;  ///< For each failure and error.

  static constexpr auto fields() {
    using schema::required;
    return std::tuple{required("format_version", &Summary::format_version),
                      required("benchmark", &Summary::benchmark),
                      required("total", &Summary::total),
                      required("passed", &Summary::passed),
                      required("passed_ids", &Summary::passed_ids),
                      required("failed_ids", &Summary::failed_ids),
                      required("error_ids", &Summary::error_ids),
                      required("refused_ids", &Summary::refused_ids),
                      required("total_input_tokens", &Summary::total_input_tokens),
                      required("total_output_tokens", &Summary::total_output_tokens),
                      required("total_time_seconds", &Summary::total_time_seconds),
                      required("total_retries", &Summary::total_retries),
                      schema::optional("cost_usd", &Summary::cost_usd),
                      required("reasons", &Summary::reasons)};
  }
};

}  // namespace smith::eval
