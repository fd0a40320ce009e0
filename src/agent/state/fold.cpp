// What each event does to a session's state.

#include <algorithm>
#include <utility>

#include "agent/state/sampling.h"
#include "agent/state/session_state.h"
#include "agent/state/standing_turns.h"
#include "agent/state/turn_notes.h"
#include "base/clip.h"
#include "base/text.h"

namespace smith::agent {
namespace {

constexpr size_t kToolCallsKept = 30;
constexpr size_t kToolTextBytes = 2'000;
constexpr size_t kRefusalBytes = 600;
constexpr size_t kGivingUpBytes = 4'000;

void shorten_tool_use(ToolUse& use) {
  for (std::string* text : {&use.call.name, &use.call.arguments, use.result ? &use.result->text : nullptr})
    if (text != nullptr && text->size() > kToolTextBytes) *text = clip(*text, kToolTextBytes);
}

/// It has no overload for "any other event", so a new kind of event does not compile until it is handled here.
struct Fold {
  SessionState& state;
  const std::string& time;

  void operator()(const event::RunStarted& started) {
    state.started = started;
    state.past_settings.push_back(started.settings);
    state.time = time;
    set_check_state(CheckState::not_run);
  }

  void operator()(const event::ProblemPosed& posed) {
    state.posed = posed;
    state.is_posed = true;
    state.conversation = Conversation(posed.system_prompt, posed.statement, posed.actions, posed.images);
    state.strategy = Strategy(posed.fresh_starts);
    state.model = {.name = posed.model, .context_window = posed.context_window};
    state.current_turn.check = state.check_command();
  }

  void operator()(const event::RunResumed& resumed) {
    if (resumed.is_conversation) state.started.is_conversation = true;
    // A conversation goes on only with its next message.
    if (!state.started.is_conversation) withdraw_ending();
    if (!resumed.model.empty()) use_model(resumed.model, resumed.context_window);
    const std::string check = state.check_command();
    state.started.limits = resumed.limits;
    if (!resumed.sandbox.empty()) state.started.sandbox = resumed.sandbox;
    if (!resumed.settings.is_null()) state.started.settings = state.past_settings.emplace_back(resumed.settings);
    if (const Json& task = member(resumed.settings, "task"); task.is_object()) state.started.task = task;
    if (state.check_command() != check) forget_judgements();
    if (state.check == CheckState::running) set_check_state(CheckState::not_run);
    if (!resumed.sampling.is_null()) state.posed.sampling = resumed.sampling;
    if (!resumed.walls.is_null()) state.posed.walls = resumed.walls;
    if (resumed.was_foreign) state.grants.clear();
    if (!resumed.is_copy) ++state.resumptions;
    state.window.note_resume();
    // A signature on a reply's reasoning may cover all that came before it, which must therefore stay as it is.
    if (state.action && !state.action->reply.items.empty()) {
      state.pending_note = stacked(state.pending_note, resumed.note);
    } else {
      state.conversation.remark(resumed.note);
    }
    if (!resumed.is_copy) state.changes.push_back({resumed, time});
  }

  void operator()(const event::AttemptsStarted& started) {
    withdraw_ending();
    state = {.keeps_all_tool_calls = state.keeps_all_tool_calls,
             .started = std::move(state.started),
             .past_settings = std::move(state.past_settings),
             .time = std::move(state.time),
             .warnings = std::move(state.warnings),
             .seconds = state.seconds,
             .patches = state.patches,
             .resumptions = state.resumptions,
             .attempts_at_once = started.at_once};
    set_check_state(CheckState::not_run);
  }

  void operator()(const event::AttemptChosen& chosen) {
    state.choice = chosen;
    for (const auto* records : {&chosen.attempts, &chosen.tie_breaks}) {
      for (const event::AttemptRecord& record : *records) {
        if (records == &chosen.attempts && record.number == chosen.chosen) continue;
        state.totals.add(record.usage, record.requests);
        state.other_steps += record.steps;
      }
    }
  }

