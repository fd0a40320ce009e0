#include "llm/routing/history_images.h"

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace smith::llm {
namespace {

/// Takes a conversation's images in order, so that a later message seldom changes which earlier ones are shown. When
/// they pass a limit, half go at once, because each such change costs the server's cache.
class ImageChooser {
 public:
  ImageChooser(const ImageStore* store, const ImageLimits& limits) : store_(store), limits_(limits) {}

  void add(Message& message) {
    size_t older = of_steps_.size();
    for (size_t at = 0; at < message.items.size(); ++at) {
      if (auto* image = std::get_if<item::ImageFile>(&message.items[at]))
        load(*image, at < message.stable_items ? of_task_ : of_steps_);
      if (auto* result = std::get_if<item::ToolResult>(&message.items[at]))
        for (item::ImageFile& image : result->images) load(image, of_steps_);
    }
    if (!is_over(1)) return;
    for (; older > 0 && is_over(2); --older) drop_first(of_steps_);
    // The newest is always shown. The task's go last.
    while (is_over(1) && of_task_.size() + of_steps_.size() > 1)
      drop_first(of_steps_.size() > 1 ? of_steps_ : of_task_);
  }

  void put_words_in(Message& message) const {
    for (Item& each : message.items) {
      if (auto* image = std::get_if<item::ImageFile>(&each); image != nullptr && words_.contains(image))
        each = item::Text{std::string(words_.at(image))};
      auto* result = std::get_if<item::ToolResult>(&each);
      if (result == nullptr) continue;
      std::vector<item::ImageFile> shown;
      for (item::ImageFile& image : result->images) {
        if (words_.contains(&image)) {
          result->text.append("\n").append(words_.at(&image));
        } else {
          shown.push_back(std::move(image));
        }
      }
      result->images = std::move(shown);
    }
  }

 private:
  using Shown = std::vector<item::ImageFile*>;

  void load(item::ImageFile& image, Shown& shown) {
    if (limits_.cannot_see || limits_.refused.contains(image.file) || store_ == nullptr) {
      words_[&image] =
          "[There is an image here, but you cannot see it. If you need its content, examine its data with code.]";
    } else if (Result<std::string> data = store_->load(image)) {
      image.data = std::move(*data);
      bytes_ += image.data.size();
      shown.push_back(&image);
    } else {
      words_[&image] = "[There was an image here, but its file is gone.]";
    }
  }

  /// Whether they take more than one of so many equal parts of a limit.
  [[nodiscard]] bool is_over(size_t parts) const {
    return (of_task_.size() + of_steps_.size()) * parts > limits_.most || bytes_ * parts > limits_.most_bytes;
  }

  void drop_first(Shown& shown) {
    bytes_ -= std::exchange(shown.front()->data, {}).size();
    words_[shown.front()] = "[An image is left out here, to make room for newer ones.]";
    shown.erase(shown.begin());
  }

  const ImageStore* store_;
  const ImageLimits& limits_;
  Shown of_task_;
  Shown of_steps_;
  size_t bytes_ = 0;
  std::map<const item::ImageFile*, std::string_view> words_;
};

}  // namespace

void load_images(std::span<Message> messages, const ImageStore* store, const ImageLimits& limits) {
  ImageChooser chooser(store, limits);
  for (Message& message : messages) chooser.add(message);
  for (Message& message : messages) chooser.put_words_in(message);
}

}  // namespace smith::llm
