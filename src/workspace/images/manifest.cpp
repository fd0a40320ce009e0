#include "workspace/images/manifest.h"

#include <sys/utsname.h>

#include "base/text.h"
#include "fetch/digest.h"
#include "schema/codec.h"

namespace smith::images {
namespace {

constexpr size_t kMaxLayers = 256;
constexpr uint64_t kLargeLayerBytes = 1'000'000;
constexpr std::string_view kDigestPrefix = "sha256:";

Result<> check_digest(std::string_view digest) {
  if (digest.starts_with(kDigestPrefix) && digest.size() == kDigestPrefix.size() + 64 &&
      digest.find_first_not_of("0123456789abcdef", kDigestPrefix.size()) == std::string_view::npos) {
    return {};
  }
  return fail(Cause::system, "its manifest names \"{}\", which is no SHA-256 digest", first_bytes(digest, 80));
}

std::string platform_of(const Json& described) {
  return string_member(described, "os") + "/" + string_member(described, "architecture");
}

tl::unexpected<Error> other_platform(std::string_view offered) {
  return fail(Cause::system, "it is built for {}, and this machine is linux/{}. Use a machine of that kind", offered,
              host_architecture());
}

}  // namespace

std::string host_architecture() {
  utsname system{};
  ::uname(&system);
  const std::string machine = system.machine;
  return machine == "x86_64" ? "amd64" : machine == "aarch64" ? "arm64" : machine;
}

Result<Manifest> read_manifest(const Json& json) {
  Manifest manifest = SMITH_TRY(schema::read<Manifest>(json).context("its manifest"));
  if (manifest.layers.empty() || manifest.layers.size() > kMaxLayers) {
    return fail(Cause::system, "it has {} layers, where 1 to {} are allowed", manifest.layers.size(), kMaxLayers);
  }
  SMITH_TRY(check_digest(manifest.config.digest));
  for (const Blob& layer : manifest.layers) {
    SMITH_TRY(check_digest(layer.digest));
    if (layer.media_type.ends_with("zstd")) {
      return fail(Cause::system,
                  "its layers are packed with zstd, which umoci cannot read. Convert it: skopeo copy IMAGE "
                  "docker-archive:FILE");
    }
  }
  return manifest;
}

Result<std::string> choose_platform(const Json& index) {
  std::vector<std::string> offered;
  for (const Json& entry : member(index, "manifests")) {
    offered.push_back(platform_of(member(entry, "platform")));
    if (offered.back() != "linux/" + host_architecture()) continue;
    const std::string digest = string_member(entry, "digest");
    SMITH_TRY(check_digest(digest));
    return digest;
  }
  return other_platform(first_bytes(join(offered, ", "), 200));
}

Result<> check_platform(const Json& config) {
  if (string_member(config, "architecture").empty() || platform_of(config) == "linux/" + host_architecture()) return {};
  return other_platform(first_bytes(platform_of(config), 200));
}

std::vector<Stage> cut_into_stages(std::span<const Blob> layers) {
  size_t last_large = 0;
  for (size_t at = 0; at < layers.size(); ++at) {
    if (layers[at].size >= kLargeLayerBytes) last_large = at;
  }
  std::vector<Stage> stages;
  std::string chain;
  for (size_t at = 0; at < layers.size(); ++at) {
    chain = fetch::sha256_of_text(chain + layers[at].digest);
    if (at + 1 == layers.size() || (at < last_large && layers[at].size >= kLargeLayerBytes)) {
      stages.push_back({chain, stages.empty() ? 0 : stages.back().end_layer, at + 1});
    }
  }
  return stages;
}

fs::path Layout::path_of(const Blob& blob) const { return folder_ / "blobs" / replace_all(blob.digest, ":", "/"); }

Result<Json> Layout::read(const Blob& blob) const { return read_json_file(path_of(blob), kMaxManifestBytes); }

Result<Manifest> Layout::manifest() const {
  const Json index = SMITH_TRY(read_json_file(folder_ / "index.json", kMaxManifestBytes));
  const auto listed = SMITH_TRY(schema::read<std::vector<Blob>>(member(index, "manifests")));
  if (listed.size() != 1) return fail(Cause::system, "skopeo wrote {} images in place of one", listed.size());
  SMITH_TRY(check_digest(listed.front().digest));
  const Json json = SMITH_TRY(read(listed.front()));
  return read_manifest(json);
}

Result<Blob> Layout::add(std::string_view kind, const Json& content) const {
  const std::string text = to_text(content);
  const Blob blob{fmt::format("application/vnd.oci.image.{}.v1+json", kind),
                  fmt::format("{}{}", kDigestPrefix, fetch::sha256_of_text(text)), text.size()};
  SMITH_TRY(write_file(path_of(blob), text));
  return blob;
}

Result<> Layout::narrow_to(std::span<const Blob> layers, std::span<const std::string> diff_ids) const {
  const Json rootfs = {{"type", "layers"}, {"diff_ids", diff_ids}};
  Manifest part{.layers = {layers.begin(), layers.end()}};
  part.config = SMITH_TRY(add("config", {{"os", "linux"}, {"architecture", host_architecture()}, {"rootfs", rootfs}}));
  // Docker's archives call a layer gzipped whether or not it is, and umoci goes by what it is called.
  for (Blob& layer : part.layers) {
    const bool is_plain = layer.digest == diff_ids[static_cast<size_t>(&layer - part.layers.data())];
    layer.media_type = fmt::format("application/vnd.oci.image.layer.v1.tar{}", is_plain ? "" : "+gzip");
  }
  Json manifest = schema::write(part);
  manifest["schemaVersion"] = 2;
  const Blob written = SMITH_TRY(add("manifest", manifest));
  Json entry = schema::write(written);
  entry["annotations"]["org.opencontainers.image.ref.name"] = "part";
  return write_file(folder_ / "index.json", to_text({{"schemaVersion", 2}, {"manifests", Json::array({entry})}}));
}

}  // namespace smith::images
