#include "llm/routing/prices.h"

#include <algorithm>

namespace smith::llm {
namespace {

constexpr size_t kMaxPriceFileBytes = 64 << 20;
constexpr int kPriceListVersion = 1;
constexpr int64_t kLongPromptTokens = 200'000;

// If a price has no rate for cache writes, assume Anthropic's surcharge, so that the cost is not underestimated.
double write_rate(const Rates& rates) { return rates.cache_write.value_or(rates.input * 1.25); }

Price dearest_of(const Rates& rates) {
  return {std::max({rates.input, write_rate(rates), rates.cache_read.value_or(0)}) / 1e6, rates.output / 1e6};
}

}  // namespace

Price PriceTiers::dearest() const {
  const Price usual = dearest_of(rates);
  const Price long_one = dearest_of(long_prompt.value_or(rates));
  return {std::max(usual.input, long_one.input), std::max(usual.output, long_one.output)};
}

double PriceTiers::cost(const Counts& counts) const {
  const int64_t input = counts.input.value_or(0);
  const Rates& due = input > kLongPromptTokens && long_prompt ? *long_prompt : rates;
  const int64_t read = std::min(counts.cache_read, input);
  const int64_t written = std::min(counts.cache_write, input - read);
  const auto times = [](int64_t tokens, double rate) { return static_cast<double>(tokens) * rate / 1e6; };
  const double fresh_rate = counts.input_is_a_bound ? std::max(due.input, write_rate(due)) : due.input;
  return times(input - read - written, fresh_rate) + times(read, due.cache_read.value_or(due.input)) +
         times(written, write_rate(due)) + times(counts.output.value_or(0), due.output);
}

Result<PriceBook> PriceBook::open(const fs::path& own_file, const fs::path& list_file) {
  PriceBook book;
  if (!own_file.empty()) {
    const Json own = SMITH_TRY(read_json_file(own_file, kMaxPriceFileBytes));
    book.own_ = SMITH_TRY(schema::read<decltype(book.own_)>(own, schema::Unknown::refuse).context(own_file.string()));
  }
  // If the list cannot be read, prices are only unknown. Refreshing the list repairs it.
  const Json list = read_json_file(list_file, kMaxPriceFileBytes).value_or(Json());
  if (member(list, "format_version") == kPriceListVersion) book.listed_ = member(list, "providers");
  return book;
}

std::optional<PriceTiers> PriceBook::find(const std::string& typed, const Provider& provider,
                                          const std::string& name) const {
  for (const std::string& key : {typed, name}) {
    if (const auto found = own_.find(key); found != own_.end()) return PriceTiers{found->second};
  }
  const Json& cost = member(member(listed_, provider.price_list_name), name);
  const Result<Rates> rates = schema::read<Rates>(cost);
  if (!rates) return std::nullopt;
  const Result<Rates> long_prompt = schema::read<Rates>(member(cost, "context_over_200k"));
  return PriceTiers{*rates, long_prompt ? std::optional(*long_prompt) : std::nullopt};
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
  return write_file(list_file, to_text({{"format_version", kPriceListVersion}, {"providers", kept}}));
}

}  // namespace smith::llm
