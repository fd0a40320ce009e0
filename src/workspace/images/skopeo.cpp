#include "workspace/images/skopeo.h"

#include <unistd.h>

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/environment.h"
#include "base/text.h"
#include "fetch/digest.h"
#include "fetch/disk.h"
#include "workspace/images/program.h"

namespace smith::images {
namespace {

constexpr int kTriesOfBrokenConnection = 4;
/// skopeo itself may be waiting out a rate limit, for some minutes.
constexpr Seconds kLongestSilence{600};
constexpr Seconds kFirstPause{2};
constexpr Seconds kLongestPause{600};
/// Docker Hub counts pulls over six hours.
constexpr Seconds kLongestRateLimit{7 * 3600};

bool says_any(const Error& error, std::initializer_list<std::string_view> phrases) {
  const std::string words = to_lower(error.message);
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return contains(words, phrase); });
}

bool is_rate_limit(const Error& error) { return says_any(error, {"toomanyrequests", "too many requests", " 429 "}); }

bool is_broken_connection(const Error& error) {
  return says_any(error, {"unexpected eof", ": eof", "connection reset", "timeout", "stream error", "stopped sending",
                          "internal server error", "bad gateway", "service unavailable"});
}

std::string advice_on(const Error& error, const Reference& reference) {
  if (reference.registry.empty()) return {};
  if (says_any(error,
               {"unauthorized", "authentication required", "access to the resource is denied", "invalid username"})) {
    return fmt::format("\nCheck the name. If the image is private, log in: skopeo login {}", reference.registry);
  }
  if (says_any(error, {"manifest unknown", "name unknown"})) return "\nThe registry has no image of that name and tag";
  if (says_any(error, {"dial tcp", "proxyconnect"})) {
    return "\nOn a machine with no network, use a cache that `smith cache pull` has filled on another";
  }
  return {};
}

/// A skopeo that was unpacked without root has no trust policy, and refuses to copy unless it is told to do without.
bool has_signature_policy() {
  std::error_code error;
  return fs::exists("/etc/containers/policy.json", error) ||
         fs::exists(fs::path(environment("HOME").value_or("/")) / ".config/containers/policy.json", error);
}

/// Leaves the blobs that have arrived whole.
void clear_unfinished(const Layout& layout) {
  for (const fs::path& entry : fetch::entries_of(layout.folder())) {
    if (entry.filename() != "blobs") remove_tree(entry);
  }
}

}  // namespace

Skopeo::Skopeo(const Reference& reference, fs::path scratch, const Progress& progress, const Deadline& deadline,
               std::function<void()> on_rate_limit)
    : reference_(reference),
      source_(reference.source),
      scratch_(std::move(scratch)),
      progress_(progress),
      deadline_(deadline),
      on_rate_limit_(std::move(on_rate_limit)) {}

