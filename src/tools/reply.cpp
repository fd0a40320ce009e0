#include "tools/reply.h"

#include "mcp/protocol.h"
#include "mcp/structured.h"

namespace smith::tools {
namespace {

/// The rest of a message is for the text that is shown.
constexpr size_t kMaxStructuredBytes = rpc::kMaxMessageBytes - (1 << 20);

}  // namespace

void Reply::lack(const std::string& field, const std::string& reason) { mcp::mark_missing(fields, field, reason); }

void Reply::set_text(const std::string& field, std::string text, std::string_view advice) {
  if (text.size() > kMaxFieldBytes)
    return lack(field, fmt::format("it is over {} MiB; {}", kMaxFieldBytes >> 20, advice));
  fields[field] = std::move(text);
}

void Reply::add_note(std::string_view note) {
  if (note.empty()) return;
  shown += fmt::format("\n{}", note);
  if (!whole.empty()) whole += fmt::format("\n{}", note);
}

Json to_mcp_result(Reply reply) {
  Json result = mcp::text_result(reply.shown);
  if (reply.picture) {
    result["content"].push_back(
        {{"type", "image"}, {"mimeType", reply.picture->mime_type}, {"data", mcp::to_base64(reply.picture->bytes)}});
  }
  if (!reply.whole.empty() && reply.whole != reply.shown) reply.fields[mcp::kWholeTextKey] = std::move(reply.whole);
  // JSON takes six bytes for a control character, so fields within their limit can still be too much.
  size_t room = kMaxStructuredBytes;
  std::vector<std::string> too_large;
  for (const auto& field : reply.fields.items()) {
    const size_t size = to_text(field.value()).size();
    if (size > room) too_large.push_back(field.key());
    if (size <= room) room -= size;
  }
  for (const std::string& field : too_large) {
    reply.fields.erase(field);
    if (field != mcp::kWholeTextKey) reply.lack(field, "as JSON it is too large for one message; ask for less");
  }
  if (!reply.fields.empty()) result["structuredContent"] = std::move(reply.fields);
  return result;
}

}  // namespace smith::tools
