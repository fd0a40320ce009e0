#include "http/event_stream.h"

#include <charconv>

namespace smith::http {

Result<std::vector<Event>> EventParser::feed(std::string_view bytes) {
  std::vector<Event> events;
  while (!bytes.empty()) {
    if (std::exchange(after_carriage_return_, false) && bytes.front() == '\n') {
      bytes.remove_prefix(1);
      continue;
    }
    const size_t end = bytes.find_first_of("\r\n");
    const std::string_view piece = bytes.substr(0, end);
    if (event_.data.size() + line_.size() + piece.size() > max_event_bytes_) {
      return fail(Cause::input, "an event of over {} bytes", max_event_bytes_);
    }
    line_ += piece;
    if (end == std::string_view::npos) break;
    take_line(line_, events);
    line_.clear();
    after_carriage_return_ = bytes[end] == '\r';
    bytes.remove_prefix(end + 1);
  }
  return events;
}

void EventParser::take_line(std::string_view line, std::vector<Event>& events) {
  if (std::exchange(at_start_, false) && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  if (line.empty()) {
    last_id_ = id_;
    Event event = std::exchange(event_, {});
    if (event.data.empty()) return;
    event.data.pop_back();
    events.push_back(std::move(event));
    return;
  }
  const size_t colon = line.find(':');
  const std::string_view name = line.substr(0, colon);
  std::string_view value = line.substr(colon == std::string_view::npos ? line.size() : colon + 1);
  if (value.starts_with(' ')) value.remove_prefix(1);

  if (name == "data") {
    event_.data.append(value).push_back('\n');
  } else if (name == "event") {
    event_.type = value;
  } else if (name == "id" && value.find('\0') == std::string_view::npos) {
    id_ = value;
  } else if (name == "retry") {
    uint32_t number = 0;
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
    if (error == std::errc() && end == value.data() + value.size()) retry_milliseconds_ = number;
  }
}

}  // namespace smith::http
