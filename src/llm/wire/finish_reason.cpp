#include "llm/wire/finish_reason.h"

#include <algorithm>

#include "base/text.h"

namespace smith::llm {
namespace {

/// Gemini's Chat Completions API puts a class before its own reason: "content_filter: RECITATION".
bool finish_is_among(std::string_view finish, std::initializer_list<std::string_view> reasons) {
  return std::ranges::any_of(split(finish, ':'), [&](std::string_view part) {
    return std::ranges::find(reasons, to_lower(trim(part))) != reasons.end();
  });
}

bool is_cut_finish(std::string_view finish) {
  return finish_is_among(finish,
                         {"length", "max_tokens", "model_length", "model_context_window_exceeded", "continuation"});
}

/// Whether a code block or the arguments of a call were begun and not ended.
bool is_left_open(const PartialResponse& said, const Sent& sent) {
  const auto is_fence = [](std::string_view line) { return line.starts_with("```"); };
  if (!sent.has_stop && std::ranges::count_if(split_lines(said.text), is_fence) % 2 == 1) return true;
  return std::ranges::any_of(said.calls, [](const auto& call) {
    return !call.second.arguments.empty() && !parse_json(call.second.arguments);
  });
}

}  // namespace

std::optional<Fault> fault_in_finish_reason(const PartialResponse& said, const Redactor& redact) {
  constexpr size_t kMaxDetailBytes = 600;
  const auto quoted = [&](const std::string& text) {
    return replace_all(first_bytes(redact(printable(trim(text))), kMaxDetailBytes), "\n", " ");
  };
  const std::string& finish = said.finish;
  const auto fault = [&](Fault::Kind kind, std::string_view what) {
    return Fault{kind, fmt::format("{} ({}){}{}", what, to_lower(quoted(finish)), said.refusal.empty() ? "" : ": ",
                                   quoted(said.refusal))};
  };
  if (finish_is_among(finish, {"recitation", "image_recitation"}))
    return fault(Fault::Kind::malformed, "the server withheld the reply, because it was too like a published text");
  if (finish_is_among(
          finish, {"malformed_function_call", "unexpected_tool_call", "too_many_tool_calls", "function_call_filter"})) {
    return fault(Fault::Kind::malformed, "the server refused a malformed function call");
  }
  if (finish_is_among(finish, {"malformed_response", "schema_enforcement_failed"}))
    return fault(Fault::Kind::malformed, "the server refused a malformed reply");
  if (finish_is_among(finish, {"missing_thought_signature"}))
    return fault(Fault::Kind::fatal, "the server refused the conversation");
  if (!said.refusal.empty() ||
      finish_is_among(finish, {"refusal", "content_filter", "safety", "language", "blocklist", "prohibited_content",
                               "spii", "image_safety", "image_prohibited_content", "escalation", "pup_limited_disabled",
                               "model_armor", "guardrail_intervened", "sensitive"})) {
    return fault(Fault::Kind::fatal, "the model declined to answer");
  }
  const bool is_usual =
      is_cut_finish(finish) || finish_is_among(finish, {"stop", "end_turn", "stop_sequence", "eos", "completed",
                                                        "tool_calls", "tool_use", "function_call"});
  if ((!is_usual && said.output_bytes() == 0) ||
      finish_is_among(
          finish, {"error", "abort", "aborted", "insufficient_system_resource", "network_error", "unload", "other"})) {
    return fault(Fault::Kind::transient, "the server gave up on the reply");
  }
  return std::nullopt;
}

// Version 0.24 ends the stream with no finish reason after 31 equal tokens. Later versions report an error after 100.
bool was_stopped_for_repeating(const PartialResponse& said) {
  if (said.error.is_null()) return said.finish.empty() && said.repeats_of_piece >= 30;
  return said.output_bytes() > 0 && contains(to_text(said.error), kOllamaRepeatError);
}

bool was_truncated(const PartialResponse& said, const Sent& sent, int64_t pieces) {
  if (said.finish != kUnstatedFinish) return is_cut_finish(said.finish) || was_stopped_for_repeating(said);
  return said.counts.output.value_or(pieces) >= sent.cap || is_left_open(said, sent);
}

}  // namespace smith::llm
