// The compiled part of fmt. The helpers are static programs, and distributions have no static build of it. As headers
// alone it would add several seconds to the compilation of every module.

#include <fmt/format-inl.h>

FMT_BEGIN_NAMESPACE

// These are the templates that fmt's headers declare and leave to the library, from version 9 to 12.
#if FMT_VERSION < 120000
using detail::locale_ref;
template detail::locale_ref::locale_ref(const std::locale&);
#endif
#if FMT_VERSION < 110100
template void detail::vformat_to<char>(detail::buffer<char>&, string_view, format_args, locale_ref);
#endif
template std::locale locale_ref::get<std::locale>() const;
template detail::thousands_sep_result<char> detail::thousands_sep_impl(locale_ref);
template char detail::decimal_point_impl(locale_ref);
template detail::dragonbox::decimal_fp<float> detail::dragonbox::to_decimal(float) noexcept;
template detail::dragonbox::decimal_fp<double> detail::dragonbox::to_decimal(double) noexcept;

FMT_END_NAMESPACE
