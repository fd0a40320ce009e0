// Servers that end, split or refuse a reply in an unusual way.

#include <map>
#include <random>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "llm/routing/target.h"
#include "llm/wire/refused_call.h"
#include "llm/wire/response_reader.h"
#include "support/results.h"

namespace smith::llm {
namespace {

using ::testing::HasSubstr;
using testing::must;

Response read_whole(std::string_view body, int status = 200, Api api = Api::chat) {
  const Sent sent{.cap = 2'000,
                  .cap_field = "max_tokens",
                  .optional_fields = {"temperature", "stream_options"},
                  .has_system_role = true,
                  .streams = true};
  ResponseReader reader({.api = api, .sent = sent, .max_input_tokens = 50}, status, {}, {});
  reader.feed(body);
  return reader.finish();
}

Fault fault_for(int status, std::string_view message) {
  return read_whole(to_text({{"error", {{"message", message}}}}), status).reply.error();
}

/// `text` is written as in JSON.
std::string content_event(std::string_view text) {
  return fmt::format("data: {{\"choices\":[{{\"delta\":{{\"content\":\"{}\"}}}}]}}\n\n", text);
}

std::string text_in(const Response& received) { return joined_text<item::Text>(received.reply.value().items); }

constexpr const char* kDone = "data: [DONE]\n\n";

TEST(Dialects, AReplyThatEndsProperlyNeedsNoFinishReason) {
  for (const Response& received :
       {read_whole(content_event("hi") + kDone), read_whole(R"({"choices":[{"message":{"content":"hi"}}]})"),
        read_whole(R"({"message":{"content":"hi"},"done":true})", 200, Api::ollama),
        read_whole("data: {\"type\":\"content_block_delta\",\"delta\":{\"text\":\"hi\"}}\n\n"
                   "data: {\"type\":\"message_stop\"}\n\n",
                   200, Api::anthropic)}) {
    EXPECT_EQ(text_in(received), "hi");
    EXPECT_FALSE(received.reply->truncated);
  }
}

TEST(Dialects, WithNoFinishReasonACutStillShows) {
  EXPECT_EQ(read_whole(content_event("hi")).reply.error().kind, Fault::Kind::transient);
  EXPECT_EQ(read_whole(kDone).reply.error().kind, Fault::Kind::transient);
  EXPECT_TRUE(read_whole(content_event("```python\\nremove(a)") + kDone).reply.value().truncated);
  const std::string at_cap = "data: {\"usage\":{\"prompt_tokens\":9,\"completion_tokens\":2000}}\n\n";
  EXPECT_TRUE(read_whole(content_event("hi") + at_cap + kDone).reply.value().truncated);
}

TEST(Dialects, ACallThatFillsTheCapIsReadToItsEndHoweverSlowlyItComes) {
  ResponseReader reader({.sent = {.cap = 2}}, 200, {}, {});
  for (const char* function : {R"({"name":"python"})", R"({"arguments":"{"})", R"({"arguments":"\"c"})"}) {
    reader.feed(fmt::format(
        "data: {{\"choices\":[{{\"delta\":{{\"tool_calls\":[{{\"index\":0,\"function\":{}}}]}}}}]}}\n\n", function));
    EXPECT_TRUE(reader.wants_more());
  }
  reader.feed(std::string(R"(data: {"choices":[{"finish_reason":"length"}]})") + "\n\n" + kDone);
  EXPECT_TRUE(reader.finish().reply.value().truncated);
}

TEST(Dialects, TextIsTheSameWhereverItsEscapesAreSplit) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> characters{{{"\\ud83d", "\\ude00"}, "😀"},
                                                                                 {{"\\uD835", "\\uDC9C"}, "𝒜"},
                                                                                 {{"\\u00e9"}, "é"},
                                                                                 {{"\\\\"}, "\\"},
                                                                                 {{"ud83d"}, "ud83d"},
                                                                                 {{"\\\""}, "\""},
                                                                                 {{"x\\ude00"}, "x�"},
                                                                                 {{"\\ud83dx"}, "�x"}};
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string body;
    std::string piece;
    std::string expected;
    for (int count = 0; count < 8; ++count) {
      const auto& [escapes, text] = characters[random() % characters.size()];
      expected += text;
      for (const std::string& escape : escapes) {
        piece += escape;
        while (random() % 2 == 0) body += content_event(std::exchange(piece, {}));
      }
    }
    ASSERT_EQ(text_in(read_whole(body + content_event(piece) + kDone)), expected) << body;
  }
}

