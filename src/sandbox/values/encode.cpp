#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "sandbox/values/format.h"
#include "sandbox/values/values.h"

namespace smith::values {
namespace {

bool is_python_number(PyObject* value) { return PyLong_Check(value) || PyFloat_Check(value) || PyComplex_Check(value); }

// The Python number of a numpy scalar. For any other object it is null, with no exception set.
Reference number_of_numpy_scalar(PyObject* value) {
  PyObject* numpy = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy");
  const auto is_a = [&](const char* name) {
    const Reference type(PyObject_GetAttrString(numpy, name));
    const bool is_instance = type && PyObject_IsInstance(value, type.get()) == 1;
    PyErr_Clear();
    return is_instance;
  };
  // numpy counts a duration among its integers.
  if (numpy == nullptr || !(is_a("number") || is_a("bool_")) || is_a("timedelta64")) return nullptr;
  Reference number(PyObject_CallMethod(value, "item", nullptr));
  PyErr_Clear();
  return number && is_python_number(number.get()) ? std::move(number) : nullptr;
}

// Each function returns false once an exception is set.
class ValueEncoder {
 public:
  explicit ValueEncoder(Others others) : others_(others) {}

  bool add(PyObject* value) {
    if (++count_ > kMaxValueCount) {
      PyErr_Format(PyExc_ValueError, "a value of over %zu items cannot cross the sandbox's wall", kMaxValueCount);
      return false;
    }
    if (value == Py_None) return add_tag(Tag::none);
    if (PyBool_Check(value)) return add_tag(value == Py_True ? Tag::yes : Tag::no);
    if (PyLong_Check(value)) return add_integer(value);
    if (PyUnicode_Check(value)) return add_text(Tag::text, value);
    if (PyList_Check(value)) return add_container(Tag::list, value);
    if (PyTuple_Check(value)) return add_container(Tag::tuple, value);
    if (PyDict_Check(value)) return add_container(Tag::dict, value);
    if (PyBytes_Check(value)) return add_bytes(Tag::bytes, PyBytes_AsString(value), PyBytes_Size(value));
    if (PyFloat_Check(value)) return add_tag(Tag::real) && add_real(PyFloat_AsDouble(value));
    if (PyAnySet_Check(value)) return add_container(PyFrozenSet_Check(value) ? Tag::frozenset : Tag::set, value);
    if (PyByteArray_Check(value)) {
      return add_bytes(Tag::bytearray, PyByteArray_AsString(value), PyByteArray_Size(value));
    }
    if (PyComplex_Check(value)) {
      return add_tag(Tag::complex) && add_real(PyComplex_RealAsDouble(value)) &&
             add_real(PyComplex_ImagAsDouble(value));
    }
    if (const Reference number = number_of_numpy_scalar(value)) return add(number.get());
    if (others_ == Others::as_repr) return add_repr(value);
    PyErr_Format(PyExc_TypeError, "%R is not plain data, such as a number, a str, bytes, a list or a dict",
                 Py_TYPE(value));
    return false;
  }

  bool add_repr(PyObject* value) {
    const Reference text(PyObject_Repr(value));
    return text && add_text(Tag::repr, text.get());
  }

  [[nodiscard]] bool is_too_deep() const { return is_too_deep_; }
  std::string take() { return std::move(bytes_); }

 private:
  bool has_room(size_t size) {
    if (size <= kMaxValueBytes - bytes_.size()) return true;
    PyErr_Format(PyExc_ValueError, "a value of over %zu MB cannot cross the sandbox's wall", kMaxValueBytes >> 20);
    return false;
  }

  bool add_tag(Tag tag) { return add_number(static_cast<uint64_t>(tag), 1); }
  bool add_real(double real) { return add_number(std::bit_cast<uint64_t>(real), kWordBytes); }

  bool add_number(uint64_t number, size_t size) {
    if (!has_room(size)) return false;
    for (size_t at = 0; at < size; ++at) bytes_ += static_cast<char>(number >> (8 * at));
    return true;
  }

  bool add_bytes(Tag tag, const char* data, Py_ssize_t signed_size) {
    const auto size = static_cast<size_t>(signed_size);
    if (!add_tag(tag) || !add_number(size, kSizeBytes) || !has_room(size)) return false;
    bytes_.append(data, size);
    return true;
  }

  bool add_text(Tag tag, PyObject* text) {
    Py_ssize_t size = 0;
    if (const char* utf8 = PyUnicode_AsUTF8AndSize(text, &size)) return add_bytes(tag, utf8, size);
    PyErr_Clear();
    const Reference encoded(PyUnicode_AsEncodedString(text, "utf-8", "surrogatepass"));
    return encoded && add_bytes(tag, PyBytes_AsString(encoded.get()), PyBytes_Size(encoded.get()));
  }

  bool add_integer(PyObject* value) {
    int overflow = 0;
    const long long integer = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow == 0) return add_tag(Tag::integer) && add_number(static_cast<uint64_t>(integer), kWordBytes);
    const Reference digits(PyNumber_ToBase(value, 16));
    return digits && add_text(Tag::big_integer, digits.get());
  }

  // A `__repr__` may change the container meanwhile, so its size is written last.
  bool add_container(Tag tag, PyObject* container) {
    if (around_.size() == kMaxValueDepth || std::ranges::count(around_, container) > 0) {
      is_too_deep_ = true;
      PyErr_Format(PyExc_ValueError, "a value that holds itself, or is over %zu deep, cannot cross the sandbox's wall",
                   kMaxValueDepth);
      return false;
    }
    const Reference items(PyObject_GetIter(container));
    if (!items || !add_tag(tag) || !add_number(0, kSizeBytes)) return false;
    const size_t place_of_size = bytes_.size() - kSizeBytes;
    around_.push_back(container);
    size_t size = 0;
    while (const Reference item{PyIter_Next(items.get())}) {
      if (!add(item.get())) return false;
      ++size;
      if (tag != Tag::dict) continue;
      const Reference mapped(PyObject_GetItem(container, item.get()));
      if (!mapped || !add(mapped.get())) return false;
      ++size;
    }
    around_.pop_back();
    for (size_t at = 0; at < kSizeBytes; ++at) bytes_[place_of_size + at] = static_cast<char>(size >> (8 * at));
    return PyErr_Occurred() == nullptr;
  }

  Others others_;
  std::string bytes_;
  size_t count_ = 0;
  std::vector<PyObject*> around_;  // The containers that hold the value being added.
  bool is_too_deep_ = false;
};

}  // namespace

std::optional<std::string> encode(PyObject* value, Others others) {
  try {
    ValueEncoder encoder(others);
    if (encoder.add(value)) return encoder.take();
    if (others == Others::refuse || !encoder.is_too_deep()) return std::nullopt;
    PyErr_Clear();
    encoder = ValueEncoder(others);
    if (encoder.add_repr(value)) return encoder.take();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  }
  return std::nullopt;
}

}  // namespace smith::values
