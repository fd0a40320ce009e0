// Native calls, reasoning and images, in the forms that the servers of the end-to-end tests do not send.

#include <gmock/gmock.h>

#include "llm/routing/history.h"
#include "llm/routing/target.h"
#include "llm/wire/response_reader.h"
#include "support/results.h"

namespace smith::llm {
namespace {

Response read_stream(Api api, const std::vector<std::string>& events) {
  ResponseReader reader({.api = api, .sent = {.cap = 2'000}, .keys = {{"KEY", "sk-0123456789abc"}}}, 200, {}, {});
  for (const std::string& event : events) reader.feed("data: " + event + "\n\n");
  return reader.finish();
}

/// The request that sends a reply back.
Json body_with(Api api, const Response& received) {
  const std::vector<Message> messages{{Role::assistant, received.reply.value().items}};
  return wire_of(api).body({}, {.messages = messages});
}

TEST(NativeCalls, ThinkingBetweenCallsKeepsItsPlaceAndAKeyInItTakesItsSignature) {
  const Json content = Json::parse(R"([
      {"type": "thinking", "thinking": "", "signature": "s1"}, {"type": "text", "text": "One."},
      {"type": "tool_use", "id": "a", "name": "python", "input": {"code": "1"}},
      {"type": "thinking", "thinking": "Next.", "signature": "s2"}, {"type": "text", "text": "Two."},
      {"type": "tool_use", "id": "b", "name": "python", "input": {}}])");
  Json message = {{"type", "message"}, {"content", content}, {"stop_reason", "tool_use"}};
  message["content"].push_back({{"type", "thinking"}, {"thinking", "sk-0123456789abc"}, {"signature", "s3"}});
  const Response received = read_stream(Api::anthropic, {to_text(message)});
  Json sent = body_with(Api::anthropic, received)["messages"][0]["content"];
  sent.back().erase("cache_control");
  EXPECT_EQ(sent, content);
  EXPECT_THAT(to_text(write_reply_items(received.reply->items)), ::testing::Not(::testing::HasSubstr("sk-0")));
}

TEST(NativeCalls, WholeCallsUnderOneIndexAreSeparate) {
  const auto call = [](const char* id) {
    return fmt::format(
        R"({{"choices":[{{"delta":{{"tool_calls":[{{"index":0,"id":"{}","function":{{"name":"f","arguments":"{{}}"}}}}]}}}}]}})",
        id);
  };
  const Response received = read_stream(Api::chat, {call("a"), call("b"), "[DONE]"});
  EXPECT_THAT(
      items_of<item::ToolCall>(received.reply.value().items),
      ::testing::ElementsAre(::testing::Field(&item::ToolCall::id, "a"), ::testing::Field(&item::ToolCall::id, "b")));
}

TEST(NativeCalls, ResponsesWithNoEncryptedReasoningGoBackWithoutIds) {
  const Response received = read_stream(Api::responses, {R"({"object": "response", "status": "completed", "output": [)"
                                                         R"({"type": "reasoning", "id": "rs", "summary": []},)"
                                                         R"({"type": "function_call", "id": "fc", "call_id": "c",)"
                                                         R"( "name": "python", "arguments": "{ }"}]})"});
  EXPECT_EQ(to_text(body_with(Api::responses, received)["input"]),
            R"([{"type":"function_call","call_id":"c","name":"python","arguments":"{ }"}])");
}

TEST(NativeCalls, ResponsesReportsItsFailures) {
  const auto kind_of = [](const std::string& event) { return read_stream(Api::responses, {event}).reply.error().kind; };
  EXPECT_EQ(kind_of(R"({"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded"}}})"),
            Fault::Kind::rate_limit);
  EXPECT_EQ(kind_of(R"({"type":"error","code":"context_length_exceeded","message":"No."})"), Fault::Kind::overflow);
  EXPECT_EQ(kind_of(R"({"type":"response.output_text.delta","delta":"Half"})"), Fault::Kind::transient);
}

TEST(NativeCalls, ARefusalNamesThePartToLeaveOut) {
  const Sent sent{.optional_fields = {"reasoning_effort"}, .has_tools = true, .has_reasoning = true};
  Sent with_image = sent;
  with_image.images = {"a.png"};
  const auto refused = [](const Sent& request, int status, const char* message) {
    return classify(status, {}, {{"error", {{"message", message}}}}, request, Redactor({}, 4)).parameter;
  };
  EXPECT_EQ(refused(with_image, 500, "image input is not supported"), kAnyImage);
  EXPECT_EQ(refused(with_image, 404, "No endpoints found that support image input"), kAnyImage);
  EXPECT_EQ(refused(with_image, 400, "At most 0 image(s) may be provided in one prompt."), kAnyImage);
  EXPECT_EQ(refused(with_image, 400, "This model does not support image/gif"), kImages);
  EXPECT_EQ(refused(with_image, 400, "Unable to process input image"), kImages);
  with_image.image_bytes = 5'000'000;
  EXPECT_EQ(refused(with_image, 413, "Request Entity Too Large"), kImages);
  EXPECT_EQ(refused(with_image, 413, "Request too large on tokens per minute (TPM): Limit 8000"), "");
  EXPECT_EQ(refused(with_image, 400, "invalid content type"), kImages);
  EXPECT_EQ(refused(sent, 404, "No endpoints found that support tool use"), kTools);
  EXPECT_EQ(refused(sent, 400, "Function tools with reasoning_effort are not supported"), kTools);
  EXPECT_EQ(refused(sent, 400, "messages.2: property 'reasoning_content' is unsupported"), kAnyReasoning);
  EXPECT_EQ(refused(sent, 400, "The encrypted content could not be verified"), kSignedReasoning);
  EXPECT_EQ(refused(sent, 400, "invalid content type"), "");
}

TEST(NativeCalls, OldImagesGoInLargeStepsAndThatOfTheTaskStays) {
  struct Names : ImageStore {
    Result<item::ImageFile> save(const Image& /*image*/) override { return item::ImageFile{}; }
    [[nodiscard]] Result<std::string> load(const item::ImageFile& image) const override { return image.file; }
  } store;
  std::vector<Message> messages{{.items = {item::ImageFile{"task"}}, .stable_items = 1}};
  for (size_t total = 2; total <= 35; ++total) {
    messages.insert(messages.end(), {Message::of(Role::assistant, "."), {Role::user, {item::ImageFile{"step"}}}});
    const History history = history_for({.messages = messages, .images = &store}, "model", {});
    size_t sent = 0;
    for (const Message& message : history.messages) sent += message.images().size();
    EXPECT_EQ(sent, total - (total > 31 ? 22 : total > 20 ? 11 : 0));
    EXPECT_EQ(history.messages[0].images().at(0).data, "task");
  }
}

TEST(NativeCalls, HostedPresetsActNativelyAndOnlyOpenAiAndAzureGetResponses) {
  const auto provider_of = [](const std::string& model, const char* gateway = nullptr, const char* changes = "{}") {
    const Variables variables = [&](const std::string& name) -> std::optional<std::string> {
      if ((name == "OPENAI_BASE_URL" || name == "AZURE_OPENAI_ENDPOINT") && gateway != nullptr) return gateway;
      return name.ends_with("_KEY") ? std::optional("key") : std::nullopt;
    };
    return testing::must(target_by_name(model, testing::must(load_providers(Json::parse(changes))), variables))
        .provider;
  };
  EXPECT_EQ(provider_of("openai/m").api, Api::responses);
  EXPECT_EQ(provider_of("openai/m", "https://eu.api.openai.com/v1").api, Api::responses);
  EXPECT_EQ(provider_of("openai/m", "https://gate.example/v1").api, Api::chat);
  EXPECT_EQ(provider_of("openai/m", nullptr, R"({"openai": {"api": "chat"}})").api, Api::chat);
  EXPECT_EQ(provider_of("azure/m", "https://mine.openai.azure.com").api, Api::responses);
  EXPECT_EQ(provider_of("azure/m", "https://gate.example").api, Api::chat);
  for (const auto& [name, preset] : testing::must(load_providers()))
    EXPECT_EQ(preset.actions == Actions::text, preset.base_url.starts_with("http://127.")) << name;
}

}  // namespace
}  // namespace smith::llm
