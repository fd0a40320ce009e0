#include <algorithm>
#include <ctime>

#include "base/text.h"
#include "cache/prune.h"
#include "cache/pull.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/options/cache_settings.h"
#include "frontends/cli/options/selection_flags.h"
#include "frontends/cli/terminal/age.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/output.h"
#include "frontends/cli/terminal/progress.h"
#include "schema/codec.h"

namespace smith::cli {
namespace {

constexpr size_t kRunsShown = 10;

std::string cache_section_text(const cache::Section& section, size_t most_shown) {
  constexpr auto kHeadings = schema::names("Models", "Data sets", "Images", "Runs", "Git histories", "Snapshots");
  const std::string_view heading = kHeadings.at(static_cast<size_t>(section.kind));
  if (section.items.empty() && section.bytes == 0) return fmt::format("{}: none\n", heading);
  std::string text = fmt::format("{}: {}{} in {}\n", heading, format_bytes(section.bytes),
                                 section.max_bytes ? " of " + format_bytes(*section.max_bytes) : "", section.folder);
  const auto shown = std::span(section.items).first(std::min(most_shown, section.items.size()));
  size_t width = 0;
  for (const cache::Item& item : shown) width = std::max(width, item.name.size());
  for (const cache::Item& item : shown) {
    std::vector<std::string> notes;
    if (item.shared_bytes > 0) notes.push_back(fmt::format("+ {} shared", format_bytes(item.shared_bytes)));
    if (!item.note.empty()) notes.push_back(item.note);
    if (item.in_use) notes.emplace_back("in use");
    const auto changed_at = std::chrono::system_clock::from_time_t(static_cast<std::time_t>(item.changed_at));
    const std::string line = fmt::format("  {:<{}}  {:<12}  {:>9}  {}", item.name, width, age_of(changed_at),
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
  for (const cache::ItemKind kind : cache::kItemKinds) {
    const std::string name(schema::name_of(kind));
    if (!only.empty() && only != name) continue;
    const cache::Section section = SMITH_TRY(cache::read_section(kind, images));
    json[name] = schema::write(section);
    texts.push_back(cache_section_text(section, only.empty() && kind == cache::ItemKind::runs ? kRunsShown : SIZE_MAX));
  }
  write_to_stdout(as_json ? to_pretty_text(json) + "\n" : printable(join(texts, "\n")));
  return kExitSolved;
}

void print_cache_line(std::string_view text) { write_to_stdout(printable(text) + "\n"); }

Result<int> pull_to_cache(cache::PullRequest request, const SelectionFlags& tasks, const Deadline& until) {
  const images::Cache images = SMITH_TRY(image_cache());
  request.tasks = SMITH_TRY(tasks.read());
  SMITH_TRY(cache::pull(request, images, progress_on_stderr(), print_cache_line, until));
  return kExitSolved;
}

Result<int> prune_cache(const cache::PruneRequest& request, const Deadline& until) {
  const images::Cache images = SMITH_TRY(image_cache());
  SMITH_TRY(cache::prune(request, images, print_cache_line, until));
  return kExitSolved;
}

void add_cache_list_command(Flags& parent) {
  const auto only = std::make_shared<std::string>();
  const auto as_json = std::make_shared<bool>(false);
  constexpr auto kNames = names_of(cache::ItemKind{});
  Flags flags = parent.command("list", "Show what is kept, the newest first");
  flags.examples({"smith cache list", "smith cache list images --json"});
  flags.add("kind", "KIND", *only, "Only models, datasets, images, runs, histories or snapshots",
            {kNames.begin(), kNames.end()});
  flags.add("--json", *as_json, "Print JSON");
  flags.action([only, as_json](const Deadline& /*until*/) { return list_cache(*only, *as_json); });
}

void add_cache_pull_command(Flags& parent) {
  const auto arguments = std::make_shared<cache::PullRequest>();
  const auto tasks = std::make_shared<SelectionFlags>();
  Flags flags = parent.command("pull", "Download now, so that a run needs no network");
  flags.examples({"smith cache pull local mbpp",
                  "smith cache pull swebench --ids sympy__sympy-14711,django__django-11119",
                  "smith cache pull swebench --data lite --shard 0/10"});
  flags.add("names", "NAME", arguments->names, "A local model, a benchmark with its images, a task file, or an image");
  flags.add("--data", "NAME|FILE", arguments->data, "The data set, in place of the benchmark's own");
  flags.add("--ids", "A,B", tasks->ids, "Only the images of these tasks");
  flags.add("--limit", "N", tasks->limit, "Only those of the first N tasks", {1, 1e9});
  flags.add("--shard", "I/N", tasks->shard, "Only those of every Nth task, from task I; I counts from 0");
  flags.refuse_empty("--shard");
  flags.add("--no-images", arguments->no_images, "Only the rows");
  flags.action([arguments, tasks](const Deadline& until) { return pull_to_cache(*arguments, *tasks, until); });
}

void add_cache_prune_command(Flags& parent) {
  const auto arguments = std::make_shared<cache::PruneRequest>();
  Flags flags = parent.command("prune", "Remove what is named, or else what crashes have left");
  flags.examples({"smith cache prune", "smith cache prune images", "smith cache prune runs --older-than 30"});
  flags.add("names", "NAME", arguments->names, "Names from `smith cache list`; or a kind, such as images");
  flags.add("--older-than", "DAYS", arguments->older_than_days, "Only those that are older; an image by its last use",
            {0, 1e6});
  flags.add("--dry-run", arguments->dry_run, "Say what would go, and remove nothing");
  flags.action([arguments](const Deadline& until) { return prune_cache(*arguments, until); });
}

}  // namespace

void add_cache_command(Flags& smith) {
  Flags command = smith.command("cache", "List, pull or prune the models, data sets, images and runs on disk");
  command.examples({"smith cache list", "smith cache pull local mbpp", "smith cache prune runs --older-than 30"});
  add_cache_list_command(command);
  add_cache_pull_command(command);
  add_cache_prune_command(command);
}

}  // namespace smith::cli
