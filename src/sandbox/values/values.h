#pragma once

#include <Python.h>

#include <optional>
#include <string>
#include <string_view>

/// Python's plain data as bytes, for both sides of a jail's wall: None, bool, int, float, complex, str, bytes,
/// bytearray, list, tuple, dict, set and frozenset. An instance of a subclass crosses as its base type, and a numpy
/// scalar as the Python number. Decoding imports nothing and builds no other type. The caller must hold the GIL.
///
/// A value is a tag of one byte, and then what `Tag` in format.h says.
namespace smith::values {

/// The limits on one value. The count includes each key, item and container in it.
inline constexpr size_t kMaxValueBytes = 64 << 20;
inline constexpr size_t kMaxValueCount = 4'000'000;
inline constexpr size_t kMaxValueDepth = 200;

/// What to do with an object that is not plain data, or a value that holds itself or is nested too deeply.
enum class Others { refuse, as_repr };

/// Returns nothing, with an exception set, if it fails: TypeError for a refused object, ValueError for a passed limit,
/// or whatever a `__repr__` raised.
std::optional<std::string> encode(PyObject* value, Others others);

/// Returns a new reference, or null with an exception set: ValueError if the untrusted `bytes` are not one value within
/// the limits. An object that was sent as its repr becomes `repr_type(text)`, or a str if `repr_type` is null.
PyObject* decode(std::string_view bytes, PyObject* repr_type = nullptr);

}  // namespace smith::values
