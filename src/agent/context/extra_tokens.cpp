#include "agent/context/extra_tokens.h"

#include <algorithm>

#include "base/text.h"

namespace smith::agent {
namespace {

/// Anthropic's instructions on tools take several hundred tokens, and differ by model.
constexpr Size kToolInstructions{.bound = 1'000, .estimate = 200};
constexpr Size kCallMarkup{.bound = 64, .estimate = 16};

int64_t patches_of(const item::ImageFile& image, int64_t side) {
  return (image.width / side + 2) * (image.height / side + 1);
}

// Providers differ widely. Mistral's patches are the smallest, at 16 pixels a side. Gemini and Llama charge up to some
// thousand tokens however small the image is. Every provider scales a large image down.
Size size_of_image(const item::ImageFile& image, const ModelInfo& model) {
  // This model is charged 2,833 tokens, and 5,667 for each of at most eight tiles.
  if (contains(model.name, "gpt-4o-mini")) return {2'833 + 5'667 * std::min<int64_t>(patches_of(image, 512), 8), 1'000};
  return {std::clamp<int64_t>(patches_of(image, 16), 2'600, 40'000),
          std::clamp<int64_t>(patches_of(image, 28), 100, 2'500)};
}

}  // namespace

Size size_of_tools(std::span<const ToolDefinition> tools) {
  if (tools.empty()) return {};
  int64_t bytes = 0;
  for (const ToolDefinition& tool : tools) bytes += std::ssize(tool.name + tool.description + to_text(tool.parameters));
  return {kToolInstructions.bound + bytes, kToolInstructions.estimate + bytes / 4};
}

Size size_beyond_content(const Message& message, const ModelInfo& model) {
  Size size;
  const auto add = [&](const Size& more) { size = {size.bound + more.bound, size.estimate + more.estimate}; };
  for (const item::ImageFile& image : message.images()) add(size_of_image(image, model));
  int64_t reasoning_bytes = 0;
  for (const Item& each : message.items) {
    if (std::holds_alternative<item::ToolCall>(each)) add(kCallMarkup);
    // Some chat templates write a result as a JSON string.
    if (const auto* result = std::get_if<item::ToolResult>(&each))
      add({kCallMarkup.bound + std::ssize(to_text(result->text)) - std::ssize(result->text), kCallMarkup.estimate});
    const auto* reasoning = std::get_if<item::Reasoning>(&each);
    reasoning_bytes += std::max(reasoning != nullptr ? std::ssize(reasoning->text) : 0,
                                opaque_of(each).is_null() ? 0 : std::ssize(to_text(opaque_of(each))));
  }
  if (reasoning_bytes == 0 || message.author != model.identity()) return size;
  // A signature may stand for far more reasoning than its own length, but never for more than the reply was charged.
  add({std::max(reasoning_bytes, message.output_tokens),
       std::max<int64_t>(0, message.output_tokens - std::ssize(message.content()) / 4)});
  return size;
}

}  // namespace smith::agent
