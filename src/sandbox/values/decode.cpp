#include <bit>
#include <chrono>
#include <cstdint>
#include <ctime>

#include "sandbox/values/format.h"
#include "sandbox/values/values.h"

namespace smith::values {
namespace {

// Numbers can be chosen so that their hashes collide, and a dict or set of them then takes quadratic time to build.
// So that work has a limit. The largest honest value needs a fraction of it.
constexpr std::chrono::seconds kMostHashingTime{3};
constexpr Py_ssize_t kItemsBetweenClockReadings = 64;

std::chrono::nanoseconds processor_time_of_thread() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::nullptr_t malformed(const char* why) {
  PyErr_Format(PyExc_ValueError, "a value from across the sandbox's wall %s", why);
  return nullptr;
}

Reference shared(PyObject* object) {
  Py_IncRef(object);
  return Reference(object);
}

class ValueDecoder {
 public:
  ValueDecoder(std::string_view bytes, PyObject* repr_type) : rest_(bytes), repr_type_(repr_type) {}

  Reference take_whole() {
    Reference value = take_value(0);
    if (value && !rest_.empty()) return malformed("has bytes after its end");
    return value;
  }

 private:
  // Past the end it gives 0, and leaves `is_cut_` set.
  uint64_t take_number(size_t size) {
    uint64_t number = 0;
    const std::string_view bytes = take_bytes(size);
    for (size_t at = 0; at < bytes.size(); ++at) number |= uint64_t{static_cast<unsigned char>(bytes[at])} << (8 * at);
    return number;
  }

  std::string_view take_bytes(size_t size) {
    is_cut_ = is_cut_ || size > rest_.size();
    const std::string_view bytes = rest_.substr(0, is_cut_ ? 0 : size);
    rest_.remove_prefix(bytes.size());
    return bytes;
  }

  double take_real() { return std::bit_cast<double>(take_number(kWordBytes)); }

  Reference take_value(size_t depth) {
    Reference value = take_tagged(static_cast<Tag>(take_number(1)), depth);
    if (is_cut_) return malformed("is cut short");
    return value;
  }

  Reference take_tagged(Tag tag, size_t depth) {
    switch (tag) {
      case Tag::none:
        return shared(Py_None);
      case Tag::yes:
        return shared(Py_True);
      case Tag::no:
        return shared(Py_False);
      case Tag::integer:
        return Reference(PyLong_FromLongLong(static_cast<long long>(take_number(kWordBytes))));
      case Tag::real:
        return Reference(PyFloat_FromDouble(take_real()));
      case Tag::complex: {
        const double real = take_real();
        return Reference(PyComplex_FromDoubles(real, take_real()));
      }
      case Tag::big_integer:
      case Tag::text:
      case Tag::repr:
      case Tag::bytes:
      case Tag::bytearray:
        return from_bytes(tag, take_bytes(take_number(kSizeBytes)));
      case Tag::list:
      case Tag::tuple:
      case Tag::dict:
      case Tag::set:
      case Tag::frozenset:
        return take_container(tag, depth + 1);
    }
    return malformed("is of no known type");
  }

  Reference from_bytes(Tag tag, std::string_view bytes) {
    if (tag == Tag::bytes) return Reference(PyBytes_FromStringAndSize(bytes.data(), std::ssize(bytes)));
    if (tag == Tag::bytearray) return Reference(PyByteArray_FromStringAndSize(bytes.data(), std::ssize(bytes)));
    Reference text(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "surrogatepass"));
    if (!text || tag == Tag::text || (tag == Tag::repr && repr_type_ == nullptr)) return text;
    if (tag == Tag::repr) return Reference(PyObject_CallFunctionObjArgs(repr_type_, text.get(), nullptr));
    return Reference(PyObject_CallFunction(reinterpret_cast<PyObject*>(&PyLong_Type), "Oi", text.get(), 16));
  }

  Reference take_container(Tag tag, size_t depth) {
    const uint64_t size = take_number(kSizeBytes);
    if (depth > kMaxValueDepth) return malformed("is nested too deeply");
    if (size > kMaxValueCount - count_) return malformed("has too many items");
    if (tag == Tag::dict && size % 2 != 0) return malformed("has a key with no item");
    count_ += size;
    Reference items(PyList_New(0));
    for (uint64_t at = 0; items && at < size; ++at) {
      const Reference item = take_value(depth);
      if (!item || PyList_Append(items.get(), item.get()) != 0) return nullptr;
    }
    if (!items || tag == Tag::list) return items;
    return tag == Tag::tuple ? Reference(PyList_AsTuple(items.get())) : hashed(tag, items.get());
  }

  Reference hashed(Tag tag, PyObject* items) {
    Reference table(tag == Tag::dict ? PyDict_New() : tag == Tag::set ? PySet_New(nullptr) : PyFrozenSet_New(nullptr));
    const Py_ssize_t size = PyList_Size(items);
    // Comparing two frozensets is a search in itself, so then even one key may take long.
    const Py_ssize_t stride = has_frozensets_ ? 1 : kItemsBetweenClockReadings;
    has_frozensets_ = has_frozensets_ || tag == Tag::frozenset;
    const bool is_timed = size > stride;
    const std::chrono::nanoseconds start = is_timed ? processor_time_of_thread() - hashing_time_ : hashing_time_;
    for (Py_ssize_t at = 0; table && at < size;) {
      PyObject* key = PyList_GetItem(items, at++);
      const int failed = tag == Tag::dict ? PyDict_SetItem(table.get(), key, PyList_GetItem(items, at++))
                                          : PySet_Add(table.get(), key);
      if (failed != 0) {
        return PyErr_ExceptionMatches(PyExc_MemoryError) != 0 ? nullptr : malformed("has a key that cannot be hashed");
      }
      if (!is_timed || (at % stride != 0 && at != size)) continue;
      hashing_time_ = processor_time_of_thread() - start;
      if (hashing_time_ > kMostHashingTime) return malformed("has too many keys whose hashes collide");
    }
    return table;
  }

  std::string_view rest_;
  PyObject* repr_type_;
  bool is_cut_ = false;
  bool has_frozensets_ = false;
  size_t count_ = 1;
  std::chrono::nanoseconds hashing_time_{};
};

}  // namespace

PyObject* decode(std::string_view bytes, PyObject* repr_type) {
  if (bytes.empty()) return malformed("is empty");
  if (bytes.size() > kMaxValueBytes) return malformed("is too large");
  return ValueDecoder(bytes, repr_type).take_whole().release();
}

}  // namespace smith::values
