#include "frontends/cli/options/cache_settings.h"

#include "base/environment.h"
#include "frontends/cli/options/settings.h"
#include "schema/codec.h"

namespace smith::cli {
namespace {

Result<ImageSettings> image_settings_in_file() {
  const Json settings = SMITH_TRY(read_settings());
  const Json& table = member(settings, "images");
  if (table.is_null()) return ImageSettings{};
  const std::string place = settings_file().string() + ": images";
  ImageSettings read = SMITH_TRY(schema::read<ImageSettings>(table, schema::Unknown::refuse).context(place));
  read.folder = with_home(read.folder);
  if (!read.folder.empty() && !read.folder.starts_with('/')) {
    return fail(Cause::input, "{}: folder: expected an absolute path, found {}", place, read.folder);
  }
  return read;
}

}  // namespace

Result<images::Cache> image_cache() {
  ImageSettings settings = SMITH_TRY(image_settings_in_file());
  if (const auto folder = environment("SMITH_IMAGES_FOLDER")) settings.folder = *folder;
  if (const auto limit = environment("SMITH_IMAGES_MAX_GB")) {
    const Json table = {{"max_gb", parse_json(*limit).value_or(Json(*limit))}};
    const ImageSettings read = SMITH_TRY(schema::read<ImageSettings>(table).context("SMITH_IMAGES_MAX_GB"));
    settings.max_gb = read.max_gb;
  }
  std::error_code error;
  return images::Cache(settings.folder.empty() ? cache_folder() / "images" : fs::absolute(settings.folder, error),
                       static_cast<uint64_t>(settings.max_gb * 1e9));
}

}  // namespace smith::cli