  void operator()(const event::UserMessage& message) {
    if (!message.steers) add_standing_turn(message, state);
    state.conversation.add_user_message(message_for_model(message, state), message.images);
    state.strategy.forget_repeats();
    state.changes.push_back({message, time});
    if (state.messages++ == 0) state.first_message = message.text;
    if (message.steers) return;
    withdraw_ending();
    state.outcome.reset();
    state.best.reset();
    state.replies_without_code = 0;
    state.summary_tries = 0;
    state.current_turn = state.turns.back().start;
    state.undo_notes.clear();
    state.tree.note_told(state.next_step);
  }

  void operator()(const event::ApprovalAsked& /*asked*/) { ++state.questions; }

  void operator()(const event::ApprovalAnswered& answered) {
    if (answered.request.is_grant() && answered.decision != Decision::no) state.grants.push_back(answered.request);
  }

  void operator()(const event::TurnUndone& undone) {
    if (state.turns.empty()) return;
    take_back_last_turn(undone, state);
    state.changes.push_back({undone, time});
  }

  void operator()(const event::StepUndone& undone) {
    Step* step = current_step();
    if (step == nullptr) return;
    for (CodeRun& run : step->runs) run.is_undone = &run - step->runs.data() >= undone.first_call;
    state.settled_patch_file = state.patch_file;
  }

  void operator()(const event::PatchApplied& applied) {
    state.tree.note(applied, last_step());
    note_commit(applied, state.turns);
    if (applied.written.empty()) return;
    state.settled_patch_file = state.patch_file;
    forget_judgements();
  }

  void operator()(const event::TreeChanged& changed) {
    state.tree.note(changed, last_step());
    if (changed.files.empty() && changed.applied.empty()) return;
    state.settled_patch_file = state.patch_file;
    forget_judgements();
  }

  void operator()(const event::SettingsChanged& changed) {
    if (changed.plan_mode) state.is_planning = *changed.plan_mode;
    if (changed.limits) state.started.limits = *changed.limits;
    if (changed.model) use_model(*changed.model, changed.context_window);
    if (!changed.settings.is_null()) state.started.settings = state.past_settings.emplace_back(changed.settings);
    if (!changed.sampling.is_null()) state.posed.sampling = changed.sampling;
    if (changed.check && state.started.task.is_object()) {
      state.started.task["check"] = *changed.check;
      state.judgements.clear();
      state.check = CheckState::running;
    }
    state.changes.push_back({changed, time});
  }

  void operator()(const event::CheckStarted& /*started*/) { state.check = CheckState::running; }

  void operator()(const event::CheckFinished& finished) { set_check_state(finished.state); }

  void operator()(const event::ResultChanged& changed) {
    set_check_state(changed.check);
    note_judgement({changed.outcome, changed.details, changed.check});
    if (!state.finished) return;
    const double seconds = state.finished->seconds;
    withdraw_ending();
    set_ending({changed.outcome, seconds, changed.details});
  }

  void operator()(const event::RunFinished& finished) {
    set_ending({finished.standing.value_or(finished.outcome), finished.seconds, finished.details});
    if (finished.turn) end_turn(finished);
    if (!finished.turn && finished.outcome.verified && is_patch(finished.outcome.solution))
      note_judgement({finished.outcome, finished.details, CheckState::passed});
    if (!state.turns.empty()) state.turns.back().end_patch_file = state.patch_file;
    if (const std::string summary = string_member(member(finished.details, "repository"), "summary");
        !finished.turn && is_patch(finished.outcome.solution))
      state.tree.note_summary(state.current_turn.first_step, summary, {});
    state.seconds = std::max(state.seconds, finished.seconds);
    // Once the user has heard that it was not solved, a resumed session gets another step.
    if (state.outcome && !state.outcome->solved()) state.outcome.reset();
  }

  void operator()(const event::Warning& warning) {
    if (std::ranges::count(state.warnings, warning.text) == 0) state.warnings.push_back(warning.text);
  }

  void operator()(const event::HistoryShrunk& shrunk) {
    if (shrunk.blanked_steps > 0) {
      state.conversation.blank_outputs(static_cast<size_t>(shrunk.blanked_steps));
    } else {
      state.conversation.shrink_to(shrunk.bytes_after);
    }
    state.changes.push_back({shrunk, time});
  }

