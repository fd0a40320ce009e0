#pragma once

#include <array>
#include <string_view>

namespace smith::jail {

/// All that a seccomp filter depends on. It fills one byte, which is the filter's index.
struct FilterOptions {
  bool interpreter : 1;
  bool namespaces : 1;
  bool signals : 1;
  bool counted : 1;  ///< A control group counts the memory that belongs to no process.
  bool notifies_init : 1;
  bool root : 1;
  bool open_truncation : 1;  ///< No other wall keeps a file that may only be read from being truncated.
  bool host_sockets : 1;     ///< No other wall guards the host's abstract sockets.

  [[nodiscard]] bool has_broker() const { return notifies_init && !namespaces && !interpreter; }
};

inline constexpr size_t kFilterCount = 256;
using Filters = std::array<std::string_view, kFilterCount>;

/// The BPF code of each filter. The program in main.cpp writes its definition.
extern const Filters kFilters;

}  // namespace smith::jail
