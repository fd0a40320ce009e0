#include "benchmarks/datasets/datasets.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/text_file.h"
#include "benchmarks/datasets/hub.h"
#include "fetch/cache_entry.h"
#include "schema/parquet.h"
#include "schema/rows.h"

namespace smith::datasets {
namespace {

struct Choice {
  const DataSet& set;
  const Split& split;
};

template <class Named>
std::string list_names(const std::vector<Named>& all) {
  std::vector<std::string> names;
  for (const Named& each : all) names.push_back(each.name);
  return join(names, ", ");
}

Result<Choice> choose(const std::vector<DataSet>& sets, const std::string& name) {
  const std::string lower = to_lower(name);
  const std::string wanted = lower.substr(0, lower.find(':'));
  for (const DataSet& set : sets) {
    if (set.name != wanted && std::ranges::count(set.aliases, wanted) == 0) continue;
    if (wanted == lower) return Choice{set, set.splits.front()};
    const auto split = std::ranges::find(set.splits, lower.substr(wanted.size() + 1), &Split::name);
    if (split != set.splits.end()) return Choice{set, *split};
    return fail(Cause::input, "{}: the splits of {} are {}", name, set.name, list_names(set.splits));
  }
  return fail(Cause::input, "{}: No such file, and the data sets with a name are {}", name, list_names(sets));
}

fetch::CacheEntry cache_entry_of(const DataSet& set) { return fetch::CacheEntry("datasets/" + set.name); }

fs::path file_of(const DataSet& set, const Split& split) {
  return cache_entry_of(set).path() / (split.name + ".jsonl");
}

Result<std::vector<std::string>> texts_of_splits(const DataSet& set, const fs::path& file) {
  std::vector<std::string> texts(set.splits.size());
  // The only split is kept as it was published. Parsing it would round its integers of more than 64 bits.
  if (texts.size() == 1) {
    texts[0] = SMITH_TRY(read_text_file(file, kMaxRowsFileBytes));
    return texts;
  }
  SMITH_TRY(for_each_row(file, [&](const Json& row) -> Result<> {
    const Json& id = member(row, "task_id");
    for (size_t at = 0; at < texts.size(); ++at) {
      const Split& split = set.splits[at];
      if (!id.is_number() || (id >= split.first_id && id <= split.last_id)) texts[at] += to_text(row) + "\n";
    }
    return {};
  }));
  return texts;
}

/// One download gives every split.
Result<> get_from_github(const DataSet& set, const Progress& progress, const Deadline& deadline) {
  const fetch::Endpoint github = SMITH_TRY(fetch::endpoint("SMITH_GITHUB_ENDPOINT", "https://github.com"));
  const fs::path folder = cache_entry_of(set).path() / "download";
  SMITH_TRY(make_folders(folder));
  progress.notice(
      fmt::format("Downloading {} ({}, once) from {}.", set.name, format_bytes(set.file.bytes), github.origin));
  const std::string url = fmt::format("{}/{}/{}", github.url, set.github_folder, set.file.name);
  SMITH_TRY(fetch::download({}, url, set.file, folder, progress, deadline));

  const std::vector<std::string> texts = SMITH_TRY(texts_of_splits(set, folder / set.file.name));
  for (size_t at = 0; at < texts.size(); ++at) SMITH_TRY(write_file(file_of(set, set.splits[at]), texts[at]));
  remove_tree(folder);
  return {};
}

Result<> get(const Choice& choice, const Progress& progress, const Deadline& deadline) {
  const fetch::CacheEntry entry = cache_entry_of(choice.set);
  const fs::path file = file_of(choice.set, choice.split);
  // The file appears whole, by a rename. A crash of the machine may still leave it empty.
  const auto is_here = [&] {
    std::error_code error;
    return !fs::is_empty(file, error) && !error;
  };
  if (is_here()) return {};
  const Fd lock = SMITH_TRY(entry.lock(choice.set.name, progress, deadline));
  if (is_here()) return {};
  if (choice.set.repository.empty()) return get_from_github(choice.set, progress, deadline);
  const std::string rows = SMITH_TRY(
      rows_from_hub(choice.set.repository, choice.set.revision, choice.split.name, entry.path(), progress, deadline));
  return write_file(file, rows);
}

}  // namespace

Result<fs::path> Catalog::locate(const std::string& name_or_file, const Progress& progress,
                                 const Deadline& deadline) const {
  // A folder of results may have the name of a data set, and is not taken for data.
  std::error_code error;
  const bool is_folder = fs::is_directory(name_or_file, error);
  if (fs::exists(name_or_file, error) && !(is_folder && has(name_or_file))) {
    if (is_parquet(name_or_file)) SMITH_TRY(install_parquet_reader(progress, deadline));
    return fs::path(name_or_file);
  }
  const Choice choice = SMITH_TRY(choose(sets_, name_or_file));
  Result<> got = get(choice, progress, deadline).context("cannot get the data set " + choice.set.name);
  if (got) return file_of(choice.set, choice.split);
  if (got.error().cause == Cause::system) got.error().message += "\nOr give a copy of it with --data FILE";
  return fail(got.error());
}

bool Catalog::has(const std::string& name) const { return choose(sets_, name.substr(0, name.find(':'))).has_value(); }

Result<fs::path> Catalog::folder_of(const std::string& name) const {
  const Choice choice = SMITH_TRY(choose(sets_, name));
  return cache_entry_of(choice.set).path();
}

std::string Catalog::names() const { return list_names(sets_); }

}  // namespace smith::datasets
