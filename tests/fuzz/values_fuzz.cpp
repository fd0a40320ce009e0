#include <cstdlib>

#include "sandbox/values/format.h"
#include "sandbox/values/values.h"

// Whatever a jail sends as a value is refused with ValueError, or is plain data that can be sent back.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace smith::values;
  if (Py_IsInitialized() == 0) Py_InitializeEx(0);
  const Reference value(decode({reinterpret_cast<const char*>(data), size}));
  if (!value) {
    if (PyErr_ExceptionMatches(PyExc_ValueError) == 0) std::abort();
    PyErr_Clear();
    return 0;
  }
  const std::optional<std::string> again = encode(value.get(), Others::refuse);
  const Reference second(again ? decode(*again) : nullptr);
  // A set may change its order, and NaN equals nothing, so the sizes are compared.
  if (!second || encode(second.get(), Others::refuse).value_or("").size() != again->size()) std::abort();
  return 0;
}

// Python never frees some of what it allocates.
extern "C" int __lsan_is_turned_off() { return 1; }  // NOLINT(*-reserved-identifier,*-naming)
