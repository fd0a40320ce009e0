#pragma once

#include <Python.h>

/// The runner's end of the socket to smith, with the frames of sandbox/frames.h. Written in Python, it touched a fifth
/// of the pages that each step copies after its checkpoint.
namespace smith::extension {

inline constexpr int kChannel = 3;

/// Sends a tuple of strings. Gives false, with Python's error set, if it cannot: ValueError if they are too large.
bool send_frame(PyObject* fields);

/// Gives a list of strings, or null with Python's error set. If smith has gone, the process ends.
PyObject* receive_frame();

}  // namespace smith::extension
