#pragma once

#include "base/files.h"
#include "protocol/image_store.h"

namespace smith::session {

/// Keeps each image of a run once, as an ordinary picture in the folder `images`.
class ImageFolder : public ImageStore {
 public:
  explicit ImageFolder(fs::path run_folder) : run_folder_(std::move(run_folder)) {}

  /// Takes what all providers take: PNG, JPEG, GIF and WebP, of a bounded size. The content decides which it is.
  Result<item::ImageFile> save(const Image& image) override;
  [[nodiscard]] Result<std::string> load(const item::ImageFile& image) const override;

 private:
  fs::path run_folder_;
};

struct ShownFiles {
  std::vector<item::ImageFile> images;
  std::vector<std::string> warnings;  ///< About pictures that the model cannot be shown. Its code can still read them.
};

/// Saves those of the user's `files` that are pictures, to be shown with the task.
Result<ShownFiles> save_pictures_among(const std::vector<std::string>& files, ImageStore& store);

}  // namespace smith::session
