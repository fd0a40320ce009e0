#include "fetch/download.h"

#include <fcntl.h>

#include <charconv>

#include "base/environment.h"
#include "base/fd.h"
#include "base/text.h"
#include "fetch/digest.h"
#include "http/url.h"

namespace smith::fetch {
namespace {

constexpr int kMaxRedirects = 8;
constexpr int kTriesWithoutProgress = 3;
constexpr Seconds kLongestStall{60};
constexpr uint64_t kSmallestShownFile = 5'000'000;
// No file operation gives these codes, so they cannot be mistaken for one's.
constexpr int kRefusedCode = EKEYREJECTED;
constexpr int kPassingCode = ECONNRESET;

uint64_t size_or_zero(const fs::path& path) {
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  return error ? 0 : size;
}

fs::path partial_path(const RemoteFile& file, const fs::path& folder) { return folder / (file.name + ".part"); }

/// Marks a failure of the network as worth another try.
template <class T>
Result<T> passing(Result<T> result, const Deadline& deadline) {
  if (result || !deadline.check() || result.error().cause == Cause::input) return result;
  const bool stalled = result.error().cause == Cause::timeout;
  return fail(Error{Cause::system, stalled ? "the server stopped sending" : result.error().message, kPassingCode});
}

Seconds asked_pause(const http::Response& response) {
  const std::string asked = response.header("retry-after");
  unsigned seconds = 1;
  std::from_chars(asked.data(), asked.data() + asked.size(), seconds);
  return std::min(Seconds(seconds), kLongestStall);
}

Result<http::Response> request_from(const http::Client& client, std::string url, uint64_t offset,
                                    const Deadline& deadline) {
  http::Headers headers;
  if (offset > 0) headers.emplace_back("Range", fmt::format("bytes={}-", offset));
  for (int hop = 0; hop <= kMaxRedirects; ++hop) {
    http::Response response =
        SMITH_TRY(passing(client.send({.url = url, .headers = headers}, deadline.within(kLongestStall)), deadline));
    const int status = response.status();
    if (status == 200 || status == 206) return response;
    if (status == 429) SMITH_TRY(deadline.sleep(asked_pause(response)));
    if (status / 100 != 3 || response.header("location").empty()) {
      const bool refused = status == 401 || status == 403 || status == 404 || status == 410 || status == 451;
      const http::Url server = SMITH_TRY(http::parse_url(url));
      return fail(Error{Cause::system, fmt::format("{} answered HTTP {}", server.origin, status),
                        refused ? kRefusedCode : kPassingCode});
    }
    url = SMITH_TRY(http::resolve_url(url, response.header("location")));
  }
  return fail(Cause::system, "over {} redirects", kMaxRedirects);
}

/// A network's login page comes with status 200, and must not take the place of what has been downloaded so far.
Result<> check_is_the_file(const http::Response& response, const RemoteFile& file) {
  const bool is_page = response.header("content-type").starts_with("text/html");
  const std::string length = response.header("content-length");
  if (length.empty() ? !is_page : length == std::to_string(file.bytes)) return {};
  return fail(
      Cause::system,
      "the server sent {} in place of the file's {} bytes. Check any mirror (such as HF_ENDPOINT) or proxy, and "
      "whether the network wants a login",
      is_page ? "a web page" : printable(length) + " bytes", file.bytes);
}

/// Extends the partial file with one response.
Result<> fetch_more(const http::Client& client, const std::string& url, const RemoteFile& file, const fs::path& partial,
                    const Progress& progress, const Deadline& deadline) {
  uint64_t done = size_or_zero(partial);
  http::Response response = SMITH_TRY(request_from(client, url, done, deadline));
  if (response.status() == 200) {
    SMITH_TRY(check_is_the_file(response, file));
    done = 0;  // The server does not do ranges.
  }
  const Fd out(::open(partial.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (done == 0 ? O_TRUNC : O_APPEND), 0644));
  if (!out) return fail_errno("cannot write {}", partial.string());
  for (std::string bytes; done < file.bytes; bytes.clear()) {
    const size_t count = SMITH_TRY(passing(response.read_some(bytes, deadline.within(kLongestStall)), deadline));
    if (count == 0) {
      return fail(Error{Cause::system,
                        fmt::format("the server sent {} bytes of {}", with_commas(static_cast<int64_t>(done)),
                                    with_commas(static_cast<int64_t>(file.bytes))),
                        kPassingCode});
    }
    SMITH_TRY(append_to(out.get(), bytes).context(partial.string()));
    done += count;
    if (file.bytes >= kSmallestShownFile) progress.download(file.name, std::min(done, file.bytes), file.bytes);
  }
  return {};
}

Result<> fetch_all(const http::Client& client, const std::string& url, const RemoteFile& file, const fs::path& partial,
                   const Progress& progress, const Deadline& deadline) {
  uint64_t furthest = size_or_zero(partial);
  for (int tries = 1; furthest < file.bytes; ++tries) {
    const Result<> fetched = fetch_more(client, url, file, partial, progress, deadline);
    if (fetched || fetched.error().code != kPassingCode) return fetched;
    if (size_or_zero(partial) > furthest) {
      furthest = size_or_zero(partial);
      tries = 0;
    }
    if (tries == kTriesWithoutProgress) return fetched;
    SMITH_TRY(deadline.sleep(Seconds(0.3 * tries)));
  }
  return {};
}

Result<std::string> fetch_body(const http::Client& client, const std::string& url, size_t max_bytes,
                               const Deadline& deadline) {
  http::Response response = SMITH_TRY(request_from(client, url, 0, deadline));
  std::string body;
  while (true) {
    const size_t count = SMITH_TRY(passing(response.read_some(body, deadline.within(kLongestStall)), deadline));
    if (count == 0) return body;
    if (body.size() > max_bytes) return fail(Cause::system, "the server sent over {}", format_bytes(max_bytes));
  }
}

}  // namespace

Result<Endpoint> endpoint(const std::string& variable, const std::string& usual) {
  std::string url = environment(variable).value_or(usual);
  while (url.ends_with('/')) url.pop_back();
  const http::Url parsed = SMITH_TRY(http::parse_url(url).context(variable));
  return Endpoint{url, parsed.origin};
}

Result<Endpoint> hugging_face() { return endpoint("HF_ENDPOINT", "https://huggingface.co"); }

Result<std::string> download_bytes(const http::Client& client, const std::string& url, size_t max_bytes,
                                   const Deadline& deadline) {
  for (int tries = 1;; ++tries) {
    Result<std::string> body = fetch_body(client, url, max_bytes, deadline);
    if (body || body.error().code != kPassingCode || tries == kTriesWithoutProgress) return body;
    SMITH_TRY(deadline.sleep(Seconds(0.3 * tries)));
  }
}

Result<> download(const http::Client& client, const std::string& url, const RemoteFile& file, const fs::path& folder,
                  const Progress& progress, const Deadline& deadline) {
  const fs::path whole = folder / file.name;
  const fs::path partial = partial_path(file, folder);
  if (size_or_zero(whole) == file.bytes) return {};
  // The partial file of an earlier run may be corrupt, so a resumed download is tried once more from the start.
  for (bool resumed = size_or_zero(partial) > 0;; resumed = false) {
    SMITH_TRY(fetch_all(client, url, file, partial, progress, deadline).context("cannot download " + file.name));
    const std::string found = SMITH_TRY(sha256_of_file(partial, deadline));
    if (found == file.sha256) break;
    ::unlink(partial.c_str());
    if (!resumed) {
      return fail(
          Cause::system,
          "{} arrived with the checksum {}, not {}, and was deleted. Check any mirror (such as HF_ENDPOINT) or proxy",
          file.name, found, file.sha256);
    }
  }
  if (::rename(partial.c_str(), whole.c_str()) != 0) return fail_errno("cannot write {}", whole.string());
  return {};
}

uint64_t downloaded_bytes(const RemoteFile& file, const fs::path& folder) {
  return std::min(file.bytes, std::max(size_or_zero(folder / file.name), size_or_zero(partial_path(file, folder))));
}

bool is_refusal(const Error& error) { return error.code == kRefusedCode; }

}  // namespace smith::fetch
