#include "eval/pages/csv.h"

#include <algorithm>
#include <array>

#include "base/clip.h"
#include "base/text.h"

namespace smith::eval {
namespace {

constexpr size_t kMaxReasonBytesInCell = 2'000;
constexpr std::string_view kCsvHeader =
    "evaluation,benchmark,model,task_id,sample,status,passed,stop_reason,verified,steps,requests,input_tokens,"
    "output_tokens,cached_tokens,cost_usd,seconds,run,reason\r\n";

bool starts_a_formula(std::string_view text) {
  // Some spreadsheets also take the full-width forms.
  constexpr std::array kSigns = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  text.remove_prefix(std::min(text.find_first_not_of(" \""), text.size()));
  return std::ranges::any_of(kSigns, [&](const char* sign) { return text.starts_with(sign); });
}

/// Text on one line, with an apostrophe before what would start a formula. In many countries a spreadsheet splits lines
/// at semicolons, so a formula could start after one of those too.
std::string text_cell(std::string_view text) {
  std::string line = printable(text);
  std::ranges::replace_if(line, [](char letter) { return letter == '\n' || letter == '\t'; }, ' ');
  std::vector<std::string> parts;
  for (const std::string_view part : split(line, ';'))
    parts.push_back(fmt::format("{}{}", starts_a_formula(part) ? "'" : "", part));
  return line.empty() ? "" : fmt::format("\"{}\"", replace_all(join(parts, ";"), "\"", "\"\""));
}

std::string csv_row(const Scores& scores, const TaskResult& result, std::string_view status) {
  const Spending& spent = result.spent;
  const auto measured = [&](const auto& value) { return scores.measured ? fmt::format("{}", value) : ""; };
  const std::vector<std::string> cells{text_cell(scores.name),
                                       text_cell(scores.summary.benchmark),
                                       text_cell(scores.summary.model),
                                       text_cell(result.id),
                                       std::to_string(result.sample),
                                       std::string(status),
                                       result.graded() ? fmt::format("{}", result.status == Status::passed) : "",
                                       std::string(result.stop_reason ? schema::name_of(*result.stop_reason) : ""),
                                       measured(result.verified),
                                       measured(result.steps),
                                       measured(spent.requests),
                                       measured(spent.input_tokens),
                                       measured(spent.output_tokens),
                                       measured(spent.cached_tokens),
                                       spent.cost_usd ? fmt::format("{:.8f}", *spent.cost_usd) : "",
                                       measured(fmt::format("{:.3f}", spent.seconds)),
                                       text_cell(result.run),
                                       text_cell(clip(trim(result.reason), kMaxReasonBytesInCell))};
  return join(cells, ",") + "\r\n";
}

}  // namespace

std::string to_csv(std::span<const Scores> evaluations) {
  std::string text(kCsvHeader);
  for (const Scores& scores : evaluations)
    for (const TaskResult& result : scores.results) text += csv_row(scores, result, schema::name_of(result.status));
  return text;
}

std::string to_csv(const agent::SessionState& run, const fs::path& folder) {
  const Outcome outcome = run.ending().outcome;
  const Usage usage = run.totals.usage();
  const int64_t own_steps = std::ranges::count_if(run.steps, [](const auto& step) { return !!step.reply; });
  const TaskResult result{.id = run.started.task_id,
                          .reason = outcome.error.value_or(""),
                          .stop_reason = outcome.stop_reason,
                          .verified = outcome.verified,
                          .steps = run.other_steps + own_steps,
                          .run = folder,
                          .spent = {.input_tokens = usage.input_tokens,
                                    .output_tokens = usage.output_tokens,
                                    .cached_tokens = usage.cached_tokens,
                                    .cost_usd = usage.cost_usd,
                                    .requests = run.totals.requests(),
                                    .seconds = run.seconds}};
  const Scores scores{.summary = {.benchmark = run.started.benchmark, .model = run.model.name}, .measured = true};
  return std::string(kCsvHeader) + csv_row(scores, result, "");
}

}  // namespace smith::eval