TEST(Dialects, NoFinishReasonOfGeminisPassesAsAnEmptyReply) {
  const std::map<std::string, Fault::Kind> kinds{{"content_filter: RECITATION", Fault::Kind::malformed},
                                                 {"UNEXPECTED_TOOL_CALL", Fault::Kind::malformed},
                                                 {"MALFORMED_RESPONSE", Fault::Kind::malformed},
                                                 {"content_filter: OTHER", Fault::Kind::fatal},
                                                 {"PROHIBITED_CONTENT", Fault::Kind::fatal},
                                                 {"MISSING_THOUGHT_SIGNATURE", Fault::Kind::fatal},
                                                 {"OTHER", Fault::Kind::transient},
                                                 {"NOT_INVENTED_YET", Fault::Kind::transient}};
  for (const auto& [reason, kind] : kinds) {
    const Response received = read_whole(fmt::format(R"({{"choices":[{{"finish_reason":"{}"}}]}})", reason));
    ASSERT_FALSE(received.reply) << reason;
    EXPECT_EQ(received.reply.error().kind, kind) << reason;
  }
}

TEST(Dialects, ARefusalSaysWhy) {
  const auto why = [](std::string_view body, Api api) { return read_whole(body, 200, api).reply.error().message; };
  EXPECT_EQ(why("data: {\"type\":\"message_delta\",\"delta\":{\"stop_reason\":\"refusal\",\"stop_details\":"
                "{\"type\":\"refusal\",\"category\":\"cyber\",\"explanation\":\"It\\u001b[2J is\\nrisky.\"}}}\n\n",
                Api::anthropic),
            "the model declined to answer (refusal): category cyber. It is risky.");
  EXPECT_THAT(why(R"({"choices":[{"message":{"refusal":"Not this."},"finish_reason":"stop"}]})", Api::chat),
              HasSubstr("Not this."));
  EXPECT_THAT(why(R"({"choices":[{"finish_reason":"content_filter","content_filter_results":)"
                  R"({"hate":{"filtered":false},"violence":{"filtered":true}}}]})",
                  Api::chat),
              ::testing::EndsWith("(content_filter): category violence."));
}

TEST(Dialects, ARefusedSystemMessageOrStreamIsRecognised) {
  for (const char* message :
       {"System role not supported", "Unsupported value: 'messages[0].role' does not support 'system' with this model.",
        "This model doesn't support system messages.", "Conversation roles must alternate user/assistant/user/..."}) {
    EXPECT_EQ(fault_for(400, message).parameter, kSystemRole) << message;
  }
  EXPECT_EQ(fault_for(500, "System role not supported").parameter, kSystemRole);
  for (const int status : {400, 403, 422, 501})
    EXPECT_EQ(fault_for(status, "Streaming is not allowed for this model").parameter, "stream") << status;
  EXPECT_EQ(fault_for(400, "To stream, temperature must be 1").parameter, "temperature");
  EXPECT_EQ(fault_for(400, "stream_options is not supported").parameter, "stream_options");
  for (const int status : {400, 500, 503})
    EXPECT_EQ(fault_for(status, "The system lost the upstream stream").parameter, "") << status;
  EXPECT_EQ(fault_for(503, "The system is unavailable").kind, Fault::Kind::transient);
  EXPECT_EQ(fault_for(500, "The system is unavailable").kind, Fault::Kind::transient);
}

TEST(Dialects, ALimitOnOutputLowersTheCap) {
  const Fault plan =
      fault_for(429, "Request too large on output tokens per minute (OTPM): Limit 1000, Requested 1263.");
  const Fault credit = fault_for(402, "You requested up to 2000 tokens, but can only afford 1454.");
  for (const auto& [fault, limit] : {std::pair{plan, 1000}, {credit, 1454}}) {
    EXPECT_EQ(fault.kind, Fault::Kind::cap_too_large);
    EXPECT_EQ(fault.limit, limit);
  }
  EXPECT_EQ(fault_for(402, "You requested up to 2000 tokens, but can only afford 3.").kind, Fault::Kind::exhausted);
  EXPECT_EQ(fault_for(429, "Rate limit reached on output tokens per minute (OTPM): Limit 1000, Used 900").kind,
            Fault::Kind::rate_limit);
}

