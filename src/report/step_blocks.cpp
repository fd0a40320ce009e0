#include "report/step_blocks.h"

#include <algorithm>

#include "base/clip.h"
#include "base/first_few.h"
#include "base/text.h"
#include "report/figures.h"
#include "report/settings_text.h"

namespace smith::report {
namespace {

constexpr size_t kStepsOpen = 8;              ///< In a run with more steps than this, only the last starts expanded.
constexpr size_t kAllStepsBytes = 1'000'000;  ///< The limit for each kind of text, over all steps.
constexpr size_t kFailuresShown = 20;

std::string anchor_of(const agent::Step& step) { return fmt::format("step-{}", step.number()); }

/// A wait was only taken if another request followed it.
double seconds_waited(const agent::Step& step) {
  double waited = 0;
  for (const agent::RequestRecord& request : step.requests)
    if (request.failure && &request != &step.requests.back()) waited += request.failure->wait_seconds;
  return waited;
}

std::string figures_of(const agent::Step& step) {
  const Usage usage = step.totals.usage();
  const int64_t retries = step.retries();
  return fmt::format("{}{} in · {} out · {}{}", usage.estimated ? "≤ " : "", with_commas(usage.input_tokens),
                     with_commas(usage.output_tokens),
                     duration_text(step.totals.request_seconds() + seconds_waited(step) + step.code_seconds()),
                     retries > 0 ? fmt::format(" · {} {}", retries, retries == 1 ? "retry" : "retries") : "");
}

std::pair<std::string, Tone> badge_of(const agent::Step& step) {
  if (step.is_undone || (!step.runs.empty() && step.runs.front().is_undone)) return {"undone", Tone::notice};
  if (!step.finished)
    return {!step.runs.empty() && step.runs.back().cut ? "cut short"
            : step.reply                               ? "unfinished"
                                                       : "no reply",
            Tone::notice};
  if (const auto& verdict = step.finished->verdict) {
    if (verdict->is_reply) return {"", Tone::plain};
    if (!verdict->review.empty()) return {"needs review", Tone::notice};
    if (!verdict->accepted && step.runs.empty() && verdict->answer.empty()) return {"no code", Tone::notice};
    if (!verdict->accepted) return {"rejected", Tone::bad};
    return {verdict->verified ? "verified" : "accepted", Tone::good};
  }
  if (step.code().empty()) return {"no code", Tone::notice};
  for (const agent::CodeRun& run : step.runs) {
    if (run.ran && run.ran->end != StepEnd::completed) return {std::string(schema::name_of(run.ran->end)), Tone::bad};
  }
  return {"", Tone::plain};
}

Note note_of(const agent::ConversationChange& change) {
  if (const auto* summarised = std::get_if<event::HistorySummarised>(&change.what)) {
    if (summarised->summary.empty()) return {"The model was asked for a summary, and gave none", Tone::notice};
    return {fmt::format("The model summarised {}: {}", counted(summarised->replaced_steps, "old step"),
                        gist_of(summarised->summary, 2'000)),
            Tone::faint};
  }
  if (const auto* fresh = std::get_if<event::FreshStart>(&change.what))
    return {"Starting afresh: " + fresh->reason, Tone::notice};
  if (const auto* shrunk = std::get_if<event::HistoryShrunk>(&change.what))
    return {fmt::format("The history was shortened from {} to {} bytes", with_commas(shrunk->bytes_before),
                        with_commas(shrunk->bytes_after)),
            Tone::faint};
  if (const auto* end = std::get_if<event::TurnEnd>(&change.what))
    return {end->verdict + (end->files.empty() ? "" : ". Changed: " + first_few(end->files)), Tone::plain};
  if (const auto* changed = std::get_if<event::SettingsChanged>(&change.what))
    return {describe_settings(*changed), Tone::faint};
  if (const auto* undone = std::get_if<event::TurnUndone>(&change.what))
    return {"The user undid the turn: " + gist_of(undone->message, 200), Tone::notice};
  if (std::holds_alternative<event::SwitchedToText>(change.what))
    return {"From here on the model acts by fenced blocks, not by native calls", Tone::notice};
  const std::string& note = std::get<event::RunResumed>(change.what).note;
  return {fmt::format("The run was resumed{}{}", note.empty() ? "" : ", and the model told: ", note), Tone::notice};
}

void add_changes(const std::vector<agent::ConversationChange>& changes, size_t max_bytes, std::vector<Block>& blocks) {
  for (const agent::ConversationChange& change : changes) {
    const auto* end = std::get_if<event::TurnEnd>(&change.what);
    if (const auto* message = std::get_if<event::UserMessage>(&change.what)) {
      blocks.emplace_back(listing_of(message->steers ? "The user, during the turn" : "The user", message->text,
                                     Syntax::prose, max_bytes));
      for (const item::ImageFile& image : message->images)
        blocks.emplace_back(Note{"The user's image is in the run's folder, as " + image.file, Tone::faint});
    } else if (end == nullptr || !end->verdict.empty()) {
      blocks.emplace_back(note_of(change));
    }
  }
}

Fold closed_fold(std::string title, std::string_view text, size_t max_bytes) {
  return {.title = std::move(title), .blocks = {listing_of("", text, Syntax::output, max_bytes)}};
}

void add_failures(const agent::Step& step, size_t max_bytes, std::vector<Block>& blocks) {
  const std::vector<event::RequestFailed> failures = step.failures();
  for (size_t at = 0; at < std::min(failures.size(), kFailuresShown); ++at) {
    const event::RequestFailed& failed = failures[at];
    const std::string wait =
        failed.wait_seconds > 0 ? fmt::format(" (wait {})", duration_text(failed.wait_seconds)) : "";
    blocks.emplace_back(Note{fmt::format("A request failed: {}{}", gist_of(failed.error, 600), wait), Tone::notice});
    if (!failed.text.empty()) blocks.emplace_back(closed_fold("Its partial reply", failed.text, max_bytes));
  }
  if (failures.size() > kFailuresShown)
    blocks.emplace_back(Note{fmt::format("{} more failed", failures.size() - kFailuresShown), Tone::notice});
}

Fold tools_fold(const agent::CodeRun& run, size_t max_bytes) {
  Fold fold{.title = counted(run.tool_calls, "tool call")};
  std::vector<std::string> names;
  const size_t each_bytes = std::max<size_t>(max_bytes / run.tools.size(), 100);
  for (const auto& [call, result] : run.tools) {
    if (std::ranges::find(names, call.name) == names.end()) names.push_back(call.name);
    const std::string label = fmt::format("{} {} · {}", call.name, gist_of(call.arguments, 160),
                                          result ? duration_text(result->seconds) : "no result");
    Listing listing = listing_of(label, result ? result->text : "", Syntax::output, each_bytes);
    if (result && result->is_error) listing.tone = Tone::bad;
    fold.blocks.emplace_back(std::move(listing));
  }
  if (const int64_t rest = run.tool_calls - std::ssize(run.tools); rest > 0)
    fold.blocks.emplace_back(Note{fmt::format("The journal has {} more.", with_commas(rest)), Tone::faint});
  fold.gist = gist_of(join(names, ", "), 200);
  return fold;
}

Fold step_fold(const agent::Step& step, size_t max_bytes) {
  const auto [badge, tone] = badge_of(step);
  Fold fold{.title = fmt::format("Step {}", step.number()),
            .badge = badge,
            .tone = tone,
            .figures = figures_of(step),
            .anchor = anchor_of(step)};
  const auto show = [&](const std::string& label, std::string_view text, Syntax syntax) {
    if (trim(text).empty()) return;
    fold.blocks.emplace_back(listing_of(label, text, syntax, max_bytes));
    if (fold.gist.empty()) fold.gist = gist_of(text, 140);
  };
  add_failures(step, max_bytes, fold.blocks);
  for (const agent::Sample& sample : step.samples) {
    fold.blocks.emplace_back(closed_fold("A rejected sample", agent::stacked(sample.text, sample.feedback),
                                         std::max<size_t>(max_bytes / step.samples.size(), 200)));
  }
  if (step.reply && !step.reply->reasoning.empty())
    fold.blocks.emplace_back(closed_fold("Reasoning", step.reply->reasoning, max_bytes));
  const bool is_native = step.reply && !step.reply->items.is_null();
  const event::CodeStarted* first = step.runs.empty() || !step.runs[0].code ? nullptr : &*step.runs[0].code;
  show(step.runs.empty() ? "Reply" : "Thought", trim(first != nullptr ? first->thought : step.prose()), Syntax::prose);
  if (step.reply && (step.reply->truncated || step.reply->closed))
    fold.blocks.emplace_back(Note{
        step.reply->closed ? "The reply fell into a loop, and was stopped." : "The output cap cut the reply short.",
        Tone::notice});
  const auto show_output = [&](const std::string& output, bool is_bad) {
    if (trim(output).empty()) return;
    Listing observation = listing_of(step.finished ? "Observation" : "Output", output, Syntax::output, max_bytes);
    if (is_bad) observation.tone = Tone::bad;
    fold.blocks.emplace_back(std::move(observation));
  };
  if (step.runs.empty()) show_output(step.output(), tone == Tone::bad);
  const std::vector<item::ToolCall> calls = items_of<item::ToolCall>(step.reply_items());
  for (size_t at = 0; at < step.runs.size(); ++at) {
    const agent::CodeRun& run = step.runs[at];
    const std::string label = calls.size() > 1 ? fmt::format("Call {} of {}", at + 1, calls.size()) : "Code";
    if (run.code) show(label, run.code->code, Syntax::python);
    if (!run.code && at < calls.size()) show(label, calls[at].arguments, Syntax::output);
    if (!run.tools.empty()) fold.blocks.emplace_back(tools_fold(run, max_bytes));
    show_output(step.output_of(run),
                step.runs.size() == 1 ? tone == Tone::bad : run.execution().end != StepEnd::completed);
    for (const item::ImageFile& image : run.images())
      fold.blocks.emplace_back(Note{"The image is in the run's folder, as " + image.file, Tone::faint});
  }
  // Show the whole reply only if it holds more than the thought and the code.
  if (!is_native && first != nullptr && step.reply &&
      step.reply->text.size() > first->thought.size() + first->code.size() + 40)
    fold.blocks.emplace_back(closed_fold("The whole reply", step.reply->text, max_bytes));
  if (fold.blocks.empty()) fold.blocks.emplace_back(Note{"Nothing came of this step's request.", Tone::faint});
  return fold;
}

}  // namespace

Listing listing_of(std::string label, std::string_view text, Syntax syntax, size_t max_bytes) {
  return {std::move(label), text.size() > max_bytes ? clip(text, max_bytes) : std::string(text), syntax};
}

std::vector<Block> timeline_blocks(const agent::SessionState& run) {
  if (run.steps.empty()) return {};
  ColumnChart tokens{.label = "Tokens by step", .series = {"input", "output", "cached input"}};
  ColumnChart time{.label = "Time by step", .series = {"model", "waiting", "code"}, .mark = "retried", .unit = " s"};
  for (const agent::Step& step : run.steps) {
    const Usage usage = step.totals.usage();
    const std::string tip = fmt::format("Step {}: {}", step.number(), figures_of(step));
    const auto cached = static_cast<double>(usage.cached_tokens);
    tokens.columns.push_back(
        {{static_cast<double>(usage.input_tokens) - cached, static_cast<double>(usage.output_tokens), cached},
         tip,
         anchor_of(step)});
    time.columns.push_back({{step.totals.request_seconds(), seconds_waited(step), step.code_seconds()},
                            tip,
                            anchor_of(step),
                            step.retries() > 0});
  }
  return {std::move(tokens), std::move(time)};
}

std::vector<Block> step_blocks(const agent::SessionState& run) {
  const size_t max_bytes = std::clamp<size_t>(kAllStepsBytes / std::max<size_t>(run.steps.size(), 1), 1'000, 20'000);
  std::vector<Block> blocks;
  const agent::Step* before = nullptr;
  for (const agent::Step& step : run.steps) {
    add_changes(step.changes, max_bytes, blocks);
    if (step.only_summarises()) continue;
    if (before != nullptr && before->request.model != step.request.model)
      blocks.emplace_back(Note{"The model is now " + step.request.model, Tone::notice});
    Fold fold = step_fold(step, max_bytes);
    fold.open = run.steps.size() <= kStepsOpen || &step == &run.steps.back();
    blocks.emplace_back(std::move(fold));
    before = &step;
  }
  add_changes(run.changes, max_bytes, blocks);
  return blocks;
}

}  // namespace smith::report