  void operator()(const event::HistorySummarised& summarised) {
    Step* step = end_request(summarised.usage, summarised.seconds);
    if (step == nullptr) return;
    step->requests.back().reply_seconds = summarised.seconds;
    ++step->summaries;
    step->changes.push_back({summarised, time});
    state.summary_tries = tuning::kSummaryTries;
    if (summarised.summary.empty()) return;
    state.conversation.replace_with_summary(static_cast<size_t>(summarised.replaced_steps), summarised.summary,
                                            summarised.variables);
  }

  void operator()(const event::SwitchedToText& switched) {
    state.conversation.switch_to_text(switched.instructions);
    for (StandingTurn& turn : state.turns) {
      if (turn.earlier_conversation.actions() == Actions::native)
        turn.earlier_conversation.switch_to_text(switched.instructions);
    }
    state.changes.push_back({switched, time});
  }

  void operator()(const event::FreshStart& fresh) {
    state.starts = fresh.start;
    state.strategy.begin_fresh_start();
    state.conversation = state.conversation.without_steps();
    state.changes.push_back({fresh, time});
  }

  void operator()(const event::PatchSaved& saved) {
    state.patch_file = saved.file;
    ++state.patches;
    if (state.check != CheckState::running) set_check_state(CheckState::not_run);
  }

  void operator()(const event::RequestSent& sent) {
    if (state.steps.empty() || state.steps.back().number() != sent.step) state.steps.push_back({.time = time});
    Step& step = *current_step();
    step.request = sent;
    state.pacing.note_model(sent.model);
    state.model.name = sent.model;
    state.model.api_url = sent.api_url;
    step.start = state.starts;
    step.requests.push_back({sent.reserved, state.resumptions});
    for (Totals* totals : {&state.totals, &step.totals}) totals->begin_request(sent.reserved);
    state.conversation.set_prefill(sent.prefill);
    if (sent.for_summary) ++state.summary_tries;
    for (const std::string& parameter : sent.dropped) {
      (*this)(event::Warning{dropped_parameter_warning(sent.model, parameter)});
      mark_dropped(state.posed.sampling, parameter);
    }
  }

  void operator()(const event::ReplyReceived& reply) {
    Step* step = end_request(reply.usage, reply.seconds);
    if (step == nullptr) return;
    step->requests.back().reply_seconds = reply.seconds;
    step->reply = reply;
    state.action = action_in(reply, *step);
    state.pacing.note(reply, *state.action);
  }

  void operator()(const event::SampleRejected& rejected) {
    Step* step = current_step();
    if (step == nullptr || !step->reply) return;
    step->samples.push_back({std::exchange(step->reply, std::nullopt)->text, rejected.verdict.feedback});
    ++state.rejected_samples;
    state.action.reset();
    note_verdict(rejected.verdict);
  }

  void operator()(const event::RequestFailed& failed) {
    Step* step = end_request(failed.usage, failed.seconds);
    if (step == nullptr) return;
    step->requests.back().failure = failed;
    if (step->request.for_summary) {
      if (failed.advice == Advice::correct || failed.advice == Advice::stop)
        state.summary_tries = tuning::kSummaryTries;
    } else if (failed.advice == Advice::correct) {
      // The server refused what the model wrote, so the step has no code and tells the model why.
      state.action = Action{.notes = {clip(failed.error, kRefusalBytes)}};
    }
    if (failed.advice == Advice::shrink)
      state.window.note_overflow(state.conversation, model_of(*step), step->request.reserved.output_tokens);
  }

  void operator()(const event::CodeStarted& code) {
    CodeRun* run = current_run();
    if (run == nullptr) return;
    if (!state.action || state.action->calls.empty()) state.action = Action{code.thought, code.code, code.repairs};
    run->code = code;
    if (run->tools.size() >= run->earlier_tools.size()) run->earlier_tools.swap(run->tools);
    run->tools.clear();
    run->tool_calls = 0;
    run->ran.reset();
    run->cut.reset();
  }

  void operator()(const event::ToolCalled& called) {
    CodeRun* run = running_code();
    if (run == nullptr) return;
    ++run->tool_calls;
    if (!state.turns.empty()) note_tool_call(called, state.turns.back());
    if (state.keeps_all_tool_calls || run->tools.size() < kToolCallsKept) run->tools.push_back({called});
    if (!state.keeps_all_tool_calls) shorten_tool_use(run->tools.back());
  }

