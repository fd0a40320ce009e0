#include "agent/state/session_state.h"

namespace smith::agent {

std::vector<event::RequestFailed> Step::failures() const {
  std::vector<event::RequestFailed> found;
  for (const RequestRecord& each : requests)
    if (each.failure) found.push_back(*each.failure);
  return found;
}

Execution CodeRun::execution() const {
  return ran ? ran->execution() : Execution{code ? StepEnd::undone : StepEnd::refused, cut ? cut->output : ""};
}

std::string CodeRun::output() const {
  if (!ran) return execution().output;
  std::string text = ran->output;
  for (const item::ImageFile& image : ran->images)
    text = stacked(text, fmt::format("[an image of {}x{} pixels]", image.width, image.height));
  for (const std::string& why : ran->images_left_out) text = stacked(text, fmt::format("[{}]", why));
  return text;
}

std::vector<item::ImageFile> CodeRun::images() const { return ran ? ran->images : std::vector<item::ImageFile>(); }

std::string Step::code() const {
  std::vector<std::string> codes;
  for (const CodeRun& run : runs)
    if (run.code) codes.push_back(run.code->code);
  return join(codes, "\n\n");
}

StepResult Step::result() const {
  StepResult last;
  for (const CodeRun& run : runs) {
    if (!run.code) continue;
    last.execution = run.execution();
    last.execution.output = run.output();
    if (run.finished && run.finished->verdict) last.verdict = run.finished->verdict;
  }
  return last;
}

std::string Step::output() const {
  if (finished) return finished->observation;
  std::vector<std::string> parts;
  for (const CodeRun& run : runs) parts.push_back(run.finished ? run.finished->result : run.output());
  return join(parts, "\n");
}

std::string Step::output_of(const CodeRun& run) const {
  if (runs.size() == 1) return output();
  const std::string own = run.finished ? run.finished->result : run.output();
  return finished && &run == &runs.back() ? stacked(own, join(finished->notes, "\n")) : own;
}

std::string Step::prose() const {
  if (!reply) return "";
  return reply->items.is_null() ? reply->text : joined_text<item::Text>(reply_items());
}

double Step::code_seconds() const {
  double sum = 0;
  for (const CodeRun& run : runs) sum += run.seconds();
  return sum;
}

const event::RunFinished& SessionState::ending() const {
  static const event::RunFinished kInterrupted{.outcome = {.stop_reason = StopReason::interrupted}};
  return finished ? *finished : kInterrupted;
}

const Judgement* SessionState::judgement_of(const std::string& patch) const {
  const auto found = std::find_if(judgements.rbegin(), judgements.rend(),
                                  [&](const Judgement& each) { return each.outcome.solution == patch; });
  return patch.empty() || found == judgements.rend() ? nullptr : &*found;
}

// Work on a repository quotes code before acting on it, so only a task of one short answer may stop at a fence.
bool SessionState::stops_at_fence(const Conversation& sent) const {
  if (sent.actions() == Actions::native) return false;
  return !sent.prefill().empty() || (posed.fresh_starts && pacing.stops_at_fence());
}

}  // namespace smith::agent
