// The loop and the report together, against a server that keeps its own accounts.

#include <map>
#include <random>

#include <gtest/gtest.h>

#include "agent/fakes.h"
#include "report/report.h"

namespace smith::report {
namespace {

using agent::fakes::block;
using agent::fakes::failed;

class RandomRun : public agent::fakes::World {
 public:
  explicit RandomRun(unsigned seed) : random_(seed) {
    problem = {text(pick(0, 600)), text(pick(1, 600)), {chance(50)}};
    limits = {pick(1, 25), pick(1, chance(50) ? 6'000 : 60'000), pick(1, 3'000), 1'000};
    if (chance(40)) limits.cost_usd = static_cast<double>(pick(0, 400)) * 1e-4;
    reports_usage_ = chance(50) ? 100 : pick(0, 100);
    faults_ = chance(50) ? 0 : pick(0, 40);
    choose_model();
    server = [this](const Request& request) { return serve(request); };
  }

  Usage billed{.cost_usd = 0};  ///< The truth.
  bool all_reported = true;

 private:
  int64_t pick(int64_t low, int64_t high) { return low + static_cast<int64_t>(random_() % (high - low + 1)); }
  bool chance(int64_t percent) { return pick(0, 99) < percent; }

  std::string text(int64_t characters) {
    constexpr std::array kCharacters{"a", "b", " ", "7", "é", "漢", "🙂"};
    std::string result;
    while (characters-- > 0) result += kCharacters.at(static_cast<size_t>(pick(0, 6)));
    return result;
  }

  /// Tokens of one to six bytes. An erratic tokenizer has a rate for each text, so no earlier rate predicts the next.
  void choose_model() {
    model.name += "'";
    model.price = Price{static_cast<double>(pick(0, 5)) * 1e-6, static_cast<double>(pick(0, 25)) * 1e-6};
    window_ = chance(30) ? pick(1'000, 9'000) : 1'000'000;
    model.context_window = chance(50) ? std::optional(window_) : std::nullopt;
    preamble_ = pick(0, 120);
    tokens = [width = pick(0, 6)](std::string_view piece) {
      const auto bytes = width > 0 ? width : static_cast<int64_t>(1 + std::hash<std::string_view>{}(piece) % 2 * 5);
      return (std::ssize(piece) + bytes - 1) / bytes;
    };
  }

  std::string reply() {
    switch (pick(0, 7)) {
      case 0:
        return text(pick(0, 2'000));
      case 1:
        return "```python\n" + std::string(5'000, 'z');
      case 2:
        return "<think>" + text(pick(0, 500)) + "</think>" + block("same");
      case 3:
        return block(fmt::format("big {}", pick(0, 8)));
      default:
        return block(fmt::format("answer {} #{}", pick(0, 9), text(pick(0, 40)))) + text(pick(0, 80));
    }
  }

  RequestResult serve(const Request& request) {
    if (input_of(request.messages) > window_) return failed(Advice::shrink);
    if (chance(faults_)) {
      if (chance(30)) choose_model();  // A fallback.
      return failed(chance(5) ? Advice::stop : Advice::retry);
    }
    RequestResult attempt = say(request, reply());
    Usage& usage = attempt.usage;
    usage.input_tokens += preamble_;
    if (chance(10)) usage.output_tokens = request.max_output_tokens;  // Hidden reasoning.
    billed.input_tokens += usage.input_tokens;
    billed.output_tokens += usage.output_tokens;
    *billed.cost_usd += static_cast<double>(usage.input_tokens) * model.price->input +
                        static_cast<double>(usage.output_tokens) * model.price->output;
    const bool cut = chance(faults_);
    if (cut || !chance(reports_usage_)) {
      usage = {.input_tokens = request.max_input_tokens, .output_tokens = request.max_output_tokens, .estimated = true};
      all_reported = false;
    }
    return cut ? failed(chance(50) ? Advice::retry : Advice::correct, usage) : attempt;
  }

  std::mt19937 random_;
  int64_t reports_usage_ = 0;
  int64_t faults_ = 0;
  int64_t window_ = 0;
  int64_t preamble_ = 0;
};

TEST(Ceilings, HoldInAThousandRandomRunsAndTheReportAgreesWithTheServer) {
  std::map<StopReason, int> endings;
  for (unsigned seed = 0; seed < 1'000; ++seed) {
    SCOPED_TRACE(seed);
    RandomRun run(seed);
    ++endings[run.solve().stop_reason];
    agent::SessionState state;
    for (const Event& event : run.events) state.apply(event, "now");
    const Json json = report_json(state);
    const int64_t input = json["total_input_tokens"];
    const int64_t output = json["total_output_tokens"];
    const double cost = json["cost_usd"].is_null() ? 0 : json["cost_usd"].get<double>();

    ASSERT_LE(json["iterations"].get<int64_t>(), run.limits.steps);
    ASSERT_LE(input, run.limits.input_tokens);
    ASSERT_LE(output, run.limits.output_tokens);
    ASSERT_LE(cost, run.limits.cost_usd.value_or(1e9));
    ASSERT_GE(input, run.billed.input_tokens);
    ASSERT_GE(output, run.billed.output_tokens);
    ASSERT_GE(cost, *run.billed.cost_usd - 1e-12);
    ASSERT_EQ(json["total_requests"].get<size_t>(), run.sent.size());
    ASSERT_EQ(json["usage_estimated"].get<bool>(), !run.all_reported);
    ASSERT_TRUE(!run.all_reported || (input == run.billed.input_tokens && output == run.billed.output_tokens));
    ASSERT_TRUE(run.all<event::Warning>().empty()) << "a request took more than was reserved";
  }
  for (const StopReason reason : {StopReason::solved, StopReason::steps, StopReason::input_tokens,
                                  StopReason::output_tokens, StopReason::cost, StopReason::model_error})
    EXPECT_GE(endings[reason], 10) << schema::name_of(reason);
}

}  // namespace
}  // namespace smith::report
