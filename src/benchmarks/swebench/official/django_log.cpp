#include "benchmarks/swebench/official/django_log.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "benchmarks/swebench/official/words.h"

namespace smith::swebench {
namespace {

void read_django_pass(std::string_view& line, Statuses& statuses) {
  for (const std::string_view ending : {" ... ok", " ... OK", " ...  OK"}) {
    if (!line.ends_with(ending)) continue;
    // One test's name follows a migration's unfinished line.
    if (line.starts_with("Applying sites.0002_alter_domain_unique...test_no_migrations")) {
      line.remove_prefix(line.find("...") + 3);
    }
    statuses.set(line.substr(0, line.size() - ending.size()), "PASSED");
    return;
  }
}

/// "name (class) ... FAIL" names a test in full, and the heading of its traceback, "FAIL: name (class)", by one word.
void read_django_failure(std::string_view line, std::string_view ending, std::string_view heading,
                         std::string_view status, Statuses& statuses) {
  if (line.ends_with(ending)) statuses.set(before(line, ending), status);
  if (!line.starts_with(heading)) return;
  take_word(line);
  if (const std::string_view name = take_word(line); !name.empty()) statuses.set(name, status);
}

/// How a search for the end of an interruption went: where it ends, or else where another could begin.
struct Interruption {
  bool ends_ok = false;
  size_t end = 0;
};

/// Whether a line of "ok" follows the line ending at `at`.
Interruption ok_follows(std::string_view log, size_t at) {
  const std::string_view next = log.substr(at, 4);
  const bool is_ok = next == "\nok\n" || next == "\nok";
  return {is_ok, is_ok ? at + 3 : at};
}

/// Passes each test whose "name ... " is followed by `opening`, and after whatever `finish` takes, by a line of "ok".
template <class Finish>
void pass_interrupted(std::string_view log, std::string_view opening, Finish finish, Statuses& statuses) {
  size_t unread = 0;
  for (size_t at = log.find(opening); at != std::string_view::npos; at = log.find(opening, at)) {
    std::string_view head = log.substr(0, at);
    at += opening.size();
    const size_t gap = trailing_space(head);
    head.remove_suffix(gap);
    if (gap == 0 || !head.ends_with("...")) continue;
    head.remove_suffix(3);
    if (trailing_space(head) == 0) continue;
    head.remove_suffix(trailing_space(head));
    if (head.size() < unread) continue;

    const Interruption interruption = finish(at);
    at = interruption.end;
    if (!interruption.ends_ok) continue;
    statuses.set(head.substr(head.rfind('\n') + 1), "PASSED");
    unread = at + 1;
  }
}

void pass_all_interrupted(std::string_view log, Statuses& statuses) {
  const auto after_checks = [&](size_t at) -> Interruption {
    constexpr std::string_view kLastWords = " silenced).";
    while ((at = log.find(kLastWords, at)) != std::string_view::npos) {
      at += kLastWords.size();
      if (const Interruption found = ok_follows(log, at); found.ends_ok) return found;
    }
    return {false, log.size()};
  };
  const auto after_address = [&](size_t at) -> Interruption {
    const size_t end = std::min(log.find('\n', at), log.size());
    return end > at && log[end - 1] == '/' ? ok_follows(log, end) : Interruption{false, end};
  };
  const auto at_once = [&](size_t at) { return ok_follows(log, at); };
  pass_interrupted(log, "Testing against Django installed in ", after_checks, statuses);
  pass_interrupted(log, "Internal Server Error: /", after_address, statuses);
  pass_interrupted(log, "System check identified no issues (0 silenced)", at_once, statuses);
}

}  // namespace

Statuses parse_django_log(std::string_view log) {
  constexpr std::string_view kVersionTest = "--version is equivalent to version";
  Statuses statuses;
  std::optional<std::string_view> latest;
  // This is cached, so that many "ok" lines do not each look up a long name again.
  std::string* latest_status = nullptr;
  for_each_line(log, [&](std::string_view line) {
    line = stripped(line);
    if (contains(line, kVersionTest)) statuses.set(kVersionTest, "PASSED");
    if (contains(line, " ... ")) {
      latest = before(line, " ... ");
      latest_status = nullptr;
    }
    read_django_pass(line, statuses);
    if (contains(line, " ... skipped")) statuses.set(before(line, " ... skipped"), "SKIPPED");
    read_django_failure(line, " ... FAIL", "FAIL:", "FAILED", statuses);
    read_django_failure(line, " ... ERROR", "ERROR:", "ERROR", statuses);
    if (!latest || !line.starts_with("ok")) return;
    if (latest_status == nullptr) latest_status = &statuses.set(*latest, "PASSED");
    *latest_status = "PASSED";
  });
  pass_all_interrupted(log, statuses);
  return statuses;
}

}  // namespace smith::swebench
