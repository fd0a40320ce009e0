#include "session/image_folder.h"

#include <algorithm>
#include <array>

#include "base/private_files.h"
#include "base/text.h"
#include "fetch/digest.h"
#include "journal/disk_sync.h"
#include "mcp/image_header.h"
#include "mcp/protocol.h"

namespace smith::session {
namespace {

constexpr const char* kImagesFolder = "images";
constexpr int64_t kLongestImageSide = 8'000;  ///< Anthropic's limit.

std::string file_for_image(std::string_view bytes, std::string_view format) {
  return fmt::format("{}/{}.{}", kImagesFolder, fetch::sha256_of_text(bytes).substr(0, 20), format);
}

tl::unexpected<Error> image_is_too_large() {
  return fail(Cause::input, "it is larger than {}", format_bytes(kMaxImageBytes / 4 * 3));
}

bool is_named_as_picture(const fs::path& path) {
  constexpr std::array kEndings = {".png", ".jpg", ".jpeg", ".gif", ".webp"};
  return std::ranges::count(kEndings, to_lower(path.extension().string())) > 0;
}

}  // namespace

Result<item::ImageFile> ImageFolder::save(const Image& image) {
  if (image.data.size() > kMaxImageBytes) return image_is_too_large();
  const std::string bytes = SMITH_TRY(mcp::from_base64(image.data));
  const std::optional<mcp::ImageHeader> header = mcp::read_image_header(bytes);
  if (!header) return fail(Cause::input, "it is not a PNG, JPEG, GIF or WebP picture");
  if (header->width > kLongestImageSide || header->height > kLongestImageSide)
    return fail(Cause::input, "it has {}x{} pixels, and a side may have {}", header->width, header->height,
                kLongestImageSide);

  const std::string file = file_for_image(bytes, header->format);
  SMITH_TRY(make_private_folders(run_folder_ / kImagesFolder));
  SMITH_TRY(write_private_file(run_folder_ / file, bytes));
  // After a power cut, the journal must not name an image that is empty or missing.
  for (const fs::path& path : {run_folder_ / file, run_folder_ / kImagesFolder}) SMITH_TRY(journal::sync_to_disk(path));
  return item::ImageFile{file, fmt::format("image/{}", header->format), header->width, header->height};
}

Result<std::string> ImageFolder::load(const item::ImageFile& image) const {
  // The journal may be someone else's, and must not get another file of this machine sent to a model.
  if (fs::path(image.file).parent_path() != kImagesFolder)
    return fail(Cause::input, "{} is outside the run's images", image.file);
  const std::string bytes = SMITH_TRY(read_file(run_folder_ / image.file, kMaxImageBytes));
  const std::optional<mcp::ImageHeader> header = mcp::read_image_header(bytes);
  if (!header || file_for_image(bytes, header->format) != image.file)
    return fail(Cause::input, "{} has been changed", image.file);
  return mcp::to_base64(bytes);
}

Result<ShownFiles> save_pictures_among(const std::vector<std::string>& files, ImageStore& store) {
  ShownFiles shown;
  for (const std::string& file : files) {
    const Result<std::string> bytes = read_file(file, kMaxImageBytes);
    if (!is_named_as_picture(file) && !(bytes && mcp::read_image_header(*bytes))) continue;
    Result<item::ImageFile> saved = image_is_too_large();
    if (shown.images.size() == kMaxStepImages) {
      saved = fail(Cause::input, "only the first {} pictures are", kMaxStepImages);
    } else if (bytes) {
      saved = store.save({"", mcp::to_base64(*bytes)});
    }
    if (!saved && saved.error().cause != Cause::input) return fail(saved.error());
    if (saved) shown.images.push_back(std::move(*saved));
    if (!saved) shown.warnings.push_back(fmt::format("{} is not shown to the model: {}", file, saved.error().message));
  }
  return shown;
}

}  // namespace smith::session
