// The loop, the routing and the wire formats together, over HTTP, against a server that keeps its own accounts.
// scripts/test-ceilings makes 10,000 of these runs.

#include <array>
#include <iostream>
#include <map>
#include <string>

#include <gtest/gtest.h>

#include "agent/fakes.h"
#include "base/environment.h"
#include "llm/routing/routed_model.h"
#include "report/report.h"
#include "session/billing_server.h"

namespace smith::session {
namespace {

constexpr std::array kBilledApis{llm::Api::chat, llm::Api::anthropic, llm::Api::responses};

/// Only the interpreter, the verifier and the journal's file are fakes.
class BilledRun : public agent::fakes::World {
 public:
  explicit BilledRun(unsigned seed) : api(kBilledApis.at(seed % kBilledApis.size())), billing(api, seed), dice_(~seed) {
    problem = {dice_.text(dice_.pick(1, 200)), dice_.text(dice_.pick(1, 400)), {dice_.chance(20)}};
    limits = {dice_.pick(1, 10), dice_.pick(1, dice_.chance(50) ? 6'000 : 40'000),
              dice_.pick(1, dice_.chance(50) ? 2'000 : 30'000), 1'000};
    if (dice_.chance(50)) limits.cost_usd = static_cast<double>(dice_.pick(0, 800)) * 1e-4;
    // Enough to fill a small window several times.
    if (billing.window < 10'000 && dice_.chance(60))
      limits = {dice_.pick(10, 25), dice_.pick(20'000, 70'000), dice_.pick(3'000, 300'000), 1'000};
    model.actions = dice_.chance(70) ? Actions::native : Actions::text;
    endpoints_.push_back(std::make_unique<llm::Endpoint>(target(), llm::ModelSettings{}, [](std::string_view) {}));
    routed_.emplace(endpoints_, limiter_);
  }

  /// Some runs are killed between a response and its line in the journal, and then resumed.
  Outcome finish() {
    journal_fails = [this](const Event& event) {
      const bool responds = std::holds_alternative<event::ReplyReceived>(event) ||
                            std::holds_alternative<event::HistorySummarised>(event);
      return responds && dice_.chance(5);
    };
    Outcome outcome = solve();
    while (outcome.stop_reason == StopReason::sandbox_error && ++billing.seen["kill"] < 20) {
      events.emplace_back(event::RunResumed{.limits = limits});
      outcome = solve(std::vector(events));
    }
    return outcome;
  }

  RequestResult complete(const Request& request) override {
    RequestResult result = routed_->complete(request);
    if (!result.reply) result.reply.error().wait = {};  // Backing off would only slow the test.
    return result;
  }
  std::optional<int64_t> count_input(const Request& request) override { return routed_->count_input(request); }
  [[nodiscard]] ModelInfo info() const override { return routed_->info(); }

  llm::Api api;
  testing::BillingServer billing;

 private:
  llm::Target target() {
    const llm::Rates rates{billing.input_rate, billing.output_rate};
    llm::Provider provider{.api = api, .hides_reasoning = billing.hides_reasoning, .count_path = "/input_tokens"};
    provider.actions = model.actions;
    return {.label = "billed",
            .model = "billed",
            .provider = provider,
            .url = testing::must(http::parse_url(http_.url + "/v1")),
            .context_window = dice_.chance(50) ? std::optional(billing.window) : std::nullopt,
            .prices = llm::PriceTiers{rates, {{{rates.input * 3, rates.output * 3}, billing.tier}}}};
  }

  testing::Dice dice_;
  testing::CannedServer http_{
      [this](const std::string& request, size_t /*number*/) { return billing.answer(request); }};
  std::vector<std::unique_ptr<llm::Endpoint>> endpoints_;
  llm::RateLimiter limiter_{std::nullopt};
  std::optional<llm::RoutedModel> routed_;
};

/// The bill is within what the report says, and that is within the ceilings.
void expect_within_ceilings(const BilledRun& run) {
  const Json report = report::report_json(run.state);
  const testing::BillingServer::Bill& bill = run.billing.bill;
  const double cost = report["cost_usd"].is_null() ? 0 : report["cost_usd"].get<double>();
  EXPECT_LE(bill.input, report["total_input_tokens"].get<int64_t>());
  EXPECT_LE(bill.output, report["total_output_tokens"].get<int64_t>());
  EXPECT_LE(bill.dollars, cost + 1e-12);
  EXPECT_LE(bill.requests, report["total_requests"].get<int64_t>());
  EXPECT_LE(report["iterations"].get<int64_t>(), run.limits.steps);
  EXPECT_LE(report["total_input_tokens"].get<int64_t>(), run.limits.input_tokens);
  EXPECT_LE(report["total_output_tokens"].get<int64_t>(), run.limits.output_tokens);
  EXPECT_LE(cost, run.limits.cost_usd.value_or(1e9));
  EXPECT_TRUE(run.all<event::Warning>().empty()) << "a request took more than was reserved";
  if (report["usage_estimated"] == true) return;
  EXPECT_EQ(bill.input, report["total_input_tokens"].get<int64_t>());
  EXPECT_EQ(bill.output, report["total_output_tokens"].get<int64_t>());
}

TEST(CeilingsOnTheWire, HoldWithRandomBudgetsAndFaults) {
  const unsigned runs = std::stoul(environment("SMITH_CEILING_RUNS").value_or("120"));
  std::map<std::string, int64_t> seen;
  for (unsigned seed = 0; seed < runs && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    BilledRun run(seed);
    ++seen[fmt::format("ended as {}", schema::name_of(run.finish().stop_reason))];
    expect_within_ceilings(run);
    ++seen[fmt::format("runs on {}", schema::name_of(run.api))];
    seen["requests"] += run.billing.bill.requests;
    seen["summaries"] += std::ssize(run.all<event::HistorySummarised>());
    for (const auto& [what, times] : run.billing.seen) seen[what] += times;
  }
  for (const auto& [what, times] : seen) std::cout << fmt::format("{:>8} {}\n", times, what);
  for (const char* what :
       {"ended as solved", "ended as steps", "ended as input_tokens", "ended as output_tokens", "ended as cost",
        "count", "kill", "summaries", "no answer", "broken stream", "error before output", "error after output"})
    EXPECT_GT(seen[what], 0) << what;
}

}  // namespace
}  // namespace smith::session
