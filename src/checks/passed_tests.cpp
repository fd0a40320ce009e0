#include "checks/passed_tests.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "checks/runner_failures.h"

namespace smith::checks {
namespace {

constexpr std::array kPassLines = std::to_array<ResultLine>({
    {Runner::go, "--- PASS: *", ": ", " ("},
    {Runner::cargo, "test * ... ok", " ", " ... "},
    {Runner::googletest, "\\[       OK ] *", "] ", " ("},
    {Runner::tap, "ok [0-9]*", "ok ", " # "},
    {Runner::node, "✔ * ([0-9]*ms)", " ", " ("},
    {Runner::ctest, "[0-9]*/* Test *#*: * Passed *", ": ", " ."},
    {Runner::pytest, "PASSED *.py::*", " ", "\n"},
    {Runner::pytest, "\\[gw*] PASSED *.py::*", "PASSED ", "\n"},
    {Runner::pytest, "*.py::* PASSED*", "", " PASSED"},
    {Runner::unittest, "* (*.*) ... ok", "", " ... "},
});

}  // namespace

std::string stable_name(std::string_view name, Runner runner) {
  const auto before = [&](std::string_view end) { return std::string(name.substr(0, name.find(end))); };
  if (runner == Runner::pytest) return std::string(name.substr(0, name.find_first_of("[ ", name.find("::"))));
  if (runner == Runner::unittest) return before(")");
  if (runner == Runner::go) return before("/");
  if (runner == Runner::cargo) return before(contains(name, " (line ") ? " (line " : " - should panic");
  return std::string(name);
}

void add_passed_tests(RunnerLines lines, TestLog& log) {
  std::string previous;
  for (const std::string_view raw : lines) {
    std::string line = for_globs(raw);
    // unittest puts a test's docstring, and its result, on a line below its name.
    if (line.ends_with(" ... ok") && line_fits(previous, "test* (*.*)")) line = previous + " ... ok";
    previous = line;
    const auto* row = std::ranges::find_if(kPassLines, [&](const auto& each) { return line_fits(line, each.glob); });
    if (row == kPassLines.end() || fits_any(line, std::array{"ok * # SKIP*", "ok * # TODO*"})) continue;
    const std::string name = row->name_in(line);
    log.passed[row->runner].insert(stable_name(name, row->runner));
    ++log.named_passes;
    if ((row->runner == Runner::tap || row->runner == Runner::node) && names_a_file(name)) ++log.whole_files;
  }
}

}  // namespace smith::checks
