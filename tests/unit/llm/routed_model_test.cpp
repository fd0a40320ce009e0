#include "llm/routing/routed_model.h"

#include <gmock/gmock.h>

#include "support/canned_server.h"

namespace smith::llm {
namespace {

using testing::Canned;
using testing::CannedServer;
using testing::error_of;
using ::testing::HasSubstr;
using testing::must;

Variables variables_of(std::map<std::string, std::string> values) {
  return [values = std::move(values)](const std::string& name) {
    return values.contains(name) ? std::optional(values.at(name)) : std::nullopt;
  };
}

std::string event_of(std::string_view data) { return fmt::format("data: {}\n\n", data); }

std::string pieces(int count) {
  std::string events;
  while (count-- > 0) events += event_of(R"({"choices":[{"delta":{"content":"ab"}}]})");
  return events;
}

Canned answer_of(int count) {
  const std::string end = fmt::format(
      R"({{"choices":[{{"finish_reason":"stop"}}],"usage":{{"prompt_tokens":5,"completion_tokens":{}}}}})", count);
  return Canned::with(200, pieces(count) + event_of(end) + event_of("[DONE]"));
}

Canned endless(int count) { return {"HTTP/1.1 200 OK\r\n\r\n" + pieces(count)}; }

Canned refusal(int status, std::string_view message, std::string_view headers = "") {
  return Canned::with(status, to_text({{"error", {{"message", message}}}}), headers);
}

Json body_of(const std::string& request) { return must(parse_json(request.substr(request.find("\r\n\r\n")))); }

class Routing : public ::testing::Test {
 protected:
  void add(const CannedServer& server, const std::string& name = "vllm/m", const std::string& keys = "") {
    const std::string provider = name.substr(0, name.find('/'));
    const Providers providers = must(load_providers({{provider, {{"base_url", server.url}, {"key_variable", "KEY"}}}}));
    Target target = must(target_by_name(name, providers, variables_of({{"KEY", keys}})));
    endpoints.push_back(std::make_unique<Endpoint>(target, sampling, [](std::string_view) {}));
  }
  RoutedModel task() { return {endpoints, limiter}; }
  Failure failure(Model& model) const {
    const RequestResult attempt = model.complete(request);
    if (attempt.reply) throw std::runtime_error("expected a failure");
    return attempt.reply.error();
  }