TEST(Dialects, OllamasErrorForARepeatedTokenIsACutReply) {
  const Response received = read_whole(
      "{\"response\":\"999\",\"done\":false}\n{\"error\":\"prediction aborted, token repeat limit reached\"}\n", 200,
      Api::ollama);
  EXPECT_EQ(text_in(received), "999");
  EXPECT_TRUE(received.reply->truncated);
}

TEST(Dialects, ACallThatGroqSendsBackIsRead) {
  for (const char* text :
       {R"x({"name": "python", "arguments": {"code": "f({1})"}})x", R"x({"name": "python", "arguments": "f({1})"})x",
        R"x({"name": "python", "arguments": f({1})})x", R"x(<function=python>{"code": "f({1})"}</function>)x",
        R"x(<tool_call>{"name": "python", "parameters": {"code": "f({1})"}}</tool_call>)x"}) {
    const Json error = {{"error", {{"code", "tool_use_failed"}, {"failed_generation", text}}}};
    for (const Response& received : {read_whole(to_text(error), 400), read_whole("data: " + to_text(error) + "\n\n")}) {
      ASSERT_TRUE(received.reply) << text;
      const auto call = std::get<item::ToolCall>(received.reply->items.back());
      EXPECT_EQ(call.name + call.arguments, R"x(python{"code":"f({1})"})x");
    }
  }
  for (const char* text :
       {"", "Sorry.", "[]", R"({"name": "python", "arguments": {"code": "f(})", "<function=python>f("})
    EXPECT_FALSE(call_in_failed_generation(text)) << text;
}

Variables environment_of(std::map<std::string, std::string> values) {
  return [values = std::move(values)](const std::string& name) {
    return values.contains(name) ? std::optional(values.at(name)) : std::nullopt;
  };
}

TEST(Targets, AGatewaysKeyNeverGoesToTheVendor) {
  const Providers providers = must(load_providers());
  const Variables gateway = environment_of({{"OPENAI_BASE_URL", "https://gate.example/v1"}, {"OPENAI_API_KEY", "g"}});
  EXPECT_EQ(must(target_by_name("openai/m", providers, gateway)).api_url(), "https://gate.example/v1");
  EXPECT_THAT(testing::error_of(target_at_url("https://api.openai.com/v1", "m", providers, gateway)).message,
              HasSubstr("Set SMITH_API_KEY"));
}

TEST(Targets, AGatewaysTokenNeverGoesToTheVendor) {
  const Variables gateway =
      environment_of({{"ANTHROPIC_BASE_URL", "https://gate.example"}, {"ANTHROPIC_AUTH_TOKEN", "t"}});
  EXPECT_THAT(
      testing::error_of(target_at_url("https://api.anthropic.com/v1", "m", must(load_providers()), gateway)).message,
      HasSubstr("Set SMITH_API_KEY"));
}

TEST(Targets, AnEnvFileMayNameTheVendorsOwnAddress) {
  const Providers providers = must(load_providers());
  const Variables key = environment_of({{"ANTHROPIC_API_KEY", "k"}});
  const EnvFile file{{"ANTHROPIC_BASE_URL", "https://api.anthropic.com/"}};
  EXPECT_EQ(must(target_by_name("anthropic/m", providers, key, file)).keys.size(), 1);
  EXPECT_EQ(must(target_at_url("https://api.anthropic.com/v1", "m", providers, key, {}, true)).keys.size(), 1);
}

TEST(Targets, AzureHidesReasoningHoweverItIsNamed) {
  const Target target =
      must(target_at_url("https://mine.openai.azure.com/openai/v1", "m", must(load_providers()), environment_of({})));
  EXPECT_TRUE(target.provider.hides_reasoning);
}

}  // namespace
}  // namespace smith::llm
