#include "llm/routing/prices.h"

#include <algorithm>

namespace smith::llm {
namespace {

constexpr size_t kMaxPriceFileBytes = 64 << 20;
constexpr int kPriceListVersion = 1;

// If a price has no rate for cache writes, assume Anthropic's surcharge, so that the cost is not underestimated.
double write_rate(const Rates& rates) { return rates.cache_write.value_or(rates.input * 1.25); }

double dearest_input(const Rates& rates) {
  return std::max({rates.input, write_rate(rates), rates.cache_read.value_or(0)});
}

double cost_at(const Rates& due, const Counts& counts) {
  const int64_t input = counts.input.value_or(0);
  const int64_t read = std::min(counts.cache_read, input);
  const int64_t written = std::min(counts.cache_write, input - read);
  const auto times = [](int64_t tokens, double rate) { return static_cast<double>(tokens) * rate / 1e6; };
  const double fresh_rate = counts.input_is_a_bound ? std::max(due.input, write_rate(due)) : due.input;
  return times(input - read - written, fresh_rate) + times(read, due.cache_read.value_or(due.input)) +
         times(written, write_rate(due)) + times(counts.output.value_or(0), due.output);
}

bool touches_peak(const PeakHours& peak, WallTime start, WallTime end) {
  namespace chrono = std::chrono;
  for (auto hour = chrono::floor<chrono::hours>(std::min(start, end)); hour <= std::max(start, end); ++hour) {
    const chrono::sys_days day = chrono::floor<chrono::days>(hour);
    const bool weekend = chrono::weekday(day) == chrono::Saturday || chrono::weekday(day) == chrono::Sunday;
    if (!(weekend && peak.weekdays_only) && std::ranges::count(peak.hours_utc, (hour - day).count()) > 0) return true;
  }
  return false;
}

/// Reads a model's `cost` in the list of models.dev. If a tier cannot be read, the price is unknown.
Result<PriceTiers> read_listed_cost(const Json& cost) {
  PriceTiers prices{SMITH_TRY(schema::read<Rates>(cost))};
  for (const Json& tier : items_member(cost, "tiers")) {
    const std::optional<int64_t> size = count_member(member(tier, "tier"), "size");
    const Json& type = member(member(tier, "tier"), "type");
    if (!size || !(type.is_null() || type == "context")) return fail(Cause::input, "an unknown kind of tier");
    prices.tiers.push_back({SMITH_TRY(schema::read<Rates>(tier)), *size});
  }
  // The list's older form, which it also writes for a tier that begins later.
  if (const Json& older = member(cost, "context_over_200k"); prices.tiers.empty() && !older.is_null())
    prices.tiers.push_back({SMITH_TRY(schema::read<Rates>(older)), 200'000});
  return prices;
}

/// A copy of the file is newer than its prices, and a list that version 0.1.0 kept has no date inside.
WallTime date_of_list(const Json& list, const fs::path& file) {
  std::error_code ignored;
  const WallTime written = std::chrono::file_clock::to_sys(fs::last_write_time(file, ignored));
  const std::optional<int64_t> seconds = count_member(list, "fetched_at");
  return seconds && *seconds < std::chrono::system_clock::to_time_t(written) ? WallTime(std::chrono::seconds(*seconds))
                                                                             : written;
}

}  // namespace

Price PriceTiers::dearest() const {
  const double scale = peak.factor / 1e6;
  Price price{dearest_input(*this) * scale, output * scale};
  for (const RatesAbove& tier : tiers)
    price.tiers.push_back({tier.above, dearest_input(tier) * scale, tier.output * scale});
  return price;
}

double PriceTiers::cost(const Counts& counts, WallTime start, WallTime end) const {
  RatesAbove due{static_cast<const Rates&>(*this), -1};
  for (const RatesAbove& tier : tiers)
    if (counts.input > tier.above && tier.above > due.above) due = tier;
  return cost_at(due, counts) * (touches_peak(peak, start, end) ? peak.factor : 1);
}

Result<PriceBook> PriceBook::open(const fs::path& own_file, const fs::path& list_file) {
  PriceBook book;
  if (!own_file.empty()) {
    const Json own = SMITH_TRY(read_json_file(own_file, kMaxPriceFileBytes));
    book.own_ = SMITH_TRY(schema::read<decltype(book.own_)>(own, schema::Unknown::refuse).context(own_file.string()));
  }
  // If the list cannot be read, prices are only unknown. Refreshing the list repairs it.
  const Json list = read_json_file(list_file, kMaxPriceFileBytes).value_or(Json());
  if (member(list, "format_version") != kPriceListVersion) return book;
  book.listed_ = member(list, "providers");
  book.fetched_ = date_of_list(list, list_file);
  return book;
}

std::optional<PriceTiers> PriceBook::find(const std::string& typed, const Provider& provider,
                                          const std::string& name) const {
  for (const std::string& key : {typed, name}) {
    if (const auto found = own_.find(key); found != own_.end()) return found->second;
  }
  Result<PriceTiers> prices = read_listed_cost(member(member(listed_, provider.price_list_name), name));
  if (!prices) return std::nullopt;
  prices->peak = provider.peak;
  prices->fetched = fetched_;
  return std::move(*prices);
}

std::string field_that_raises_the_price(const Json& body) {
  const auto is_other_than = [](const Json& value, std::initializer_list<const char*> usual) {
    return !value.is_null() && std::ranges::none_of(usual, [&](const char* each) { return value == each; });
  };
  if (is_other_than(member(body, "service_tier"), {"default", "standard", "standard_only", "on_demand", "flex"}))
    return "service_tier";
  if (is_other_than(member(body, "speed"), {"standard"})) return "speed";
  if (is_other_than(member(body, "inference_geo"), {"global"})) return "inference_geo";
  for (const char* name : {"cache_control", "prompt_cache_options"})
    if (is_other_than(member(member(body, name), "ttl"), {"5m", "30m"})) return name;
  return {};
}

Result<> refresh_price_list(const std::string& url, const Providers& providers, const fs::path& list_file,
                            const Deadline& deadline) {
  http::Response response = SMITH_TRY(http::Client().send({.url = url}, deadline));
  if (response.status() != 200) return fail(Cause::system, "{} answered HTTP {}", url, response.status());
  const std::string text = SMITH_TRY(response.read_all(kMaxPriceFileBytes, deadline));
  const Json list = parse_json(text).value_or(Json());

  Json kept = Json::object();
  for (const auto& [name, provider] : providers) {
    for (const auto& model : member(member(list, provider.price_list_name), "models").items()) {
      const Json& cost = member(model.value(), "cost");
      if (cost.is_object()) kept[provider.price_list_name][model.key()] = cost;
    }
  }
  if (kept.empty()) return fail(Cause::system, "{} holds no prices in the form of models.dev's list", url);
  SMITH_TRY(make_folders(list_file.parent_path()));
  const int64_t now = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  return write_file(list_file,
                    to_text({{"format_version", kPriceListVersion}, {"fetched_at", now}, {"providers", kept}}));
}

}  // namespace smith::llm