  ModelSettings sampling;
  RateLimiter limiter{std::nullopt};
  std::vector<std::unique_ptr<Endpoint>> endpoints;
  std::vector<Message> messages{Message::of(Role::system, "rules"), Message::of(Role::user, "task")};
  Request request{.messages = messages,
                  .max_input_tokens = 50,
                  .max_output_tokens = 100,
                  .deadline = Deadline::after(Seconds(200))};
};

TEST_F(Routing, RotatesKeysAndTellsOtherTasks) {
  CannedServer server({refusal(429, "slow", "Retry-After: 150\r\n"), refusal(402, "broke"), answer_of(1)});
  add(server, "groq/m", "key-one, key-two,key-three");
  RoutedModel first = task();
  EXPECT_EQ(failure(first).wait, Seconds(0));
  EXPECT_THAT(failure(first).error.message, HasSubstr("KEY (key 2) has no credit"));
  EXPECT_TRUE(task().complete(request).reply);
  EXPECT_THAT(server.requests(),
              ElementsAre(HasSubstr("Bearer key-one"), HasSubstr("Bearer key-two"), HasSubstr("Bearer key-three")));
}

TEST_F(Routing, NoTaskWaitsPastItsDeadline) {
  CannedServer server({refusal(429, "slow", "Retry-After: 3600\r\n")});
  add(server);
  for (int count = 0; count < 2; ++count) {
    RoutedModel model = task();
    const Failure failed = failure(model);
    EXPECT_EQ(failed.advice, Advice::stop);
    EXPECT_THAT(failed.error.message, HasSubstr("longer than the time that is left"));
  }
  EXPECT_EQ(server.requests().size(), 1);
}

TEST_F(Routing, FallsBackWithoutSharingKeys) {
  CannedServer spent({refusal(402, "broke")});
  CannedServer spare({answer_of(1)});
  add(spent, "groq/a", "first-key");
  add(spare, "mistral/b", "second-key");
  RoutedModel model = task();
  EXPECT_THAT(failure(model).error.message, HasSubstr("Switching to mistral/b"));
  EXPECT_EQ(task().info().name, "mistral/b");
  EXPECT_TRUE(model.complete(request).reply);
  EXPECT_THAT(spare.requests(), ElementsAre(AllOf(HasSubstr("second-key"), Not(HasSubstr("first-key")))));
}

TEST_F(Routing, BoundsEveryKindOfRetry) {
  for (const Canned& always :
       {refusal(500, "oops"), refusal(429, "", "Retry-After: 0\r\n"), refusal(400, "context length"),
        refusal(400, "unsupported: max_tokens, max_completion_tokens"), Canned::with(200, "<html>"),
        Canned{"", true}}) {
    CannedServer server({always});
    endpoints.clear();
    add(server);
    RoutedModel model = task();
    int tries = 1;
    while (failure(model).advice != Advice::stop) ASSERT_LE(++tries, 12) << always.bytes;
    EXPECT_GE(tries, 2) << always.bytes;
    EXPECT_EQ(server.requests().size(), tries);
  }
}

TEST_F(Routing, RemembersWhatWasRefused) {
  CannedServer server({refusal(400, "Unsupported: 'max_tokens'"), refusal(400, "no 'stop' here"),
                       refusal(400, "The maximum context length is 4096 tokens"), answer_of(1)});
  add(server);
  const std::array<std::string_view, 1> stops{"END"};
  request.stops = stops;
  RoutedModel model = task();
  EXPECT_EQ(failure(model).advice, Advice::retry);
  EXPECT_EQ(failure(model).advice, Advice::retry);
  EXPECT_EQ(failure(model).advice, Advice::shrink);
  EXPECT_EQ(task().info().context_window, 4096);
  EXPECT_TRUE(task().complete(request).reply);
  const Json last = body_of(server.requests().back());
  EXPECT_EQ(last["max_completion_tokens"], 100);
  EXPECT_FALSE(last.contains("max_tokens") || last.contains("stop"));
  EXPECT_EQ(server.connections, 1);
}

TEST_F(Routing, CutsAServerThatIgnoresTheCap) {
  CannedServer server({endless(101)});
  add(server);
  const RequestResult attempt = task().complete(request);
  ASSERT_FALSE(attempt.reply);
  EXPECT_THAT(attempt.reply.error().error.message, HasSubstr("ignored the output cap of 100"));
  EXPECT_TRUE(attempt.usage.estimated);
  EXPECT_THAT(attempt.usage.output_tokens, ::testing::AllOf(::testing::Ge(101), ::testing::Le(110)));
}

TEST_F(Routing, CutsAServerThatIgnoresTheCapInLargePieces) {
  std::string events;
  for (int count = 0; count < 26; ++count)
    events += event_of(R"({"choices":[{"delta":{"content":" a b c d e f g h"}}]})");
  CannedServer server({Canned{"HTTP/1.1 200 OK\r\n\r\n" + events, true}});
  add(server);
  const RequestResult attempt = task().complete(request);
  EXPECT_THAT(attempt.reply.error().error.message, HasSubstr("ignored the output cap"));
  EXPECT_GE(attempt.usage.output_tokens, 26 * 8);
}

TEST_F(Routing, AListenerEndsTheReply) {
  CannedServer server({answer_of(5), endless(40)});
  add(server);
  request.on_text = [](std::string_view) { return false; };
  for (const bool far_from_the_end : {false, true}) {
    const RequestResult attempt = task().complete(request);
    EXPECT_EQ(joined_text<item::Text>(attempt.reply.value().items), "ab");
    EXPECT_EQ(attempt.usage.estimated, far_from_the_end);
    EXPECT_EQ(attempt.usage.input_tokens, far_from_the_end ? 50 : 5);
  }
}

TEST_F(Routing, ChargesARequestThatIsInterrupted) {
  const Cancellation cancellation;
  CannedServer server([&](const std::string&, size_t) {
    cancellation.request();
    return Canned{};
  });
  add(server);
  request.deadline = Deadline{}.or_when(cancellation);
  const RequestResult attempt = task().complete(request);
  EXPECT_EQ(attempt.reply.error().error.cause, Cause::cancelled);
  EXPECT_TRUE(attempt.usage.estimated);
  EXPECT_EQ(attempt.usage.input_tokens + attempt.usage.output_tokens, 150);
}

TEST_F(Routing, TheUsersTemperatureWinsAndARepeatGetsANewSeed) {
  CannedServer server({answer_of(1)});
  sampling = {.temperature = 0.1, .seed = 7};
  add(server, "mistral/m", "key");
  request.temperature = 0.9;
  RoutedModel model = task();
  for (const int seed : {7, 8}) {
    EXPECT_TRUE(model.complete(request).reply);
    EXPECT_EQ(body_of(server.requests().back())["random_seed"], seed);
    EXPECT_EQ(body_of(server.requests().back())["temperature"], 0.1);
  }
}

TEST_F(Routing, AsksAnthropicToCacheAndReadsItsToolCalls) {
  CannedServer server({Canned::with(
      200, event_of(R"({"type":"content_block_start","content_block":{"type":"tool_use","name":"f","input":{}}})") +
               event_of(R"({"type":"content_block_delta","delta":{"partial_json":"{\"x\":1}"}})") +
               event_of(R"({"type":"message_delta","delta":{"stop_reason":"tool_use"}})"))});
  add(server, "anthropic/m", "key");
  messages.back().stable_items = 1;
  const auto call = std::get<item::ToolCall>(task().complete(request).reply.value().items.back());
  EXPECT_EQ(call.name, "f");
  EXPECT_EQ(call.arguments, R"({"x":1})");
  EXPECT_THAT(server.requests()[0], AllOf(HasSubstr("POST /messages "), HasSubstr("x-api-key: key\r"),
                                          HasSubstr("anthropic-version: 2026-10-21")));
  EXPECT_EQ(to_text(body_of(server.requests()[0])),
            R"({"model":"m","stream":true,"system":"rules","messages":[{"role":"user","content":)"
            R"([{"type":"text","text":"task","cache_control":{"type":"ephemeral"}}]}],)"
            R"("max_tokens":100,"cache_control":{"type":"ephemeral"}})");
}

TEST_F(Routing, CountsInputWhereThereIsARouteAndStopsAskingWhereThereIsNone) {
  CannedServer server({Canned::with(200, R"({"count":31})"), refusal(500, "oops"), refusal(404, "no such route")});
  add(server);
  RoutedModel model = task();
  EXPECT_EQ(model.count_input(request), 31);
  for (int count = 0; count < 3; ++count) EXPECT_EQ(model.count_input(request), std::nullopt);
  ASSERT_EQ(server.requests().size(), 3);
  EXPECT_THAT(server.requests()[0], AllOf(HasSubstr("POST /tokenize "), Not(HasSubstr("stream"))));

  endpoints.clear();
  add(server, "groq/m", "a-key");
  EXPECT_EQ(task().count_input(request), std::nullopt);
  EXPECT_EQ(server.requests().size(), 3);
}

TEST(Silence, MayLastAsLongAsHiddenReasoningWhereThereAreNoPings) {
  const auto silence = [](const std::string& name) {
    const Target target{.provider = must(load_providers()).at(name), .url = {.host = "example.org"}};
    return longest_silence(target, {.cap = 32'000, .streams = true}).count();
  };
  EXPECT_EQ(silence("gemini"), 1'900);
  EXPECT_EQ(silence("anthropic"), 300);
  EXPECT_EQ(silence("groq"), 300);
}

TEST(Targets, AKeyGoesOnlyToItsOwnHost) {
  const Providers providers = must(load_providers());
  const auto keys_for = [&](const std::string& url) {
    return must(target_at_url(url, "m", providers, variables_of({{"OPENAI_API_KEY", "k"}, {"OPENAI_API_KEY_2", "l"}})))
        .keys.size();
  };
  EXPECT_EQ(keys_for("https://API.openai.com:443/v1/chat/completions"), 2);
  for (const char* other : {"http://api.openai.com/v1", "https://api.openai.com.example.com/v1",
                            "https://api.openai.com:8443/v1", "https://example.com/api.openai.com"}) {
    EXPECT_EQ(keys_for(other), 0) << other;
  }
  EXPECT_THAT(error_of(target_by_name("groq/m", providers, variables_of({{"SMITH_API_KEY", "k"}}))).message,
              HasSubstr("Set GROQ_API_KEY"));
  EXPECT_EQ(must(target_by_name("ollama/m", providers, variables_of({{"OLLAMA_HOST", "box"}}))).api_url(),
            "http://box:11434");
}

TEST(Targets, AnAddressGetsItsOwnProvidersKeyAndNoOther) {
  const Providers providers = must(load_providers({{"groq", {{"base_url", "http://127.0.0.1:1/groq/"}}},
                                                   {"mistral", {{"base_url", "http://127.0.0.1:1/mistral"}}}}));
  const Variables variables = variables_of({{"GROQ_API_KEY", "g"}, {"MISTRAL_API_KEY", "m"}, {"SMITH_API_KEY", "s"}});
  const auto key_for = [&](const std::string& url) {
    return must(target_at_url(url, "m", providers, variables)).keys.at(0).secret;
  };
  EXPECT_EQ(key_for("http://127.0.0.1:1/groq"), "g");
  EXPECT_EQ(key_for("http://127.0.0.1:1/mistral"), "m");
  EXPECT_EQ(key_for("http://127.0.0.1:1/other"), "s");
  EXPECT_EQ(key_for("https://api.openai.com/v1"), "s");
}

TEST(RateLimiter, SpacesTurnsAndBooksNoneThatComesTooLate) {
  RateLimiter limiter(30);
  const Clock::time_point now = Clock::now();
  EXPECT_EQ(limiter.book(Seconds(9), now), Seconds(0));
  EXPECT_EQ(limiter.book(Seconds(9), now), Seconds(2));
  EXPECT_EQ(limiter.book(Seconds(3), now), std::nullopt);
  EXPECT_EQ(limiter.book(Seconds(9), now), Seconds(4));
}

}  // namespace
}  // namespace smith::llm
