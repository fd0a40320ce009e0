#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "eval/pages/pages.h"
#include "eval/pages/parts.h"
#include "report/figures.h"

namespace smith::eval {
namespace {

using report::BarChart;
using report::Block;
using report::Tone;

bool is_of_an_agent(const Summary& summary) { return !summary.model.empty(); }

report::Tiles headline_tiles(const Summary& summary) {
  const int64_t done = summary.rated();
  const auto count_tile = [&](const char* label, int64_t count, std::string detail, Tone tone) {
    return report::Tile{label, with_commas(count), std::move(detail), Rate::of(count, done).value,
                        count > 0 ? tone : Tone::plain};
  };
  const std::string of_done = "of " + results_text(summary, done);
  report::Tiles tiles{{"Pass rate", percent_text(summary.pass_rate.value),
                       "95% interval " + interval_text(summary.pass_rate), summary.pass_rate.value}};
  if (is_of_an_agent(summary)) {
    tiles.push_back(count_tile("Passed visible tests", summary.visible_passed, of_done, Tone::plain));
    tiles.push_back(
        count_tile("False claims", std::ssize(summary.false_claim_ids), "said solved, but failed", Tone::bad));
  } else {
    tiles.push_back(count_tile("Failed", std::ssize(summary.failed_ids), of_done, Tone::bad));
  }
  tiles.push_back(count_tile("Errors", std::ssize(summary.error_ids), "counted as not passed", Tone::notice));
  return tiles;
}

report::Tiles pass_at_k_tiles(const Summary& summary) {
  report::Tiles tiles;
  for (const auto& [k, value] : shown_pass_at_k(summary))
    tiles.push_back(
        {fmt::format("pass@{}", k), percent_text(value), "over " + counted(summary.rated_tasks, "task"), value});
  return tiles;
}

void add_notices(const Summary& summary, std::vector<Block>& blocks) {
  const auto name = [&](std::string_view what, const std::vector<std::string>& ids) {
    if (!ids.empty())
      blocks.emplace_back(report::Note{fmt::format("{} ({}): {}", what, ids.size(), some_ids(ids)), Tone::notice});
  };
  name("Missing, and in no rate", summary.missing_ids);
  name("Skipped, and in no rate", summary.skipped_ids);
  std::vector<std::string> shards;
  for (const int64_t shard : summary.missing_shards) shards.push_back(std::to_string(shard));
  name("Shards to run again", shards);
  name("Errors, with no verdict", summary.error_ids);
  name("Patches that touch the test machinery", summary.tampering_ids);
  name("Tests that need the network", summary.network_ids);
  name("Answers that the sandbox refused", summary.refused_ids);
}

/// How many tasks passed within so many steps.
BarChart passes_by_step(const Scores& scores) {
  const int64_t done = scores.summary.rated();
  BarChart chart{.label = "Passed within", .full = static_cast<double>(done)};
  for (const int64_t steps : {1, 2, 3, 5, 10, 20, 50, 100}) {
    const auto count = std::ranges::count_if(scores.results, [&](const TaskResult& result) {
      return result.status == Status::passed && result.steps <= steps;
    });
    chart.bars.push_back({counted(steps, "step"), with_commas(count), static_cast<double>(count)});
    if (count == scores.summary.passed) break;
  }
  return chart;
}

BarChart latency_chart(const Statistics& latency) {
  BarChart chart{.label = "Request latency"};
  for (const auto& [label, seconds] : {std::pair("Median", latency.median),
                                       {"Mean", latency.mean},
                                       {"95th percentile", latency.p95},
                                       {"Longest", latency.max}})
    chart.bars.push_back({label, report::duration_text(seconds), seconds});
  return chart;
}

std::vector<Block> outcome_blocks(const Scores& scores) {
  const Summary& summary = scores.summary;
  const int64_t done = summary.rated();
  if (!is_of_an_agent(summary) || done == 0) return {};
  report::BarCharts charts{{"Pass rates, with 95% intervals",
                            {rate_bar("With hidden tests", summary.pass_rate, 0),
                             rate_bar("Visible tests", summary.rate_of(summary.visible_passed), 5),
                             rate_bar("False claims", summary.rate_of(std::ssize(summary.false_claim_ids)), 1)},
                            1}};
  BarChart stops{.label = "Why runs stopped", .full = static_cast<double>(done)};
  for (const auto& [reason, count] : summary.stop_reasons)
    stops.bars.push_back({report::as_title(stop_text(reason)), with_commas(count), static_cast<double>(count)});
  std::ranges::stable_sort(stops.bars, std::greater{}, &BarChart::Bar::value);
  charts.push_back(std::move(stops));
  if (scores.measured) charts.push_back(passes_by_step(scores));
  charts.push_back(latency_chart(summary.latency_seconds));
  return {std::move(charts)};
}

std::vector<Block> attempt_score_blocks(const AttemptScores& scores) {
  report::Table table{.head = {"Answer", "Passed", "Pass rate", "Called solved", "False claims"}};
  for (const auto& [name, score] : {std::pair("The first attempt", scores.first),
                                    {"The first called solved", scores.first_solved},
                                    {"The chosen one", scores.chosen},
                                    {"The best possible", scores.best}}) {
    table.rows.push_back({{name},
                          {fmt::format("{} of {}", with_commas(score.passed), with_commas(scores.graded))},
                          {percent_text(Rate::of(score.passed, scores.graded).value)},
                          {with_commas(score.claimed)},
                          {with_commas(score.false_claims)}});
  }
  return {std::move(table)};
}

std::vector<Block> spending_blocks_of(const Summary& summary) {
  const auto whole = [](double number) { return with_commas(std::llround(number)); };
  report::Table table{"Spending", {"Measure", "All tasks", "Median task", "95th percentile"}};
  const auto add = [&](const char* name, auto total, const Statistics& each, const auto& text) {
    table.rows.push_back({{name}, {text(static_cast<double>(total))}, {text(each.median)}, {text(each.p95)}});
  };
  const auto graded = static_cast<double>(summary.passed_ids.size() + summary.failed_ids.size());
  add("Input tokens", summary.total_input_tokens, summary.task_input_tokens, whole);
  add("Output tokens", summary.total_output_tokens, summary.task_output_tokens, whole);
  add("Steps", summary.task_steps.mean * graded, summary.task_steps, whole);
  add("Time", summary.total_time_seconds, summary.task_seconds, report::duration_text);
  const report::Tiles tiles{{"Requests", with_commas(summary.total_requests)},
                            {"Retries", with_commas(summary.total_retries)},
                            {"Cached tokens", with_commas(summary.total_cached_tokens)},
                            {"Cost", summary.cost_usd ? report::dollars(*summary.cost_usd) : "unknown"}};
  return {tiles, std::move(table)};
}

report::Table task_table(const Scores& scores, Status status, const fs::path& from) {
  report::Table table{.label = fmt::format("Tasks: {}", schema::name_of(status)), .head = {"Task", "Result"}};
  if (scores.measured) table.head.insert(table.head.end(), {"Stop", "Steps", "Tokens", "Time"});
  if (status != Status::passed) table.head.emplace_back("Why");
  for (const TaskResult& result : scores.results) {
    if (result.status != status || table.rows.size() == kTasksListed) continue;
    std::vector<report::Cell> row{
        {result.label(scores.summary.samples), Tone::plain, run_page_file(scores, result, from)}, status_cell(result)};
    if (scores.measured) {
      row.push_back({result.stop_reason ? stop_text(schema::name_of(*result.stop_reason)) : ""});
      row.push_back({with_commas(result.steps)});
      row.push_back({with_commas(result.spent.input_tokens + result.spent.output_tokens)});
      row.push_back({report::duration_text(result.spent.seconds)});
    }
    if (status != Status::passed)
      row.push_back({report::gist_of(replace_all(result.reason, "\n", " · "), 240), Tone::faint});
    table.rows.push_back(std::move(row));
  }
  return table;
}

std::vector<Block> task_blocks(const Scores& scores, const fs::path& from, bool lists_tasks) {
  const Summary& summary = scores.summary;
  std::vector<Block> blocks;
  report::Facts named;
  const auto add = [&](const char* title, const std::vector<std::string>& ids, std::optional<Status> status) {
    if (ids.empty()) return;
    if (lists_tasks && status) {
      const std::string more = ids.size() > kTasksListed ? fmt::format(", of which {} are listed", kTasksListed) : "";
      blocks.emplace_back(report::Fold{.title = title,
                                       .figures = results_text(summary, std::ssize(ids)) + more,
                                       .open = status != Status::passed && ids.size() <= 50,
                                       .blocks = {task_table(scores, *status, from)}});
    } else if (!status || status == Status::failed) {
      named.push_back({title, (ids.size() == 1 ? "task " : "tasks ") + some_ids(ids)});
    }
  };
  add("False claims", summary.false_claim_ids, std::nullopt);
  add("Passed, unclaimed", summary.unclaimed_ids, std::nullopt);
  add("Errors", summary.error_ids, Status::error);
  add("Skipped", summary.skipped_ids, Status::skipped);
  add("Failed", summary.failed_ids, Status::failed);
  add("Passed", summary.passed_ids, Status::passed);
  if (!named.empty()) blocks.insert(blocks.begin(), std::move(named));
  return blocks;
}

std::vector<Block> settings_blocks(const Summary& summary) {
  report::Facts facts;
  if (summary.settings.is_object()) {
    for (const auto& item : summary.settings.items())
      if (const std::string text = report::value_text(item.value()); !text.empty())
        facts.push_back({report::as_title(item.key()), report::gist_of(text, 600)});
  }
  if (facts.empty()) return {};
  return {std::move(facts)};
}

}  // namespace

report::Document evaluation_page(const Scores& scores, const fs::path& from, bool lists_tasks) {
  const Summary& summary = scores.summary;
  const int64_t done = summary.rated();
  report::Document page{
      .subject = fmt::format("{} · {} · {}", scores.name, summary.benchmark,
                             is_of_an_agent(summary) ? summary.model : "a grading"),
      .headline = fmt::format("{} of {} passed", with_commas(summary.passed), results_text(summary, done))};
  if (!summary.missing_ids.empty()) {
    page.lead = fmt::format("It is unfinished: {} of {} have a result.",
                            with_commas(summary.total - std::ssize(summary.missing_ids)), with_commas(summary.total));
  }
  if (done == 0) page.headline = "No results yet";
  if (done > 0) page.opening.emplace_back(headline_tiles(summary));
  if (report::Tiles tiles = pass_at_k_tiles(summary); !tiles.empty()) page.opening.emplace_back(std::move(tiles));
  add_notices(summary, page.opening);
  if (summary.attempts) page.sections.push_back({"Attempts", attempt_score_blocks(*summary.attempts)});
  page.sections.push_back({"Outcomes", outcome_blocks(scores)});
  if (is_of_an_agent(summary) && done > 0) page.sections.push_back({"Spending", spending_blocks_of(summary)});
  page.sections.push_back({"Tasks", task_blocks(scores, from, lists_tasks)});
  page.sections.push_back({"Settings", settings_blocks(summary)});
  return page;
}

}  // namespace smith::eval