Result<std::string> Skopeo::run(std::vector<std::string> arguments, const std::function<uint64_t()>& arrived) const {
  if (reference_.is_on_loopback()) {
    arguments.insert(arguments.begin() + 1, arguments[0] == "copy" ? "--src-tls-verify=false" : "--tls-verify=false");
  }
  if (!has_signature_policy()) arguments.insert(arguments.begin(), "--insecure-policy");
  arguments.insert(arguments.begin(), {"skopeo", "--tmpdir", scratch_});
  Command command = image_command(std::move(arguments));
  // Without the variable it looks for a login in this folder, and gives up if that is root's.
  const std::string logins = fmt::format("/run/containers/{}", ::getuid());
  if (!environment("XDG_RUNTIME_DIR") && ::access(logins.c_str(), X_OK) != 0) {
    command.environment.insert(command.environment.begin(), "XDG_RUNTIME_DIR=" + scratch_.string());
  }

  const Clock::time_point started = Clock::now();
  Seconds pause = kFirstPause;
  for (int broken = 0;; pause = std::min(pause * 2, kLongestPause)) {
    uint64_t seen = 0;
    Clock::time_point changed = Clock::now();
    Result<std::string> out = run_program(command, deadline_, [&]() -> Result<> {
      if (const uint64_t now = arrived(); now != std::exchange(seen, now)) changed = Clock::now();
      if (Clock::now() - changed > kLongestSilence) return fail(Cause::system, "the registry stopped sending");
      return {};
    });
    if (out || out.error().cause != Cause::system || reference_.registry.empty()) return out;
    if (is_rate_limit(out.error()) && Clock::now() - started < kLongestRateLimit) {
      on_rate_limit_();
      progress_.notice(
          fmt::format("{0} limits the rate of pulls; trying again in {1:.0f} s. A login may raise the "
                      "limit: skopeo login {0}",
                      reference_.registry, pause.count()));
    } else if (is_broken_connection(out.error()) && ++broken < kTriesOfBrokenConnection) {
      pause = kFirstPause * broken;
      progress_.notice(fmt::format("The pull from {} broke off; trying again.", reference_.registry));
    } else {
      out.error().message += advice_on(out.error(), reference_);
      return out;
    }
    SMITH_TRY(deadline_.sleep(pause));
    clear_unfinished(layout());
  }
}

Result<std::optional<Manifest>> Skopeo::inspect() {
  const auto nothing = [] { return uint64_t{0}; };
  const auto pin = [&](const std::string& digest) { source_ = "docker://" + reference_.repository + "@" + digest; };
  std::string text = SMITH_TRY(run({"inspect", "--raw", source_}, nothing));
  Json json = SMITH_TRY(parse_json(text).context("its manifest"));
  if (member(json, "schemaVersion") == 1) return std::optional<Manifest>();
  if (member(json, "manifests").is_array()) {
    const std::string digest = SMITH_TRY(choose_platform(json));
    pin(digest);
    text = SMITH_TRY(run({"inspect", "--raw", source_}, nothing));
    json = SMITH_TRY(parse_json(text).context("its manifest"));
  } else {
    pin("sha256:" + fetch::sha256_of_text(text));
    // Each request counts against a rate limit, so this one is sent only when it is needed.
    if (host_architecture() != "amd64" || contains(reference_.name, "arm64") || contains(reference_.name, "aarch64")) {
      text = SMITH_TRY(run({"inspect", "--config", "--raw", source_}, nothing));
      const Json config = SMITH_TRY(parse_json(text).context("its configuration"));
      SMITH_TRY(check_platform(config));
    }
  }
  Manifest manifest = SMITH_TRY(read_manifest(json));
  return std::optional(std::move(manifest));
}

Result<> Skopeo::copy(std::span<const Blob> unwanted, uint64_t wanted_bytes) const {
  const Layout layout = this->layout();
  const fs::path blobs = layout.folder() / "blobs/sha256";
  SMITH_TRY(make_folders(blobs));
  clear_unfinished(layout);
  // skopeo passes over a blob that has a file, so an empty one stands in for each that we do not want.
  for (const fs::path& blob : fetch::entries_of(blobs)) {
    if (std::error_code error; fs::is_empty(blob, error)) remove_tree(blob);
  }
  for (const Blob& blob : unwanted) SMITH_TRY(write_file(layout.path_of(blob), {}));

  const std::string label = fs::path(reference_.name).filename();
  const auto arrived = [&] {
    const uint64_t done = fetch::disk_bytes(scratch_);
    if (done < wanted_bytes) progress_.download(label, done, wanted_bytes);
    return done;
  };
  SMITH_TRY(run({"copy", "--quiet", "--remove-signatures", "--dest-oci-accept-uncompressed-layers", source_,
                 "oci:" + layout.folder().string() + ":whole"},
                arrived));
  if (wanted_bytes > 0) progress_.download(label, wanted_bytes, wanted_bytes);
  return {};
}

}  // namespace smith::images
