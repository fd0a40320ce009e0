#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "eval/pages/pages.h"
#include "eval/pages/parts.h"
#include "report/figures.h"

namespace smith::eval {
namespace {

using report::BarChart;
using report::Block;
using report::Tone;

constexpr double kSignificance = 0.05;

/// A, B, ..., Z, then numbers.
std::string letter_of(size_t side) {
  return side < 26 ? std::string(1, static_cast<char>('A' + side)) : std::to_string(side + 1);
}

std::string p_text(double p_value) { return p_value < 0.001 ? "p < 0.001" : fmt::format("p = {:.3f}", p_value); }

std::string comparison_headline(const Comparison& comparison) {
  if (comparison.sides.size() > 2) return fmt::format("{} evaluations compared", comparison.sides.size());
  const Pairing& pairing = comparison.pairings.front();
  const int64_t lead = comparison.sides[1].summary.passed - comparison.sides[0].summary.passed;
  const std::string unit = comparison.sides[0].summary.samples > 1 ? "sample" : "task";
  if (lead == 0) return fmt::format("A and B pass as many {}s", unit);
  return fmt::format("{} passes {}{}", lead > 0 ? "B" : "A", counted(std::abs(lead), "more " + unit),
                     pairing.p_value < kSignificance ? "" : ", which could be chance");
}

void add_findings(const Comparison& comparison, std::vector<Block>& blocks) {
  const Summary& first = comparison.sides.front().summary;
  for (size_t at = 0; at < comparison.pairings.size(); ++at) {
    const auto& [gained, lost, p_value] = comparison.pairings[at];
    const double points = 100 * (comparison.sides[at + 1].summary.pass_rate.value - first.pass_rate.value);
    blocks.emplace_back(report::Note{
        fmt::format("{0} against A: {1:+.1f} points. It gains {2} and loses {3}. That {4} ({5}).", letter_of(at + 1),
                    points, counted(std::ssize(gained), "task"), lost.size(),
                    p_value < kSignificance ? "is unlikely to be chance" : "could be chance", p_text(p_value))});
  }
  blocks.emplace_back(report::Note{
      fmt::format("By {} on the paired tasks{}.", first.samples > 1 ? "the sign test" : "McNemar's exact test",
                  comparison.pairings.size() > 1 ? ", with Holm's correction" : ""),
      Tone::faint});
}

void add_caveats(const Comparison& comparison, std::vector<Block>& blocks) {
  const auto warn = [&](std::string text) { blocks.emplace_back(report::Note{std::move(text), Tone::notice}); };
  std::vector<std::string> counts;
  std::set<std::string> benchmarks;
  for (size_t at = 0; at < comparison.sides.size(); ++at) {
    const Summary& summary = comparison.sides[at].summary;
    benchmarks.insert(summary.benchmark);
    if (comparison.left_out[at] > 0) counts.push_back(fmt::format("{} of {}", comparison.left_out[at], letter_of(at)));
    if (!summary.tampering_ids.empty())
      warn(fmt::format("Patches of {} touch the test machinery: {}", letter_of(at), some_ids(summary.tampering_ids)));
  }
  if (!counts.empty())
    warn(
        fmt::format("The task sets differ, so every figure is of the common tasks. Left out, as absent, unfinished or "
                    "an error on some side: {}.",
                    join(counts, ", ")));
  if (benchmarks.size() > 1) warn("The benchmarks differ. Tasks are paired by their ids alone.");
}

report::BarCharts rate_charts(const Comparison& comparison) {
  BarChart hidden{.label = "Pass rate with hidden tests, and 95% interval", .full = 1};
  BarChart visible{.label = "Pass rate on the visible tests", .full = 1};
  BarChart claims{.label = "False claims of success", .full = 1};
  for (size_t at = 0; at < comparison.sides.size(); ++at) {
    const Summary& summary = comparison.sides[at].summary;
    hidden.bars.push_back(rate_bar(letter_of(at), summary.pass_rate, at));
    if (!comparison.sides[at].measured) continue;
    visible.bars.push_back(rate_bar(letter_of(at), summary.rate_of(summary.visible_passed), at));
    claims.bars.push_back(rate_bar(letter_of(at), summary.rate_of(std::ssize(summary.false_claim_ids)), at));
  }
  report::BarCharts charts{hidden};
  if (!visible.bars.empty()) charts.insert(charts.end(), {visible, claims});
  for (const auto& [k, value] : shown_pass_at_k(comparison.sides.front().summary)) {
    BarChart& chart = charts.emplace_back(BarChart{.label = fmt::format("pass@{}", k), .full = 1});
    for (size_t at = 0; at < comparison.sides.size(); ++at) {
      const double share = comparison.sides[at].summary.pass_at_k.at(std::to_string(k));
      chart.bars.push_back({letter_of(at), percent_text(share), share, {}, at});
    }
  }
  return charts;
}

std::vector<Block> stop_blocks(const Comparison& comparison) {
  report::BarCharts charts;
  for (const std::string_view name : names_of(StopReason{})) {
    BarChart chart{.label = report::as_title(stop_text(name)),
                   .full = static_cast<double>(comparison.sides[0].summary.total)};
    for (size_t at = 0; at < comparison.sides.size(); ++at) {
      const auto& reasons = comparison.sides[at].summary.stop_reasons;
      const auto found = reasons.find(std::string(name));
      const int64_t count = found == reasons.end() ? 0 : found->second;
      if (comparison.sides[at].measured)
        chart.bars.push_back({letter_of(at), with_commas(count), static_cast<double>(count), {}, at});
    }
    if (std::ranges::any_of(chart.bars, [](const auto& bar) { return bar.value > 0; }))
      charts.push_back(std::move(chart));
  }
  if (charts.empty()) return {};
  return {std::move(charts)};
}

std::vector<Block> spending_blocks(const Comparison& comparison) {
  report::BarCharts charts;
  const auto chart = [&](const char* label, const auto& measure, const auto& text) {
    BarChart bars{.label = label};
    for (size_t at = 0; at < comparison.sides.size(); ++at) {
      const std::optional value = measure(comparison.sides[at].summary);
      if (comparison.sides[at].measured && value)
        bars.bars.push_back({letter_of(at), text(*value), static_cast<double>(*value), {}, at});
    }
    if (!bars.bars.empty()) charts.push_back(std::move(bars));
  };
  chart("Input tokens", [](const Summary& each) { return each.total_input_tokens; }, with_commas);
  chart("Output tokens", [](const Summary& each) { return each.total_output_tokens; }, with_commas);
  chart(
      "Median request latency", [](const Summary& each) { return each.latency_seconds.median; }, report::duration_text);
  chart("Time of all tasks", [](const Summary& each) { return each.total_time_seconds; }, report::duration_text);
  chart("Retries", [](const Summary& each) { return each.total_retries; }, with_commas);
  chart("Cost", [](const Summary& each) { return each.cost_usd; }, report::dollars);
  if (charts.empty()) return {};
  return {std::move(charts)};
}

report::Table table_of_sides(const Comparison& comparison, std::string label, std::string first_column) {
  report::Table table{std::move(label), {std::move(first_column)}};
  for (size_t at = 0; at < comparison.sides.size(); ++at) table.head.push_back(letter_of(at));
  return table;
}

std::vector<Block> difference_blocks(const Comparison& comparison, const fs::path& from) {
  report::Table table = table_of_sides(comparison, "Tasks on which they differ", "Task");
  const std::vector<TaskResult>& first = comparison.sides.front().results;
  const Summary& summary = comparison.sides.front().summary;
  int64_t all_pass = 0;
  int64_t differing = 0;
  for (size_t task = 0; task < first.size(); ++task) {
    const auto agrees = [&](const Scores& side) { return side.results[task].status == first[task].status; };
    if (std::ranges::all_of(comparison.sides, agrees)) {
      all_pass += first[task].status == Status::passed ? 1 : 0;
    } else if (static_cast<size_t>(++differing) <= kTasksListed) {
      auto& row = table.rows.emplace_back(1, report::Cell{first[task].label(summary.samples)});
      for (const Scores& side : comparison.sides) {
        const TaskResult& result = side.results[task];
        report::Cell& cell = row.emplace_back(status_cell(result));
        cell.file = run_page_file(side, result, from);
        if (result.status == Status::failed && result.stop_reason && result.stop_reason != StopReason::solved)
          cell.text += ": " + stop_text(schema::name_of(*result.stop_reason));
      }
    }
  }
  std::vector<Block> blocks{report::Note{
      fmt::format("They differ on {}. They all pass {}, and all fail {}.", results_text(summary, differing),
                  with_commas(all_pass), with_commas(std::ssize(first) - all_pass - differing)),
      Tone::faint}};
  if (differing > 0) blocks.emplace_back(std::move(table));
  return blocks;
}

/// The model, and each setting that is not the same on all the sides that have settings.
std::vector<Block> side_blocks(const Comparison& comparison) {
  std::vector<std::map<std::string, std::string>> settings;
  for (const Scores& side : comparison.sides) {
    auto& flat = settings.emplace_back();
    if (!side.summary.settings.is_object()) continue;
    for (const auto& group : side.summary.settings.items()) {
      if (!group.value().is_object()) {
        flat[group.key()] = report::value_text(group.value());
        continue;
      }
      for (const auto& item : group.value().items())
        flat[group.key() + ": " + item.key()] = report::value_text(item.value());
    }
  }
  std::set<std::string> keys;
  for (const auto& flat : settings)
    for (const auto& [key, value] : flat)
      for (const auto& other : settings)
        if (!other.empty() && (other.contains(key) ? other.at(key) : "") != value) keys.insert(key);

  report::Table table = table_of_sides(comparison, "What differs between them", "Setting");
  const auto add_row = [&](const std::string& name, const auto& text_of) {
    auto& row = table.rows.emplace_back(1, report::Cell{name, Tone::faint});
    for (size_t at = 0; at < comparison.sides.size(); ++at) {
      const std::string text = report::gist_of(text_of(at), 40);
      row.push_back({text.empty() ? "–" : text});
    }
  };
  add_row("Folder", [&](size_t at) { return comparison.sides[at].name; });
  add_row("Benchmark", [&](size_t at) { return comparison.sides[at].summary.benchmark; });
  add_row("Model", [&](size_t at) { return comparison.sides[at].summary.model; });
  for (const std::string& key : keys) add_row(report::as_title(key), [&](size_t at) { return settings[at][key]; });
  return {std::move(table)};
}

}  // namespace

report::Document comparison_page(const Comparison& comparison, const fs::path& from) {
  const Summary& first = comparison.sides.front().summary;
  report::Document page{.subject = fmt::format("{} · {} in common", first.benchmark, results_text(first, first.total)),
                        .headline = comparison_headline(comparison)};
  report::Tiles tiles;
  for (size_t at = 0; at < comparison.sides.size(); ++at) {
    const Summary& summary = comparison.sides[at].summary;
    tiles.push_back({fmt::format("{}: {}", letter_of(at), comparison.sides[at].name),
                     percent_text(summary.pass_rate.value),
                     fmt::format("{} of {}", with_commas(summary.passed), with_commas(summary.total))});
  }
  page.opening.emplace_back(std::move(tiles));
  add_findings(comparison, page.opening);
  add_caveats(comparison, page.opening);
  page.sections.push_back({"Outcomes", {rate_charts(comparison)}});
  page.sections.push_back({"Stop reasons", stop_blocks(comparison)});
  page.sections.push_back({"Spending", spending_blocks(comparison)});
  page.sections.push_back({"Differing tasks", difference_blocks(comparison, from)});
  page.sections.push_back({"Settings", side_blocks(comparison)});
  return page;
}

}  // namespace smith::eval
