#include "journal/reader.h"

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <optional>

#include "base/text.h"
#include "base/text_file.h"
#include "schema/codec.h"
#include "schema/format_version.h"

namespace smith::journal {
namespace {

/// Nothing for a type that this version does not know.
template <size_t kIndex = 0>
Result<std::optional<Event>> event_named(const std::string& type, const Json& line) {
  if constexpr (kIndex == std::variant_size_v<Event>) {
    return std::nullopt;
  } else {
    using Each = std::variant_alternative_t<kIndex, Event>;
    if (type != Each::kName) return event_named<kIndex + 1>(type, line);
    Each each = SMITH_TRY(schema::read<Each>(line).context(type));
    return std::optional<Event>(std::move(each));
  }
}

Result<> check_first_line(const Json& line) {
  SMITH_TRY(schema::check_not_newer(line, kFormatVersion));
  if (string_member(line, "type") != event::RunStarted::kName || member(line, "format_version") != kFormatVersion)
    return fail(Cause::input, "expected run_started with a format_version; this is not a run's journal");
  return {};
}

std::optional<double> seconds_of_timestamp(const std::string& time) {
  std::tm parts{};
  const char* rest = ::strptime(time.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest == nullptr) return std::nullopt;
  return static_cast<double>(::timegm(&parts)) + (*rest == '.' ? std::strtod(rest, nullptr) : 0);
}

/// Follows the budget's clock. The first journals did not state it, and there the timestamps stand in.
class ClockReader {
 public:
  double at(const Json& line, const Entry& entry) {
    const std::optional<double> now = seconds_of_timestamp(entry.time);
    if (const auto* finished = std::get_if<event::RunFinished>(&entry.event)) {
      clock_ = std::max(clock_, finished->seconds);
      posed_.reset();
    } else if (const Json& stated = member(line, "clock"); stated.is_number()) {
      clock_ = std::max(clock_, stated.get<double>());
      posed_.reset();
    } else if (std::holds_alternative<event::ProblemPosed>(entry.event)) {
      posed_ = now;
    } else if (std::holds_alternative<event::RunResumed>(entry.event)) {
      posed_.reset();
    } else if (posed_ && now) {
      clock_ = std::max(clock_, *now - *posed_);
    }
    return clock_;
  }

 private:
  double clock_ = 0;
  std::optional<double> posed_;
};

Result<> add_event(const Json& line, ClockReader& clock, std::vector<Entry>& entries) {
  std::optional<Event> event = SMITH_TRY(event_named(string_member(line, "type"), line));
  if (!event) return {};
  Entry& entry = entries.emplace_back(Entry{std::move(*event), string_member(line, "time")});
  entry.clock = clock.at(line, entry);
  return {};
}

Result<> add_line(std::string_view text, const LineReader& on_line, ClockReader& clock, std::vector<Entry>& entries) {
  const Json line = SMITH_TRY(parse_json(text));
  if (entries.empty()) SMITH_TRY(check_first_line(line));
  const std::string type = string_member(line, "type");
  if (type.empty()) return fail(Cause::input, "expected an object with a type");
  if (!entries.empty() && type == event::RunStarted::kName) return fail(Cause::input, "a second run starts here");
  if (on_line) on_line(line);
  return add_event(line, clock, entries);
}

}  // namespace

Result<std::vector<Entry>> read(const fs::path& path, uint64_t max_bytes, const LineReader& on_line) {
  std::error_code unknown;
  if (const uint64_t size = fs::file_size(path, unknown); !unknown && size > max_bytes)
    return fail(Cause::input, "{}: a journal may be {} at most", path.string(), format_bytes(max_bytes));
  const std::string text = SMITH_TRY(read_text_file(path, max_bytes));
  std::string_view rest = text;

  std::vector<Entry> entries;
  ClockReader clock;
  for (size_t number = 1, end = 0; (end = rest.find('\n')) != std::string_view::npos; ++number) {
    const std::string_view line = trim(rest.substr(0, end));
    rest.remove_prefix(end + 1);
    if (line.empty()) continue;
    if (const Result<> added = add_line(line, on_line, clock, entries); !added)
      return fail(Cause::input, "{}: line {}: {}", path.string(), number, added.error().message);
  }
  return entries;
}

std::vector<Entry> salvage(const fs::path& path) {
  const std::string text = read_text_file(path, kMaxBytes).value_or("");
  std::vector<Entry> entries;
  ClockReader clock;
  for (const std::string_view line : split_lines(text))
    if (const Result<Json> json = parse_json(line)) ignore(add_event(*json, clock, entries));
  return entries;
}

}  // namespace smith::journal
