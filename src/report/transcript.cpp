#include "report/transcript.h"

#include <algorithm>

#include "base/clip.h"

namespace smith::report {
namespace {

constexpr size_t kToolCallsKept = 30;
constexpr size_t kToolTextBytes = 2'000;

/// Files one event in a transcript.
struct Filer {
  Transcript& run;
  const std::string& time;

  void operator()(const event::RunStarted& started) {
    run.started = started;
    run.time = time;
  }
  void operator()(const event::ProblemPosed& posed) { run.posed = posed; }
  void operator()(const event::PatchSaved& saved) { run.patch_file = saved.file; }
  void operator()(const event::RunFinished& finished) { run.finished = finished; }
  void operator()(const event::HistoryShrunk& shrunk) { run.interludes.push_back({shrunk, time}); }

  void operator()(const event::Warning& warning) {
    if (std::ranges::find(run.warnings, warning.text) == run.warnings.end()) run.warnings.push_back(warning.text);
  }

  void operator()(const event::FreshAttempt& fresh) {
    run.attempts = fresh.attempt;
    run.interludes.push_back({fresh, time});
  }

  void operator()(const event::RunResumed& resumed) {
    // These were about a result that no longer stands.
    for (const Json& warning : member(run.ending().details, "warnings"))
      if (warning.is_string()) std::erase(run.warnings, warning.get<std::string>());
    run.finished.reset();
    run.started.limits = resumed.limits;
    if (!resumed.sampling.is_null()) run.posed.sampling = resumed.sampling;
    if (!resumed.walls.is_null()) run.posed.walls = resumed.walls;
    ++run.resumptions;
    run.interludes.push_back({resumed, time});
  }

  void operator()(const event::RequestSent& sent) {
    if (run.steps.empty() || run.steps.back().request.step != sent.step) run.steps.push_back({.time = time});
    Step& step = run.steps.back();
    step.request = sent;
    step.attempt = run.attempts;
    take_interludes(step);
  }

  template <class StepEvent>
  void operator()(const StepEvent& event) {
    if (run.steps.empty()) return;
    take_interludes(run.steps.back());
    add(event, run.steps.back());
  }

  void take_interludes(Step& step) {
    for (Interlude& interlude : std::exchange(run.interludes, {})) step.interludes.push_back(std::move(interlude));
  }

  static void add(const event::RequestFailed& failed, Step& step) { step.failures.push_back(failed); }
  static void add(const event::ReplyReceived& reply, Step& step) { step.reply = reply; }
  static void add(const event::CodeFinished& ran, Step& step) { step.ran = ran; }
  static void add(const event::CodeCut& cut, Step& step) { step.cut = cut; }
  static void add(const event::StepFinished& finished, Step& step) { step.finished = finished; }

  static void add(const event::CodeStarted& code, Step& step) {
    step.code = code;
    step.tools.clear();
    step.tool_calls = 0;
    step.ran.reset();
    step.cut.reset();
    step.finished.reset();
  }

  void add(const event::ToolCalled& called, Step& step) const {
    ++step.tool_calls;
    if (run.keeps_all_tool_calls || step.tools.size() < kToolCallsKept)
      step.tools.push_back({{kept(called.name), kept(called.arguments)}});
  }

  void add(const event::ToolReturned& returned, Step& step) const {
    if (!step.tools.empty() && step.tool_calls == std::ssize(step.tools))
      step.tools.back().result = {kept(returned.text), returned.is_error, returned.seconds};
  }

  [[nodiscard]] std::string kept(const std::string& text) const {
    return run.keeps_all_tool_calls || text.size() <= kToolTextBytes ? text : clip(text, kToolTextBytes);
  }
};

}  // namespace

std::string Step::output() const {
  return finished ? finished->observation : ran ? ran->output : cut ? cut->output : "";
}

void Transcript::add(const Event& event, const std::string& when) {
  totals.add(event);
  std::visit(Filer{*this, when}, event);
  if (!steps.empty()) steps.back().totals.add(event);
}

const event::RunFinished& Transcript::ending() const {
  static const event::RunFinished kInterrupted{.outcome = {.stop_reason = StopReason::interrupted}};
  return finished ? *finished : kInterrupted;
}

}  // namespace smith::report
