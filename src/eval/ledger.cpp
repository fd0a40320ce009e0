#include "eval/ledger.h"

#include <algorithm>
#include <array>

#include "base/file_lock.h"
#include "eval/folder.h"

namespace smith::eval {
namespace {

constexpr size_t kLedgerBytes = 96;
constexpr Seconds kLedgerPatience{120};

}  // namespace

Ledger::Ledger(const fs::path& folder, std::optional<double> ceiling_usd)
    : file_(folder / "spending.json"), ceiling_usd_(ceiling_usd) {}

// The file is rewritten in place, in one small write: NFS keeps only the locked file itself fresh between its clients.
Result<bool> Ledger::update(const std::function<std::optional<double>(double)>& change) {
  const Fd lock = SMITH_TRY(wait_for_lock(file_, Deadline::after(kLedgerPatience)));
  std::array<char, 4096> bytes{};
  const ssize_t count = ::pread(lock.get(), bytes.data(), bytes.size(), 0);
  if (count < 0) return fail_errno("cannot read {}", file_.string());
  const Json stored = parse_json({bytes.data(), static_cast<size_t>(count)}).value_or(Json());
  SMITH_TRY(check_version(stored, file_));
  const Json& before = member(stored, "committed_usd");
  const std::optional<double> after = change(before.is_number() ? before.get<double>() : 0);
  if (!after) return false;
  const std::string text = to_text({{"format_version", kFormatVersion}, {"committed_usd", *after}});
  const size_t width = std::max(kLedgerBytes, static_cast<size_t>(count)) - 1;
  SMITH_TRY(append_to(lock.get(), fmt::format("{:<{}}\n", text, width)).context(file_.string()));
  return true;
}

Result<> Ledger::catch_up(double spent_usd) {
  const std::scoped_lock lock(mutex_);
  SMITH_TRY(update([&](double sum) { return std::max(sum, spent_usd); }));
  return {};
}

Result<bool> Ledger::reserve(double usd) {
  if (usd <= 0) return true;
  const auto add = [&](double sum) {
    // The ceiling is lowered very slightly, so that a rounding error cannot exceed it.
    return ceiling_usd_ && sum + usd > *ceiling_usd_ * (1 - 1e-9) ? std::nullopt : std::optional(sum + usd);
  };
  std::unique_lock lock(mutex_);
  while (true) {
    const bool fits = SMITH_TRY(update(add));
    if (fits) ++in_flight_;
    if (fits || in_flight_ == 0) return fits;
    settled_.wait(lock);
  }
}

Result<> Ledger::settle(double reserved_usd, double spent_usd) {
  if (reserved_usd <= 0 && spent_usd <= 0) return {};
  const std::scoped_lock lock(mutex_);
  if (reserved_usd > 0) --in_flight_;
  settled_.notify_all();
  SMITH_TRY(update([&](double sum) { return std::max(sum - reserved_usd + spent_usd, 0.0); }));
  return {};
}

}  // namespace smith::eval
