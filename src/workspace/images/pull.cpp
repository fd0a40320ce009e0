#include "workspace/images/pull.h"

#include <algorithm>

#include "base/text.h"
#include "fetch/cache_entry.h"
#include "fetch/disk.h"
#include "schema/codec.h"
#include "workspace/images/engine.h"
#include "workspace/images/room.h"
#include "workspace/images/skopeo.h"
#include "workspace/images/unpack.h"

namespace smith::images {
namespace {

/// A manifest does not say how large a layer is once unpacked. Programs and sources grow about threefold.
constexpr uint64_t kGrowth = 3;

uint64_t sum_of_sizes(std::span<const Blob> blobs) {
  uint64_t sum = 0;
  for (const Blob& blob : blobs) sum += blob.size;
  return sum;
}

/// A disk that is smaller than the cache's limit would otherwise stay full, and tests would fail for that.
uint64_t spare_for_runs(std::span<const Blob> layers) {
  constexpr uint64_t kMostSpare = 10'000'000'000;
  return std::min(8 * sum_of_sizes(layers), kMostSpare);
}

class Pull {
 public:
  Pull(const Store& store, const Reference& reference, uint64_t max_bytes, const Progress& progress,
       const Deadline& deadline)
      : store_(store), reference_(reference), max_bytes_(max_bytes), progress_(progress), deadline_(deadline) {}

  Result<Kept> run() {
    const std::string stamp = stamp_of(reference_);
    for (const fs::path& entry : fetch::entries_of(work_)) {
      if (entry.filename() != "layout") remove_tree(entry);
    }
    SMITH_TRY(make_folders(work_));
    const Layout layout = SMITH_TRY(download());
    Result<Record> record = unpack_stages(layout);
    remove_tree(work_);  // After a failure too, since what was downloaded may be the cause.
    if (!record) return fail(record.error());
    record->stamp = stamp;
    SMITH_TRY(store_.add(*record));
    return Kept{std::move(*record), std::move(use_locks_.back())};
  }

 private:
  [[nodiscard]] Skopeo skopeo_for(const Reference& source) const {
    return {source, work_, progress_, deadline_, [this] { store_.note_rate_limit(reference_.registry); }};
  }

  Result<Layout> download() {
    if (const std::optional<Held> held = find_in_engines(reference_, deadline_)) {
      progress_.notice(fmt::format("Copying {} from {}.", reference_.name, held->engine));
      SMITH_TRY(make_room(store_, 2 * held->bytes, 0, progress_));
      const fs::path archive = work_ / "saved.tar";
      const Reference saved = SMITH_TRY(save_from_engine(*held, reference_, archive, deadline_));
      Result<Layout> layout = copy_whole(saved);
      remove_tree(archive);
      return layout;
    }
    if (reference_.registry.empty()) {
      progress_.notice(fmt::format("Copying {}.", reference_.name));
      return copy_whole(reference_);
    }
    // Asking for the layers first saves downloads, but takes a second request for the manifest, and those are what a
    // registry counts. Once they have run short, they are what a pull waits for.
    if (store_.was_rate_limited(reference_.registry)) {
      progress_.notice(fmt::format("Pulling {} whole, which counts once against the rate limit.", reference_.name));
      return copy_whole(reference_);
    }
    Skopeo skopeo = skopeo_for(reference_);
    const std::optional<Manifest> manifest = SMITH_TRY(skopeo.inspect());
    if (!manifest) return copy_whole(reference_);
    SMITH_TRY(claim_stages(*manifest));

    const std::span<const Blob> wanted = missing_layers();
    const uint64_t bytes = sum_of_sizes(wanted);
    const uint64_t shared = sum_of_sizes(layers_) - bytes;
    SMITH_TRY(shrink_to(store_, max_bytes_ - std::min(max_bytes_, bytes), progress_));
    SMITH_TRY(make_room(store_, bytes + kGrowth * bytes, spare_for_runs(layers_), progress_));
    progress_.notice(fmt::format("Pulling {}: {} to download{}.", reference_.name, format_bytes(bytes),
                                 shared == 0 ? "" : ", and " + format_bytes(shared) + " shared with other images"));
    std::vector<Blob> unwanted = layers_;
    // An image may have the same layer twice.
    std::erase_if(unwanted,
                  [&](const Blob& blob) { return std::ranges::count(wanted, blob.digest, &Blob::digest) > 0; });
    SMITH_TRY(skopeo.copy(unwanted, bytes));
    return skopeo.layout();
  }

