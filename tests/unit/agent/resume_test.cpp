#include <random>

#include <gtest/gtest.h>

#include "fakes.h"

namespace smith::agent {
namespace {

/// A world whose server answers by the number of answers that the run's journal holds.
struct Scripted : fakes::World {
  explicit Scripted(unsigned seed) {
    std::mt19937 random(seed);
    problem.tactics.fresh_starts = random() % 2 == 0;
    limits = {.steps = 12,
              .input_tokens = 4'000 + static_cast<int64_t>(random() % 30'000),
              .output_tokens = 3'000,
              .seconds = 1e6};
    if (random() % 2 == 0) model.context_window = 2'000;
    model.draws_samples = seed % 2 == 0;
    for (int count = 0; count < 200; ++count) moves.push_back(random() % 24);
    server = [this](const Request& request) {
      return move(request, moves.at(all<event::ReplyReceived>().size() + all<event::RequestFailed>().size()));
    };
  }

  [[nodiscard]] RequestResult move(const Request& request, size_t kind) const {
    if (kind == 0) return say(request, fakes::block("answer 9"));
    if (kind == 1) return fakes::failed(Advice::retry, {.input_tokens = 7});
    if (kind == 2) return fakes::failed(Advice::correct);
    if (kind == 3) return say(request, "Only words.");
    if (kind == 4)
      return say(request, fakes::block("x") + "\n" + std::string(60, 'a') + " and so on " + std::string(60, 'b'));
    if (kind < 10) return say(request, fakes::block(fmt::format("answer {}", kind % 3)));
    return say(request, fakes::block(kind < 18 ? fmt::format("big {}", kind % 4 + 1) : "again"));
  }

  Outcome resume(std::span<const Event> journal, std::string note = {}) {
    events.assign(journal.begin(), journal.end());
    events.emplace_back(event::RunResumed{.limits = limits, .note = std::move(note)});
    return solve(std::vector(events));
  }

  std::vector<size_t> moves;
};

std::string text_of(const fakes::World::Sent& sent) {
  Json messages;
  for (const Message& message : sent.messages) messages.push_back({schema::name_of(message.role), message.text()});
  return to_text({messages, sent.cap, sent.temperature, sent.stop});
}

TEST(Resume, FromAnyEventItSendsTheRequestsThatWereLeftAndEndsAlike) {
  size_t shrinkings = 0;
  size_t fresh_starts = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    Scripted whole(seed);
    const Outcome expected = whole.solve();
    shrinkings += whole.all<event::HistoryShrunk>().size();
    fresh_starts += whole.all<event::FreshStart>().size();
    size_t answered = 0;
    for (size_t kept = 1; kept <= whole.events.size(); ++kept) {
      if (std::holds_alternative<event::RequestSent>(whole.events[kept - 1])) {
        ++answered;
        continue;
      }
      SCOPED_TRACE(fmt::format("seed {}, after {} events", seed, kept));
      Scripted rest(seed);
      const Outcome outcome = rest.resume(std::span(whole.events).first(kept));
      ASSERT_EQ(to_text(schema::write(outcome)), to_text(schema::write(expected)));
      ASSERT_EQ(answered + rest.sent.size(), whole.sent.size());
      for (size_t at = 0; at < rest.sent.size(); ++at)
        ASSERT_EQ(text_of(rest.sent[at]), text_of(whole.sent[answered + at]));
    }
  }
  EXPECT_GT(shrinkings, 5U);
  EXPECT_GT(fresh_starts, 5U);
}

TEST(Resume, ARequestInFlightIsChargedItsReservationOnce) {
  const event::RequestSent lost{.step = 1, .reserved = {.input_tokens = 10, .output_tokens = 2'900, .estimated = true}};
  Scripted world(1);
  world.resume(std::vector<Event>{lost, event::RunResumed{}});
  EXPECT_LE(world.sent.at(0).cap, 100);
}

TEST(Resume, AStuckRunGetsAnotherStepOnlyOnceThatWasReported) {
  Scripted stuck(1);
  stuck.problem.tactics.fresh_starts = false;
  stuck.moves.assign(200, 23);
  const Outcome outcome = stuck.solve();
  ASSERT_EQ(outcome.stop_reason, StopReason::stuck);
  std::vector<Event> journal = stuck.events;
  stuck.moves.assign(200, 0);
  EXPECT_EQ(stuck.resume(journal).stop_reason, StopReason::stuck);

  journal.emplace_back(event::RunFinished{outcome});
  EXPECT_TRUE(stuck.resume(journal, "Mind the gap.").solved());
  EXPECT_TRUE(stuck.sent.back().messages.back().text().ends_with("\nMind the gap."));
}

}  // namespace
}  // namespace smith::agent
