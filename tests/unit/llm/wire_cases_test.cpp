// Responses in many providers' shapes, each with the reaction that it calls for.

#include <set>

#include <gmock/gmock.h>

#include "base/text.h"
#include "base/text_file.h"
#include "llm/wire/response_reader.h"
#include "support/results.h"
#include "support/shared_data.h"

namespace smith::llm {
namespace {

// A request of at most 5000 tokens in and 1024 out. A tilde marks an estimate.
const std::map<std::string, std::string> kReactions{
    {"openai-usage-after-finish", "'Hi' 2000/70 cached=1920"},
    {"sse-framing", "'é世' ~5000/13"},
    {"stream-cut", "transient ~5000/14"},
    {"proxy-html", "transient 0/0"},
    {"retry-after-date", "transient wait=30 0/0"},
    {"unsolicited-tool-call", R"x('' python{"code":"print(1)"} 50/12)x"},
    {"openai-reasoning-used-cap", "'' truncated 40/256"},
    {"openai-max-tokens", "parameter max_tokens 0/0"},
    {"openai-stop", "parameter stop 0/0"},
    {"openai-temperature", "parameter temperature 0/0"},
    {"openai-rate", "rate_limit wait=1.25 0/0"},
    {"openai-quota", "exhausted 0/0"},
    {"openai-overflow", "overflow limit=128000 0/0"},
    {"anthropic-stream", "'Hi' reasoning='hmm' 3210/25 cached=3000"},
    {"anthropic-midstream", "transient ~3210/1024 cached=3000"},
    {"anthropic-529", "transient 0/0"},
    {"anthropic-spend-cap", "exhausted 0/0"},
    {"anthropic-credit", "exhausted 0/0"},
    {"anthropic-overflow", "overflow limit=200000 0/0"},
    {"anthropic-refusal", "fatal 90/0"},
    {"gemini-minute", "rate_limit wait=9 0/0"},
    {"gemini-day", "exhausted 0/0"},
    {"gemini-hidden-thinking", "'36' 20/996"},
    {"gemini-malformed-call", "malformed 300/0"},
    {"gemini-overflow", "overflow limit=1048575 0/0"},
    {"openrouter-comments-cost", "'ok' reasoning='think' 30/9 cost=0.00042"},
    {"openrouter-midstream", "transient ~5000/1024"},
    {"openrouter-200-error", "rate_limit 0/0"},
    {"openrouter-402-wait", "rate_limit wait=5 0/0"},
    {"openrouter-free-day", "exhausted 0/0"},
    {"groq-usage", "'ok' 18/2"},
    {"groq-tool-use-failed", R"x('' python{"code":"print(1)"} ~5000/1024)x"},
    {"groq-too-large", "overflow limit=6000 0/0"},
    {"groq-day", "rate_limit wait=578.016 0/0"},
    {"mistral-extra-field", "parameter max_completion_tokens 0/0"},
    {"mistral-content-array", "'42' reasoning='hmm' 12/8"},
    {"cerebras-minute", "rate_limit wait=12 0/0"},
    {"deepseek-blank-lines", "'ok' reasoning='hmm' 100/9 cached=64"},
    {"deepseek-resource", "transient 100/1"},
    {"deepseek-balance", "exhausted 0/0"},
    {"together-overflow-403", "overflow limit=8192 0/0"},
    {"vllm-stop-in-reasoning", "parameter stop 80/9"},
    {"ollama-silent-truncation", "'lT,' truncated 23/3 warned"},
    {"ollama-repeat-abort", "transient ~5000/40"},
    {"ollama-native-overflow", "overflow 0/0"},
    {"llama-overflow", "overflow limit=512 0/0"},
    {"llama-midstream", "transient ~5000/0"},
    {"llama-bad-key", "bad_key 0/0"},
};

std::string summarise(const Response& received) {
  constexpr auto kKinds = schema::names("unreachable", "transient", "rate_limit", "exhausted", "bad_key", "overflow",
                                        "parameter", "cap_too_large", "malformed", "fatal", "deadline");
  std::string text;
  if (received.reply) {
    text = fmt::format("'{}'{}", joined_text<item::Text>(received.reply->items),
                       received.reply->truncated ? " truncated" : "");
    for (const Item& each : received.reply->items)
      if (const auto* call = std::get_if<item::ToolCall>(&each)) text += " " + call->name + call->arguments;
    const std::string reasoning = joined_text<item::Reasoning>(received.reply->items);
    if (!reasoning.empty()) text += fmt::format(" reasoning='{}'", reasoning);
  } else {
    const Fault& fault = received.reply.error();
    text = kKinds.at(static_cast<size_t>(fault.kind));
    if (!fault.parameter.empty()) text += " " + fault.parameter;
    if (fault.wait) text += fmt::format(" wait={:g}", fault.wait->count());
    if (fault.limit) text += fmt::format(" limit={}", *fault.limit);
  }
  const Counts& counts = received.counts;
  text += fmt::format(" {}{}/{}", received.estimated ? "~" : "", counts.input.value(), counts.output.value());
  if (counts.cache_read > 0) text += fmt::format(" cached={}", counts.cache_read);
  if (counts.cost_usd) text += fmt::format(" cost={}", *counts.cost_usd);
  return received.warning.empty() ? text : text + " warned";
}

Expectation expectation_for(const Json& recorded, Providers providers) {
  const std::string id = string_member(recorded, "id");
  const Provider& provider = providers[string_member(recorded, "provider")];
  // Two of Ollama's are from its Chat Completions address.
  const bool ollama_as_chat = provider.api == Api::ollama && !contains(id, "native");
  const char* cap_field = id == "mistral-extra-field" ? "max_completion_tokens" : "max_tokens";
  return {.api = ollama_as_chat ? Api::chat : provider.api,
          .sent = {1024, cap_field, {"temperature", "stop", "stream_options"}, true},
          .max_input_tokens = 5000,
          .min_input_tokens = id == "ollama-silent-truncation" ? 100 : 10,
          .hides_reasoning = provider.hides_reasoning};
}

Response receive(const Expectation& expected, int status, const http::Headers& headers, std::string_view body,
                 size_t first, size_t rest) {
  ResponseReader reader(expected, status, headers, {});
  for (size_t size = first; !body.empty() && reader.wants_more(); size = rest) {
    reader.feed(body.substr(0, size));
    body.remove_prefix(std::min(size, body.size()));
  }
  return reader.finish();
}

TEST(WireCases, EachGetsItsReactionWhereverItIsSplit) {
  SMITH_SHARED_DATA(path, "provider-wire-cases.jsonl");
  const std::string lines = testing::must(read_text_file(path, 1 << 20));
  const Providers providers = testing::must(load_providers());
  ASSERT_EQ(split_lines(lines).size(), kReactions.size());
  for (const std::string_view line : split_lines(lines)) {
    const Json recorded = testing::must(parse_json(line));
    const std::string id = string_member(recorded, "id");
    const std::string body = string_member(recorded, "body");
    http::Headers headers;
    for (const auto& header : recorded["headers"].items()) headers.emplace_back(header.key(), header.value());
    const Expectation expected = expectation_for(recorded, providers);

    std::set<std::string> reactions{summarise(receive(expected, recorded["status"], headers, body, 1, 1))};
    for (size_t split_at = 1; split_at <= body.size(); ++split_at) {
      reactions.insert(summarise(receive(expected, recorded["status"], headers, body, split_at, body.size())));
    }
    EXPECT_THAT(reactions, ::testing::ElementsAre(kReactions.at(id))) << id << ": " << recorded["expect"];
  }
}

TEST(WireCases, APromptThatOllamaTruncatedIsAnOverflow) {
  const std::string_view body = R"({"system_fingerprint":"fp_ollama","choices":[{"finish_reason":"stop"}],)"
                                R"("usage":{"prompt_tokens":23,"completion_tokens":3}})";
  EXPECT_EQ(summarise(receive({.sent = {9}, .min_input_tokens = 100}, 200, {}, body, 9, 9)), "overflow 23/3 warned");
}

TEST(WireCases, AStreamThatOllamaEndsForRepeatingIsACutReply) {
  const auto after = [](int pieces) {
    std::string body;
    for (int piece = 0; piece < pieces; ++piece) body += "{\"response\":\"9\",\"done\":false}\n";
    return summarise(receive({.api = Api::ollama, .sent = {200}, .max_input_tokens = 50}, 200, {}, body, 9, 9));
  };
  EXPECT_EQ(after(31), "'" + std::string(31, '9') + "' truncated ~50/39");
  EXPECT_EQ(after(5), "transient ~50/13");
}

TEST(Charges, OnlyAFailureThatTheServerReportsBeforeAnyOutputCostsNoOutput) {
  const auto charge = [](Api api, const std::string& body) {
    const Expectation expected{.api = api, .sent = {900}, .max_input_tokens = 50, .hides_reasoning = true};
    return summarise(receive(expected, 200, {}, body, 9, 9));
  };
  const std::string error = "data: {\"error\":{\"message\":\"Overloaded\"}}\n\n";
  EXPECT_EQ(charge(Api::chat, error), "transient ~50/0");
  EXPECT_EQ(charge(Api::chat, "data: {\"choices\":[{\"finish_reason\":\"error\"}]}\n\n"), "transient ~50/0");
  EXPECT_EQ(charge(Api::chat, "data: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\n\n" + error),
            "transient ~50/900");
  EXPECT_EQ(charge(Api::chat, ": nothing yet\n\n"), "transient ~50/900");

  const std::string start = "data: {\"type\":\"message_start\",\"message\":{\"usage\":{\"input_tokens\":20}}}\n\n";
  const std::string thinking = "data: {\"type\":\"content_block_start\",\"content_block\":{\"type\":\"thinking\"}}\n\n";
  EXPECT_EQ(charge(Api::anthropic, start + error), "transient 20/0");
  EXPECT_EQ(charge(Api::anthropic, start + thinking + error), "transient ~20/900");
}

TEST(Charges, AnErrorThatSaysTheCapWasReachedIsACutReply) {
  const std::string error = to_text(
      {{"error", {{"message", "Could not finish the message because max_tokens or model output limit was reached."}}}});
  const Expectation expected{.sent = {250, "max_tokens"}, .max_input_tokens = 50};
  EXPECT_EQ(summarise(receive(expected, 400, {}, error, 9, 9)), "'' truncated ~50/250");
  EXPECT_EQ(summarise(receive(expected, 200, {}, "data: " + error + "\n\n", 9, 9)), "'' truncated ~50/250");
}

std::string refused_with(int status, std::string_view message, const http::Headers& headers = {}) {
  const Expectation expected{.sent = {50'000, "max_tokens", {"temperature", "top_p", "seed", "think"}}};
  return summarise(receive(expected, status, headers, to_text({{"error", {{"message", message}}}}), 7, 7));
}

TEST(Refusals, FindTheFieldOrTheCapThatIsMeant) {
  EXPECT_EQ(refused_with(400, "`top_p` and `temperature` cannot both be set"), "parameter top_p 0/0");
  EXPECT_EQ(refused_with(400, "\"smith\" does not support thinking"), "parameter think 0/0");
  EXPECT_EQ(refused_with(400, "the model seedling was not found"), "fatal 0/0");
  EXPECT_EQ(refused_with(400, "max_tokens: 50000 > 8192, which is the maximum for m-20240"),
            "cap_too_large limit=8192 0/0");
  EXPECT_EQ(refused_with(400, "max_tokens is too large"), "cap_too_large limit=25000 0/0");
  EXPECT_EQ(refused_with(400, "Invalid 'max_tokens': integer below minimum value"), "fatal 0/0");
  EXPECT_EQ(refused_with(400, "`max_tokens` must be greater than `thinking.budget_tokens`"), "fatal 0/0");
}

TEST(Refusals, ReadEveryFormOfDelay) {
  EXPECT_EQ(refused_with(429, "Please retry in 250ms."), "rate_limit wait=0.25 0/0");
  EXPECT_EQ(refused_with(429, "Try again in 1h2m."), "rate_limit wait=3720 0/0");
  EXPECT_EQ(refused_with(429, "", {{"Retry-After", "-1"}}), "rate_limit 0/0");
  EXPECT_EQ(refused_with(429, "", {{"Retry-After", std::string(99, '9')}}), "rate_limit wait=3.1536e+07 0/0");
  EXPECT_EQ(refused_with(429, "",
                         {{"x-ratelimit-reset-requests", "6m0s"},
                          {"x-ratelimit-reset-tokens", "2s"},
                          {"x-ratelimit-remaining-tokens", "0"}}),
            "rate_limit wait=2 0/0");
  EXPECT_EQ(refused_with(429, "", {{"X-RateLimit-Reset", "1798243200000"}, {"Date", "Fri, 25 Dec 2026 23:59:00 GMT"}}),
            "rate_limit wait=60 0/0");
  EXPECT_EQ(refused_with(500, "", {{"x-should-retry", "false"}}), "fatal 0/0");
}

TEST(ReplyText, IsTheSameHoweverItsTextArrives) {
  const std::string_view raw = " <think>a </thin b</think>\n\nuse sk-0123456789-sk <think> sk-01";
  for (size_t step = 1; step <= raw.size(); ++step) {
    std::string heard;
    ReplyText answer(Redactor({{"K", "sk-0123456789-sk"}}, kShortestKeyInReply), [&](std::string_view piece) {
      heard += piece;
      return true;
    });
    for (size_t size = 0; size < raw.size(); size += step) answer.update(raw.substr(0, size), false);
    answer.update(raw, true);
    EXPECT_EQ(answer.text(), "use [redacted] <think> sk-01") << step;
    EXPECT_EQ(heard, answer.text());
    EXPECT_EQ(answer.thoughts(), "a </thin b");
  }
}

}  // namespace
}  // namespace smith::llm
