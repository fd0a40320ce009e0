#include "tools/path_map.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace smith::tools {
namespace {

constexpr const char* kShownScratch = "/tmp";

bool is_name_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || byte >= 0x80 || c == '_' || c == '-' || c == '.';
}

/// The slash of "src/tmp", "~/tmp" or "${out}/tmp" starts no path. That of "-I/tmp" does.
bool starts_path(std::string_view text, size_t at) {
  if (text[at] != '/') return false;
  if (at == 0) return true;
  if (at >= 3 && text[at - 2] == '-' && text[at - 3] == ' ') return true;
  const char before = text[at - 1];
  return !is_name_character(before) && std::string_view("~})*").find(before) == std::string_view::npos;
}

/// The model sees U+FFFD for each byte of a name that is not UTF-8. This finds the real name, if only one matches.
fs::path with_real_bytes(const fs::path& path) {
  constexpr std::string_view kReplaced = "\xEF\xBF\xBD";
  std::error_code error;
  if (!contains(path.native(), kReplaced) || fs::exists(path, error)) return path;
  const fs::path folder = with_real_bytes(path.parent_path());
  std::vector<fs::path> alike;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (valid_utf8(entry->path().filename().native()) == path.filename()) alike.push_back(entry->path());
  }
  return alike.size() == 1 ? alike[0] : folder / path.filename();
}

}  // namespace

std::string PathMap::scratch() const {
  const auto place = std::ranges::find(places_, kShownScratch, &Place::shown);
  return place == places_.end() ? kShownScratch : place->real;
}

fs::path PathMap::resolve(const std::string& path) const {
  for (const std::string variable : {"$TMPDIR", "${TMPDIR}"}) {
    if ((path + "/").starts_with(variable + "/"))
      return fs::path(scratch() + path.substr(variable.size())).lexically_normal();
  }
  if (!path.starts_with('/')) return with_real_bytes((root() / path).lexically_normal());
  const Place* best = nullptr;
  for (const Place& place : places_) {
    if (is_within(path, place.shown) && (best == nullptr || place.shown.size() > best->shown.size())) best = &place;
  }
  const std::string normal = fs::path(path).lexically_normal();
  // A command prints the real $TMPDIR, which may itself lie in the host's /tmp.
  if (best != nullptr && best->shown == kShownScratch && is_within(normal, best->real)) return normal;
  return with_real_bytes(best == nullptr ? normal : best->real + normal.substr(best->shown.size()));
}

std::string PathMap::show(const fs::path& path) const {
  const std::string real = (root() / path).lexically_normal();
  const std::string moved = scratch();
  return moved != kShownScratch && is_within(real, moved) ? "$TMPDIR" + real.substr(moved.size()) : to_shown(real);
}

std::string PathMap::to_real(std::string_view text) const { return translate(text, &Place::shown, &Place::real); }

std::string PathMap::to_shown(std::string_view text) const { return translate(text, &Place::real, &Place::shown); }

size_t PathMap::translatable_size(std::string_view text) const {
  size_t size = text.size();
  for (const Place& place : places_) {
    if (place.shown == place.real || place.shown == kShownScratch) continue;
    for (size_t at = text.size() - std::min(text.size(), place.real.size()); at < size; ++at) {
      if (place.real.starts_with(text.substr(at))) size = at;
    }
  }
  return size;
}

bool PathMap::has_real_mounts() const { return std::ranges::count(places_, places_.front().shown, &Place::real) > 0; }

std::string PathMap::translate(std::string_view text, std::string Place::* from, std::string Place::* to) const {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    const size_t slash = std::min(text.find('/', at), text.size());
    result += text.substr(at, slash - at);
    at = slash;
    if (at == text.size()) break;
    const Place* best = nullptr;
    if (starts_path(text, at)) {
      for (const Place& place : places_) {
        if (place.shown == kShownScratch) continue;
        const size_t end = at + (place.*from).size();
        if (!text.substr(at).starts_with(place.*from) || (end < text.size() && is_name_character(text[end]))) continue;
        // A path that works as it is stays so, since the text may end up in a file.
        const bool stays = best != nullptr && place.*from == best->*from && place.shown == place.real;
        if (best == nullptr || stays || (place.*from).size() > (best->*from).size()) best = &place;
      }
    }
    if (best == nullptr) {
      result += text[at++];
    } else {
      result += best->*to;
      at += (best->*from).size();
    }
  }
  return result;
}

}  // namespace smith::tools
