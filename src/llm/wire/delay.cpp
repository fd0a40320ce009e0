#include "llm/wire/delay.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ctime>

#include "base/text.h"
#include "llm/wire/wire.h"

namespace smith::llm {
namespace {

Seconds sane_delay(double seconds) { return Seconds(std::clamp(seconds, 0.0, 365 * 86400.0)); }

std::optional<double> take_decimal(std::string_view& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  if (error != std::errc() || !std::isfinite(number) || number < 0) return std::nullopt;
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  return number;
}

/// The duration that `text` starts with: "12", "1.5 seconds", "250ms", "9m38.016s".
std::optional<Seconds> parse_duration(std::string_view text) {
  std::optional<double> total;
  while (const auto number = take_decimal(text)) {
    text = trim(text);
    const bool milliseconds = text.starts_with("ms") || text.starts_with("milli");
    const double unit = milliseconds ? 1e-3 : text.starts_with('h') ? 3600 : text.starts_with('m') ? 60 : 1;
    total = total.value_or(0) + *number * unit;
    text.remove_prefix(std::min(text.size(), text.find_first_not_of("hms")));
  }
  return total ? std::optional(sane_delay(*total)) : std::nullopt;
}

std::optional<double> parse_http_date(const std::string& text) {
  std::tm parts{};
  if (strptime(text.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &parts) == nullptr) return std::nullopt;
  return static_cast<double>(timegm(&parts));
}

// Uses the server's clock if the response has a Date header, because ours may be wrong.
Seconds time_until(double moment, const http::Headers& headers) {
  const auto ours = static_cast<double>(std::time(nullptr));
  return sane_delay(moment - parse_http_date(http::find_header(headers, "date")).value_or(ours));
}

}  // namespace

std::optional<Seconds> stated_delay(const http::Headers& headers, const Json& error, std::string_view wording) {
  if (const auto delay = parse_duration(http::find_header(headers, "retry-after-ms") + "ms")) return delay;
  const std::string retry_after = http::find_header(headers, "retry-after");
  if (const auto delay = parse_duration(retry_after)) return delay;
  if (const auto moment = parse_http_date(retry_after)) return time_until(*moment, headers);
  for (const Json& detail : items_member(error, "details")) {
    if (const auto delay = parse_duration(string_member(detail, "retryDelay"))) return delay;
  }
  for (const std::string_view phrase : {"try again in ", "retry in ", "retry after "}) {
    const size_t at = wording.find(phrase);
    if (at != std::string_view::npos) return parse_duration(wording.substr(at + phrase.size()));
  }
  return std::nullopt;
}

std::optional<Seconds> time_to_reset(const http::Headers& headers, const Json& error) {
  std::optional<Seconds> longest;
  std::optional<Seconds> shortest;
  for (const std::string limit : {"requests", "tokens", "tokens-minute"}) {
    const auto reset = parse_duration(http::find_header(headers, "x-ratelimit-reset-" + limit));
    if (!reset) continue;
    if (http::find_header(headers, "x-ratelimit-remaining-" + limit) == "0") longest = std::max(longest, reset);
    shortest = std::min(shortest.value_or(*reset), *reset);
  }
  if (shortest) return longest ? longest : shortest;

  std::string stamp = http::find_header(headers, "x-ratelimit-reset");
  if (stamp.empty()) stamp = string_member(member(member(error, "metadata"), "headers"), "X-RateLimit-Reset");
  std::string_view digits = stamp;
  const auto number = take_decimal(digits);
  if (!number) return std::nullopt;
  // The number's size tells whether it is a duration, a Unix time in seconds, or a Unix time in milliseconds.
  return *number < 1e9 ? sane_delay(*number) : time_until(*number < 1e12 ? *number : *number / 1000, headers);
}

}  // namespace smith::llm
