#include "journal/signature.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/fd.h"
#include "base/private_files.h"
#include "base/random.h"
#include "fetch/digest.h"
#include "protocol/event.h"

namespace smith::journal {
namespace {

constexpr const char* kSignatureMember = "signature";
constexpr int kSigningKeyVersion = 1;
constexpr size_t kSigningKeyBytes = 32;
constexpr size_t kSignatureDigits = 32;

fs::path signing_key_file() { return state_folder() / "journal.key"; }

/// Empty if there is none.
std::string read_signing_key() {
  const Json stored = read_json_file(signing_key_file(), 4096).value_or(Json());
  return member(stored, "format_version") == kSigningKeyVersion ? string_member(stored, "key") : "";
}

/// If several processes make the key at once, such as an evaluation's shards, the first one wins.
Result<> make_signing_key() {
  const fs::path file = signing_key_file();
  SMITH_TRY(make_private_folders(file.parent_path()));
  std::string draft = file.string() + ".XXXXXX";
  const Fd out(::mkostemp(draft.data(), O_CLOEXEC));
  if (!out) return fail_errno("cannot write {}", draft);
  const Json stored = {{"format_version", kSigningKeyVersion}, {"key", random_hex(kSigningKeyBytes)}};
  const Result<> written = append_to(out.get(), to_text(stored) + "\n");
  // Some file systems have no hard links.
  if (written && ::fsync(out.get()) == 0 && ::link(draft.c_str(), file.c_str()) != 0 && errno != EEXIST)
    ::rename(draft.c_str(), file.c_str());
  ::unlink(draft.c_str());
  return written;
}

std::string signature_of(const std::string& digest, const std::string& key) {
  return fetch::hmac_sha256(key, digest).substr(0, kSignatureDigits);
}

}  // namespace

void JournalSignature::add_to_digest(const Json& unsigned_line) {
  digest_ = fetch::sha256_of_text(digest_ + to_text(unsigned_line));
  if (string_member(unsigned_line, "type") != event::PatchSaved::kName) return;
  const fs::path patch = folder_ / "patches" / fs::path(string_member(unsigned_line, "file")).filename();
  digest_ += fetch::sha256_of_file(patch, Deadline{}).value_or("");
}

void JournalSignature::read(const Json& line) {
  stated_ = string_member(line, kSignatureMember);
  Json unsigned_line = line;
  unsigned_line.erase(kSignatureMember);
  add_to_digest(unsigned_line);
}

bool JournalSignature::is_own() const {
  if (is_kept_run(folder_)) return true;
  const std::string key = read_signing_key();
  return !key.empty() && !stated_.empty() && stated_ == signature_of(digest_, key);
}

void JournalSignature::sign(Json& line) {
  add_to_digest(line);
  if (key_.empty()) key_ = read_signing_key();
  if (key_.empty() && make_signing_key()) key_ = read_signing_key();
  if (!key_.empty()) line[kSignatureMember] = signature_of(digest_, key_);
}

bool is_kept_run(const fs::path& folder) {
  std::error_code error;
  const fs::path real = fs::canonical(folder, error);
  return !error && fs::equivalent(real.parent_path(), state_folder() / "runs", error);
}

}  // namespace smith::journal
