#include <algorithm>
#include <ctime>

#include "base/text.h"
#include "frontends/cli/commands/cache_commands.h"
#include "frontends/cli/commands/cache_items.h"
#include "frontends/cli/options/cache_settings.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/output.h"
#include "schema/codec.h"

namespace smith::cli {
namespace {

constexpr size_t kRunsShown = 10;

struct CacheSection {
  ItemKind kind = ItemKind::models;
  std::string folder;
  uint64_t bytes = 0;
  std::optional<uint64_t> max_bytes;
  std::vector<CacheItem> items;

  static constexpr auto fields() {
    using schema::required;
    return std::tuple{required("folder", &CacheSection::folder), required("bytes", &CacheSection::bytes),
                      required("max_bytes", &CacheSection::max_bytes), required("items", &CacheSection::items)};
  }
};

Result<CacheSection> read_section(ItemKind kind, const images::Cache& images) {
  CacheSection section{kind, folder_of(kind, images)};
  section.items = SMITH_TRY(list_items(kind, images));
  std::ranges::stable_sort(section.items, std::greater(), &CacheItem::changed_at);
  for (const CacheItem& item : section.items) section.bytes += item.bytes;
  if (kind == ItemKind::images) {
    section.bytes = images.bytes();
    section.max_bytes = images.max_bytes();
  }
  return section;
}

std::string age_text(double time) {
  const auto minutes = static_cast<int64_t>(static_cast<double>(std::time(nullptr)) - time) / 60;
  if (minutes < 1) return "just now";
  if (minutes < 120) return fmt::format("{} min ago", minutes);
  return minutes < 48 * 60 ? fmt::format("{} hours ago", minutes / 60)
                           : fmt::format("{} days ago", minutes / (24 * 60));
}

std::string cache_section_text(const CacheSection& section, size_t most_shown) {
  constexpr auto kHeadings = schema::names("Models", "Data sets", "Images", "Runs", "Git histories");
  const std::string_view heading = kHeadings.at(static_cast<size_t>(section.kind));
  if (section.items.empty() && section.bytes == 0) return fmt::format("{}: none\n", heading);
  std::string text = fmt::format("{}: {}{} in {}\n", heading, format_bytes(section.bytes),
                                 section.max_bytes ? " of " + format_bytes(*section.max_bytes) : "", section.folder);
  const auto shown = std::span(section.items).first(std::min(most_shown, section.items.size()));
  size_t width = 0;
  for (const CacheItem& item : shown) width = std::max(width, item.name.size());
  for (const CacheItem& item : shown) {
    std::vector<std::string> notes;
    if (item.shared_bytes > 0) notes.push_back(fmt::format("+ {} shared", format_bytes(item.shared_bytes)));
    if (!item.note.empty()) notes.push_back(item.note);
    if (item.in_use) notes.emplace_back("in use");
    const std::string line = fmt::format("  {:<{}}  {:<12}  {:>9}  {}", item.name, width, age_text(item.changed_at),
                                         format_bytes(item.bytes), join(notes, ", "));
    text += fmt::format("{}\n", trim_end(line));
  }
  if (const size_t more = section.items.size() - shown.size(); more > 0) {
    text += fmt::format("  and {} more: smith cache list {}\n", more, schema::name_of(section.kind));
  }
  return text;
}

Result<int> list_cache(const std::string& only, bool as_json) {
  const images::Cache images = SMITH_TRY(image_cache());
  Json json = {{"format_version", 1}};
  std::vector<std::string> texts;
  for (const ItemKind kind : kItemKinds) {
    const std::string name(schema::name_of(kind));
    if (!only.empty() && only != name) continue;
    const CacheSection section = SMITH_TRY(read_section(kind, images));
    json[name] = schema::write(section);
    texts.push_back(cache_section_text(section, only.empty() && kind == ItemKind::runs ? kRunsShown : SIZE_MAX));
  }
  write_to_stdout(as_json ? to_pretty_text(json) + "\n" : printable(join(texts, "\n")));
  return kExitSolved;
}

}  // namespace

void add_cache_list_command(Flags& cache) {
  const auto only = std::make_shared<std::string>();
  const auto as_json = std::make_shared<bool>(false);
  constexpr auto kNames = names_of(ItemKind{});
  Flags flags = cache.command("list", "Show what is kept, the newest first");
  flags.add("kind", "KIND", *only, "Only models, datasets, images, runs or histories", {kNames.begin(), kNames.end()});
  flags.add("--json", *as_json, "Print JSON");
  flags.action([only, as_json](const Deadline& /*until*/) { return list_cache(*only, *as_json); });
}

}  // namespace smith::cli
