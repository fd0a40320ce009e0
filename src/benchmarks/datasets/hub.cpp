#include "benchmarks/datasets/hub.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "fetch/download.h"
#include "schema/parquet.h"
#include "schema/rows.h"

namespace smith::datasets {
namespace {

constexpr size_t kMaxAnswerBytes = 256 << 20;
constexpr size_t kRowsInPage = 100;  // The service gives at most this many rows at a time.
constexpr size_t kMaxHubRows = 100'000;

Result<std::string> rows_from_parquet(const http::Client& client, const std::string& url, const fs::path& scratch,
                                      const Deadline& deadline) {
  const std::string bytes = SMITH_TRY(fetch::download_bytes(client, url, kMaxAnswerBytes, deadline));
  const fs::path file = scratch / "download.part";
  SMITH_TRY(write_file(file, bytes));
  Result<std::string> rows = parquet_as_json_lines(file, kMaxRowsFileBytes, deadline).context("the server's file");
  remove_tree(file);
  if (rows && rows->empty()) return fail(Cause::system, "the server's file holds no rows");
  return rows;
}

Result<std::string> rows_from_service(const http::Client& client, const std::string& url, const Deadline& deadline) {
  std::string lines;
  size_t count = 0;
  for (size_t total = 1, length = kRowsInPage; count < total;) {
    const std::string address = fmt::format("{}&offset={}&length={}", url, count, length);
    const std::string text = SMITH_TRY(fetch::download_bytes(client, address, kMaxAnswerBytes, deadline));
    const Json page = parse_json(text).value_or(Json());
    const Json& rows = member(page, "rows");
    const Json& stated = member(page, "num_rows_total");
    if (!rows.is_array() || rows.empty() || !stated.is_number_unsigned() || member(page, "partial") == true) {
      return fail(Cause::system,
                  "the server did not send rows. Check HF_ENDPOINT, any proxy, and whether the "
                  "network wants a login");
    }
    if (count > 0 && stated != total) return fail(Cause::system, "the data set changed meanwhile. Try again");
    total = stated.get<size_t>();
    if (total > kMaxHubRows || lines.size() > kMaxRowsFileBytes)
      return fail(Cause::system, "the data set is too large");
    for (const Json& entry : rows) {
      // The service truncates cells when a page is too large. A truncated test script would give wrong grades, so
      // ask again for a smaller page.
      if (!member(entry, "truncated_cells").empty()) {
        if (length == 1) return fail(Cause::system, "the server cuts row {} short", count + 1);
        length = (length + 1) / 2;
        break;
      }
      if (member(entry, "row_idx") != count || !member(entry, "row").is_object()) {
        return fail(Cause::system, "the server sent another row in place of row {}", count + 1);
      }
      lines += to_text(member(entry, "row")) + "\n";
      ++count;
    }
  }
  return lines;
}

}  // namespace

Result<std::string> rows_from_hub(const std::string& repository, const std::string& revision, const std::string& split,
                                  const fs::path& scratch, const Progress& progress, const Deadline& deadline) {
  const fetch::Endpoint hub = SMITH_TRY(fetch::hugging_face());
  // Someone who names a mirror does not expect a request to another host.
  const bool is_mirror = hub.origin != "https://huggingface.co";
  const fetch::Endpoint service =
      SMITH_TRY(fetch::endpoint("SMITH_ROWS_ENDPOINT", is_mirror ? hub.url : "https://datasets-server.huggingface.co"));
  const auto announce = [&](const fetch::Endpoint& server) {
    progress.notice(fmt::format("Downloading {} ({}, once) from {}.", repository, split, server.origin));
  };
  const http::Client client;

  Result<std::string> from_parquet = [&]() -> Result<std::string> {
    SMITH_TRY(install_parquet_reader(progress, deadline));
    announce(hub);
    const std::string url =
        fmt::format("{}/datasets/{}/resolve/{}/data/{}-00000-of-00001.parquet", hub.url, repository, revision, split);
    return rows_from_parquet(client, url, scratch, deadline);
  }();
  if (from_parquet || !deadline.check()) return from_parquet;

  announce(service);
  progress.notice(fmt::format("That service has only the newest revision, which may differ from {:.8}.", revision));
  const std::string url = fmt::format("{}/rows?dataset={}&config=default&split={}", service.url,
                                      replace_all(repository, "/", "%2F"), split);
  Result<std::string> rows = rows_from_service(client, url, deadline);
  if (rows || !deadline.check()) return rows;
  return fail(Cause::system, "{}\nAs Parquet: {}", rows.error().message, from_parquet.error().message);
}

}  // namespace smith::datasets
