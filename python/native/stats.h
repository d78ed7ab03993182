// A pipeline's figures as Python values.
#ifndef FEEDLINE_PYTHON_NATIVE_STATS_H_
#define FEEDLINE_PYTHON_NATIVE_STATS_H_

#include "feedline/python/native/errors.h"
#include "feedline/runtime/stats.h"

namespace feedline::python {

// Dicts and lists, with the names of the C++ fields as keys. Needs the GIL.
py::dict ToDict(const SessionStats& stats);

}  // namespace feedline::python

#endif  // FEEDLINE_PYTHON_NATIVE_STATS_H_