  Result<Layout> copy_whole(const Reference& source) {
    const Skopeo skopeo = skopeo_for(source);
    SMITH_TRY(skopeo.copy({}, 0));
    const Manifest manifest = SMITH_TRY(skopeo.layout().manifest());
    SMITH_TRY(claim_stages(manifest));
    uint64_t bytes = 0;
    for (const Blob& layer : missing_layers()) bytes += layer.size * (layer.media_type.ends_with("gzip") ? kGrowth : 1);
    SMITH_TRY(make_room(store_, bytes, spare_for_runs(layers_), progress_));
    return skopeo.layout();
  }

  /// Locks each stage: one that exists is kept, one that another pull is making is waited for, and the rest are ours to
  /// make. Every pull locks the stages in the same order, so there is no deadlock.
  Result<> claim_stages(const Manifest& manifest) {
    config_digest_ = manifest.config.digest;
    layers_ = manifest.layers;
    stages_ = cut_into_stages(layers_);
    for (const Stage& stage : stages_) {
      Fd use = SMITH_TRY(fetch::lock_to_use(store_.use_lock(stage.id), deadline_));
      use_locks_.push_back(std::move(use));
    }
    Progress once = progress_;
    once.notice = [&, said = false](std::string_view text) mutable {
      if (!std::exchange(said, true)) progress_.notice(text);
    };
    for (const Stage& stage : stages_) {
      Fd& lock = build_locks_.emplace_back();
      if (store_.has_tree(stage.id)) continue;
      lock =
          SMITH_TRY(fetch::lock_to_fill(store_.build_lock(stage.id), "layers of " + reference_.name, once, deadline_));
      if (store_.has_tree(stage.id)) lock.reset();
    }
    return {};
  }

  /// Those from the first stage that is ours to make.
  [[nodiscard]] std::span<const Blob> missing_layers() const {
    for (size_t at = 0; at < stages_.size(); ++at) {
      if (build_locks_[at]) return std::span(layers_).subspan(stages_[at].first_layer);
    }
    return {};
  }

  Result<Record> unpack_stages(const Layout& layout) {
    const Manifest copied = SMITH_TRY(layout.manifest());
    const Json config = SMITH_TRY(layout.read(copied.config));
    SMITH_TRY(check_platform(config));
    using Texts = std::vector<std::string>;
    const Texts diff_ids = schema::read<Texts>(member(member(config, "rootfs"), "diff_ids")).value_or(Texts());
    if (diff_ids.size() != layers_.size()) return fail(Cause::system, "its manifest and configuration disagree");

    Record record{.name = reference_.name,
                  .id = config_digest_,
                  .environment = schema::read<Texts>(member(member(config, "config"), "Env")).value_or(Texts()),
                  .working_folder = string_member(member(config, "config"), "WorkingDir")};
    if (!missing_layers().empty()) progress_.notice(fmt::format("Unpacking {}.", reference_.name));
    for (size_t at = 0; at < stages_.size(); ++at) {
      const Stage& stage = stages_[at];
      record.trees.push_back(stage.id);
      if (!build_locks_[at]) continue;
      const fs::path draft = work_ / "tree";
      SMITH_TRY(make_folders(draft));
      const size_t count = stage.end_layer - stage.first_layer;
      const uint64_t bytes =
          SMITH_TRY(unpack(layout, std::span(layers_).subspan(stage.first_layer, count),
                           std::span(diff_ids).subspan(stage.first_layer, count),
                           at == 0 ? fs::path() : store_.root_of(stages_[at - 1].id), draft / "root", deadline_));
      SMITH_TRY(store_.add_tree(stage.id, draft, bytes));
      build_locks_[at].reset();
    }
    return record;
  }

  const Store& store_;
  const Reference& reference_;
  uint64_t max_bytes_;
  const Progress& progress_;
  const Deadline& deadline_;
  fs::path work_ = store_.work_folder(reference_.name);

  std::string config_digest_;
  std::vector<Blob> layers_;
  std::vector<Stage> stages_;
  std::vector<Fd> use_locks_;    ///< One for each stage.
  std::vector<Fd> build_locks_;  ///< The same, but empty for a stage that is there.
};

}  // namespace

Result<Kept> pull(const Store& store, const Reference& reference, uint64_t max_bytes, const Progress& progress,
                  const Deadline& deadline) {
  return Pull(store, reference, max_bytes, progress, deadline).run();
}

std::string stamp_of(const Reference& reference) {
  if (reference.file.empty()) return {};
  for (const fs::path& file : {reference.file / "index.json", reference.file / "manifest.json", reference.file}) {
    std::error_code error;
    const uint64_t size = fs::file_size(file, error);
    if (!error) return fmt::format("{} {}", size, fetch::modified_at(file));
  }
  return {};
}

}  // namespace smith::images
