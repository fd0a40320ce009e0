#include "workspace/images/reference.h"

#include <arpa/inet.h>

#include <algorithm>

#include "base/text.h"

namespace smith::images {
namespace {

constexpr size_t kMaxReferenceBytes = 1024;
constexpr std::string_view kLowerOrDigit = "abcdefghijklmnopqrstuvwxyz0123456789";

/// Letters in lower case and digits, with any of `marks` after the first.
bool is_word(std::string_view text, std::string_view marks) {
  const auto is_plain = [](char next) { return kLowerOrDigit.find(next) != std::string_view::npos; };
  return !text.empty() && is_plain(text.front()) &&
         std::ranges::all_of(text, [&](char next) { return is_plain(next) || marks.find(next) != marks.npos; });
}

/// Takes `mark` and what follows it off the end of `text`.
std::string take_suffix(std::string_view& text, char mark) {
  const size_t at = std::min(text.find(mark), text.size());
  const std::string suffix(text.substr(at));
  text.remove_suffix(suffix.size());
  return suffix;
}

Result<Reference> parse_registry_name(std::string_view text) {
  std::string registry = "docker.io";
  const std::string_view first = text.substr(0, text.find('/'));
  if (first != text && (first.find_first_of(".:") != std::string_view::npos || first == "localhost")) {
    if (first != "index.docker.io") registry = to_lower(first);
    text.remove_prefix(first.size() + 1);
  }
  const std::string digest = take_suffix(text, '@');
  const std::string tag = take_suffix(text, ':');
  const bool is_well_formed =
      (registry.starts_with("[::1]") || is_word(registry, ".-:")) &&
      std::ranges::all_of(split(text, '/'), [](std::string_view part) { return is_word(part, "._-"); }) &&
      (tag.empty() || is_word(replace_all(to_lower(tag.substr(1)), "_", "0"), ".-")) &&
      (digest.empty() || is_word(digest.substr(1), ":"));
  if (!is_well_formed) {
    return fail(Cause::input,
                "expected [REGISTRY/]NAME[:TAG] with NAME in lower case, or a reference of skopeo's such as "
                "docker-archive:FILE");
  }
  const bool is_hub = registry == "docker.io";
  if (is_hub && text.starts_with("library/")) text.remove_prefix(text.find('/') + 1);
  const std::string version = !digest.empty() ? digest : tag.empty() ? ":latest" : tag;
  const std::string repository =
      fmt::format("{}/{}{}", registry, is_hub && !contains(text, "/") ? "library/" : "", text);
  return Reference{.name = (is_hub ? std::string(text) : repository) + version,
                   .source = "docker://" + repository + version,
                   .registry = registry,
                   .repository = repository,
                   .engine_name = repository + version};
}

Result<Reference> parse_file_reference(std::string_view transport, std::string_view rest) {
  const std::string inside = transport == "dir" ? "" : take_suffix(rest, ':');
  if (rest.empty()) return fail(Cause::input, "expected a path after {}:", transport);
  std::error_code error;
  const fs::path file = fs::absolute(rest, error).lexically_normal();
  const std::string source = fmt::format("{}:{}{}", transport, file.string(), inside);
  return Reference{.name = source, .source = source, .file = file};
}

Result<Reference> parse_any_reference(std::string_view text) {
  if (text.size() > kMaxReferenceBytes) return fail(Cause::input, "longer than {} bytes", kMaxReferenceBytes);
  if (printable(text) != text || text.find_first_of("\n\t") != std::string_view::npos) {
    return fail(Cause::input, "holds a control character");
  }
  const std::string_view transport = text.substr(0, text.find(':'));
  if (transport == text) return parse_registry_name(text);
  const std::string_view rest = text.substr(transport.size() + 1);
  if (transport == "docker" && rest.starts_with("//")) return parse_registry_name(rest.substr(2));
  for (const char* known : {"oci", "oci-archive", "docker-archive", "dir", "sif", "tarball"}) {
    if (transport == known) return parse_file_reference(transport, rest);
  }
  Reference other{.name = std::string(text), .source = std::string(text)};
  if (transport == "docker-daemon") {
    const Reference held = SMITH_TRY(parse_registry_name(rest));
    other.engine_name = rest.starts_with("sha256:") ? std::string(rest) : held.engine_name;
    return other;
  }
  if (transport == "containers-storage" || transport == "ostree") return other;
  return parse_registry_name(text);
}

}  // namespace

bool Reference::is_on_loopback() const {
  const std::string host = registry.substr(0, registry.find(':'));
  in_addr address{};
  if (::inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "localhost" || registry == "[::1]" || registry.starts_with("[::1]:");
}

Result<Reference> parse_reference(std::string_view text) {
  return parse_any_reference(trim(text)).context(fmt::format("the image \"{}\"", printable(first_bytes(text, 200))));
}

}  // namespace smith::images