  void operator()(const event::ToolReturned& returned) {
    if (!state.turns.empty()) note_tool_result(returned, state.turns.back());
    CodeRun* run = running_code();
    if (run == nullptr || run->tools.empty() || run->tool_calls != std::ssize(run->tools)) return;
    run->tools.back().result = returned;
    if (!state.keeps_all_tool_calls) shorten_tool_use(run->tools.back());
  }

  void operator()(const event::CodeFinished& ran) {
    if (CodeRun* run = running_code()) run->ran = ran;
  }

  void operator()(const event::CodeCut& cut) {
    if (CodeRun* run = running_code()) run->cut = cut;
  }

  void operator()(const event::CallFinished& finished) {
    CodeRun* run = current_run();
    if (run == nullptr) return;
    run->finished = finished;
    run->patch_file = state.settled_patch_file = state.patch_file;
    run->earlier_tools.clear();
    note_verdict(finished.verdict);
  }

  void operator()(const event::StepFinished& finished) {
    Step* step = current_step();
    if (step == nullptr) return;
    if (const CodeRun* run = step->unfinished_run())
      (*this)(event::CallFinished{finished.step, run->output(), finished.verdict});
    step->finished = finished;
    const Action action = std::exchange(state.action, std::nullopt).value_or(Action{});
    if (action.is_answer) step->words = action.thought;
    const StepResult result{step->result().execution, finished.verdict};
    note_verdict(finished.verdict);
    state.strategy.note(action, result, !state.conversation.prefill().empty());
    const ActionFormat& format = format_of(state.conversation.actions());
    state.conversation.append(format.reply_for(action), format.results_for(action, results_of(*step), finished));
    state.conversation.remark(std::exchange(state.pending_note, {}));
    state.replies_without_code = action.code.empty() ? state.replies_without_code + 1 : 0;
    state.outcome = outcome_after(result);
    state.summary_tries = 0;
    ++state.next_step;
  }

 private:
  static ModelInfo model_of(const Step& step) { return {step.request.model, step.request.api_url}; }

  [[nodiscard]] int64_t last_step() const { return state.next_step - 1; }

  /// Nothing only in a damaged journal, where a step's events come before any request.
  Step* current_step() {
    if (state.steps.empty()) return nullptr;
    std::ranges::move(std::exchange(state.changes, {}), std::back_inserter(state.steps.back().changes));
    return &state.steps.back();
  }

  /// The step's code that has started and not finished, if there is any.
  CodeRun* running_code() {
    Step* step = current_step();
    return step == nullptr || step->unfinished_run() == nullptr ? nullptr : &step->runs.back();
  }

  /// That, or else the step's next.
  CodeRun* current_run() {
    if (CodeRun* run = running_code(); run != nullptr || state.steps.empty()) return run;
    Step& step = state.steps.back();
    return &step.runs.emplace_back(CodeRun{step.number(), step.start});
  }

  static std::vector<item::ToolResult> results_of(const Step& step) {
    std::vector<item::ToolResult> results;
    for (const CodeRun& run : step.runs)
      results.push_back({"", run.finished->result, run.images(), run.execution().end != StepEnd::completed});
    return results;
  }

  void note_verdict(const std::optional<Verdict>& verdict) {
    if (!verdict || verdict->answer.empty()) return;
    if (!state.best || verdict->checks_passed >= state.best->checks_passed) state.best = verdict;
  }

  Step* end_request(const Usage& usage, double seconds) {
    state.totals.end_request(usage, seconds);
    Step* step = current_step();
    if (step == nullptr) return nullptr;
    step->totals.end_request(usage, seconds);
    step->requests.back().usage = usage;
    // A request for a summary holds more than the conversation.
    if (!step->request.for_summary) state.window.learn(state.conversation, model_of(*step), usage);
    return step;
  }

  void use_model(const std::string& name, std::optional<int64_t> context_window) {
    if (!state.model.name.empty() && name != state.model.name) state.window.forget_overflows();
    state.model.name = name;
    state.model.context_window = context_window;
  }

