#include "agent/loop/samples.h"

#include <utility>

#include "agent/tactics/tuning.h"

namespace smith::agent {
namespace {

constexpr std::string_view kRanTooLong = "It ran for more than";

bool draws_samples(const SessionState& state, const ModelInfo& model) {
  const Step& step = state.steps.back();
  // The first reply stands alone, so that a model which is right at once sees no difference.
  return model.draws_samples && state.posed.fresh_starts && state.next_step > 1 && state.conversation.steps() == 0 &&
         state.action->calls.empty() && step.reply && step.runs.empty();
}

/// Whether so many more replies like the step's own would leave each later step as much as this one has had.
bool fits_share(const SessionState& state, int64_t more, int64_t later_steps) {
  const Totals& drawn = state.steps.back().totals;
  const auto fits = [&](int64_t spent, int64_t left) {
    return spent * later_steps + more * spent / drawn.requests() <= left;
  };
  return fits(drawn.usage().input_tokens, state.budget().input_left()) &&
         fits(drawn.usage().output_tokens, state.budget().output_left());
}

double seconds_for_sample(const SessionState& state) {
  double seconds = tuning::kSampleSeconds;
  for (const Step& step : state.steps) {
    for (const Sample& sample : step.samples) seconds *= sample.feedback.starts_with(kRanTooLong) ? 2 : 1;
  }
  return seconds;
}

}  // namespace

Result<> screen_sample(const SessionState& state, const Seams& seams, const Deadline& deadline) {
  if (!draws_samples(state, seams.model.info())) return {};
  const Step& step = state.steps.back();
  const auto drawn = std::ssize(step.samples) + 1;
  // Room for two, since a reservation is larger than what the request then takes.
  if (drawn >= tuning::kMostSamples || !fits_share(state, 2, 0)) return {};
  const bool is_prefilled = !step.request.prefill.empty();
  // A server that is set to be greedy would only say it again.
  if (!is_prefilled && drawn > 1 && step.samples.back().text == step.reply->text) return {};

  const double seconds = seconds_for_sample(state);
  const Deadline quick = deadline.within(Seconds(seconds));
  Result<std::optional<Verdict>> verdict =
      seams.verifier.review(state.action->code, {.end = StepEnd::completed}, quick);
  seams.verifier.reset();
  SMITH_TRY(deadline.check());
  // An endless loop would take a whole step's time limit, so it gives way even if it was to be the step's last.
  const bool is_slow = !verdict && !quick.check();
  if (is_slow) verdict = Verdict{.feedback = fmt::format("{} {} s.", kRanTooLong, seconds)};
  std::optional<Verdict> judged = SMITH_TRY(std::move(verdict));
  if (!is_slow && !fits_share(state, 1, state.steps_left() - 1)) return {};
  // Without a prefill, code that defines no answer may be meant to explore, or to submit a text.
  if (judged ? judged->ends_task() : !is_prefilled) return {};
  return seams.events.record(event::SampleRejected{
      state.next_step, std::move(judged).value_or(Verdict{.feedback = "It holds no whole answer."})});
}

}  // namespace smith::agent
