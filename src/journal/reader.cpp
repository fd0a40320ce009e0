#include "journal/reader.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "base/text_file.h"
#include "schema/codec.h"
#include "schema/format_version.h"

namespace smith::journal {
namespace {

/// Returns nothing for an event type that this version does not know.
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

Result<> add_event(const Json& line, std::vector<Entry>& entries) {
  std::optional<Event> event = SMITH_TRY(event_named(string_member(line, "type"), line));
  if (!event) return {};
  double clock = entries.empty() ? 0 : entries.back().clock;
  if (const Json& stated = member(line, "clock"); stated.is_number()) clock = std::max(clock, stated.get<double>());
  entries.push_back({std::move(*event), string_member(line, "time"), clock});
  return {};
}

Result<> add_line(std::string_view text, const LineReader& on_line, std::vector<Entry>& entries) {
  const Json line = SMITH_TRY(parse_json(text));
  if (entries.empty()) SMITH_TRY(check_first_line(line));
  const std::string type = string_member(line, "type");
  if (type.empty()) return fail(Cause::input, "expected an object with a type");
  if (!entries.empty() && type == event::RunStarted::kName) return fail(Cause::input, "a second run starts here");
  if (on_line) on_line(line);
  return add_event(line, entries);
}

}  // namespace

Result<std::vector<Entry>> read(const fs::path& path, uint64_t max_bytes, const LineReader& on_line) {
  std::error_code unknown;
  if (const uint64_t size = fs::file_size(path, unknown); !unknown && size > max_bytes)
    return fail(Cause::input, "{}: a journal may be {} at most", path.string(), format_bytes(max_bytes));
  const std::string text = SMITH_TRY(read_text_file(path, max_bytes));
  std::string_view rest = text;

  std::vector<Entry> entries;
  for (size_t number = 1; !rest.empty(); ++number) {
    const size_t end = rest.find('\n');
    const std::string_view line = trim(rest.substr(0, end));
    // A last line with no newline was cut off by a kill, unless it is whole and an editor dropped the newline.
    if (end == std::string_view::npos && !parse_json(line)) break;
    rest.remove_prefix(end == std::string_view::npos ? rest.size() : end + 1);
    if (line.empty()) continue;
    if (const Result<> added = add_line(line, on_line, entries); !added)
      return fail(Cause::input, "{}: line {}: {}", path.string(), number, added.error().message);
  }
  return entries;
}

std::vector<Entry> salvage(const fs::path& path) {
  const std::string text = read_text_file(path, kMaxBytes).value_or("");
  std::vector<Entry> entries;
  for (const std::string_view line : split_lines(text))
    if (const Result<Json> json = parse_json(line)) ignore(add_event(*json, entries));
  return entries;
}

}  // namespace smith::journal