  void set_check_state(CheckState check) { state.check = state.check_command().empty() ? CheckState::none : check; }

  void forget_judgements() {
    state.judgements.clear();
    if (state.check != CheckState::running) set_check_state(CheckState::not_run);
  }

  void note_judgement(Judgement judgement) {
    std::erase_if(state.judgements,
                  [&](const Judgement& old) { return old.outcome.solution == judgement.outcome.solution; });
    state.judgements.push_back(std::move(judgement));
  }

  void end_turn(const event::RunFinished& finished) {
    state.changes.push_back({*finished.turn, time});
    // Otherwise the model would take up the last message again, as if it were still waiting.
    if (finished.outcome.stop_reason == StopReason::interrupted)
      state.conversation.add_user_message("[note from smith] Your turn was interrupted here.");
    state.settled_patch_file = state.patch_file;
    if (finished.standing) {
      if (const Judgement* known = state.judgement_of(finished.standing->solution)) set_check_state(known->check);
    } else if (!finished.turn->verdict.empty()) {
      note_judgement({finished.outcome, finished.details, state.check});
      if (!finished.turn->summary.empty()) state.last_summary = finished.turn->summary;
      state.tree.note_summary(state.current_turn.first_step, finished.turn->summary, finished.turn->files);
    }
  }

  void set_ending(event::RunFinished ending) {
    for (const Json& warning : member(ending.details, "warnings"))
      if (warning.is_string()) (*this)(event::Warning{warning.get<std::string>()});
    state.finished = std::move(ending);
  }

  void withdraw_ending() {
    // These were about a result that no longer stands.
    for (const Json& warning : member(state.ending().details, "warnings"))
      if (warning.is_string()) std::erase(state.warnings, warning.get<std::string>());
    state.finished.reset();
  }

  [[nodiscard]] Action action_in(const event::ReplyReceived& reply, const Step& step) const {
    const Ending whole = state.stops_at_fence(state.conversation) ? Ending::at_fence : Ending::whole;
    const bool may_be_draft = state.pacing.may_be_reasoning(reply, state.posed.fresh_starts);
    const Ending cut = may_be_draft ? Ending::cut_maybe_reasoning : Ending::cut;
    const ReplyContext context{reply.truncated || reply.closed ? cut : whole, state.posed.fresh_starts,
                               model_of(step).identity(), state.started.is_conversation};
    Action action = format_of(state.conversation.actions()).read(reply, context);
    if (reply.closed) action.notes.emplace_back("It had begun to repeat itself, and was stopped.");
    return action;
  }

  /// How the turn ends, if this step ends it.
  [[nodiscard]] std::optional<Outcome> outcome_after(const StepResult& result) const {
    const std::optional<Verdict>& verdict = result.verdict;
    if (verdict && verdict->accepted) return Outcome{StopReason::solved, verdict->verified, verdict->answer};
    if (verdict && verdict->stop_reason)
      return Outcome{*verdict->stop_reason, false, verdict->answer, verdict->feedback, verdict->review};
    if (const std::optional<std::string>& reason = result.execution.gave_up)
      return state.unsolved({StopReason::gave_up, "the model gave up: " + clip(*reason, kGivingUpBytes)});
    if (!state.strategy.stuck()) return std::nullopt;
    const int repeats = state.strategy.repeats();
    return state.unsolved({StopReason::stuck, state.replies_without_code > repeats
                                                  ? fmt::format("the model's last {} replies held no code to run",
                                                                state.replies_without_code)
                                                  : fmt::format("the model repeated itself {} times", repeats)});
  }
};

}  // namespace

void SessionState::apply(const Event& event, const std::string& timestamp, double clock) {
  seconds = std::max(seconds, clock);
  std::visit(Fold{*this, timestamp}, event);
}

void SessionState::shorten_tool_calls() {
  keeps_all_tool_calls = false;
  for (Step& step : steps) {
    for (CodeRun& run : step.runs) {
      run.tools.resize(std::min(run.tools.size(), kToolCallsKept));
      for (ToolUse& use : run.tools) shorten_tool_use(use);
      run.earlier_tools.clear();
    }
  }
}

}  // namespace smith::agent
