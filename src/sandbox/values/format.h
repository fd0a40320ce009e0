#pragma once

#include <Python.h>

#include <cstddef>
#include <memory>

namespace smith::values {

/// The first byte of a value. Numbers are little-endian.
enum class Tag : char {
  // Nothing follows.
  none = 'N',
  yes = 'T',
  no = 'F',
  // A word follows, or two for a complex number.
  integer = 'i',
  real = 'f',
  complex = 'c',
  // A size follows, and then that many bytes.
  big_integer = 'I',  ///< As `hex` writes it, since decimal digits take quadratic time to read.
  text = 's',         ///< UTF-8, which may hold lone surrogates.
  repr = 'r',
  bytes = 'b',
  bytearray = 'a',
  // A size follows, and then that many values. A dict has each key before its item.
  list = '[',
  tuple = '(',
  dict = '{',
  set = 'S',
  frozenset = 'Z',
};

inline constexpr size_t kSizeBytes = 4;
inline constexpr size_t kWordBytes = 8;

struct DropReference {
  void operator()(PyObject* object) const { Py_DecRef(object); }
};
/// A strong reference. Null means that an exception is set.
using Reference = std::unique_ptr<PyObject, DropReference>;

}  // namespace smith::values
