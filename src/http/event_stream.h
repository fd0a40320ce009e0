#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace smith::http {

struct Event {
  std::string type;  ///< Empty where the server named none, which means "message".
  std::string data;

  bool operator==(const Event&) const = default;
};

/// Parses text/event-stream as it arrives, however it is split. An unfinished last event is dropped.
class EventParser {
 public:
  explicit EventParser(size_t max_event_bytes = 16 << 20) : max_event_bytes_(max_event_bytes) {}

  /// The events that `bytes` completes. An event over the limit is an input error, after which the parser is unusable.
  Result<std::vector<Event>> feed(std::string_view bytes);

  /// What a client needs to reconnect: the last event's `id`, and the server's `retry`.
  [[nodiscard]] const std::string& last_id() const { return last_id_; }
  [[nodiscard]] std::optional<int64_t> retry_milliseconds() const { return retry_milliseconds_; }

 private:
  void take_line(std::string_view line, std::vector<Event>& events);

  size_t max_event_bytes_;
  std::string line_;
  Event event_;
  std::string id_;
  std::string last_id_;
  std::optional<int64_t> retry_milliseconds_;
  bool at_start_ = true;
  bool after_carriage_return_ = false;
};

}  // namespace smith::http
