#pragma once

#include <string>

#include "base/files.h"
#include "base/progress.h"
#include "http/client.h"

namespace smith::fetch {

struct RemoteFile {
  std::string name;
  uint64_t bytes = 0;
  std::string sha256;
};

/// A server that a variable may replace with a mirror.
struct Endpoint {
  std::string url;     ///< With no slash at the end. It may hold a password.
  std::string origin;  ///< For people.
};

/// A malformed URL is an input error that names the variable.
Result<Endpoint> endpoint(const std::string& variable, const std::string& usual);
/// By HF_ENDPOINT.
Result<Endpoint> hugging_face();

/// Makes `folder`/`file.name` from `url`, unless it is there. It appears only once its checksum has matched; until
/// then what has arrived is kept beside it, and a later call goes on from there. The caller holds a lock on `folder`.
Result<> download(const http::Client& client, const std::string& url, const RemoteFile& file, const fs::path& folder,
                  const Progress& progress, const Deadline& deadline);

/// The body at `url`, for a small file with no known checksum. It tries again after a failure that may pass.
Result<std::string> download_bytes(const http::Client& client, const std::string& url, size_t max_bytes,
                                   const Deadline& deadline);

/// How much of `file` an earlier `download` has left in `folder`.
uint64_t downloaded_bytes(const RemoteFile& file, const fs::path& folder);

/// Whether an error of `download` means that the server will not give this file out.
bool is_refusal(const Error& error);

}  // namespace smith::fetch
