// The little of NumPy's C API that feedline uses. It is looked up on first use, so the build needs
// no NumPy, one build serves NumPy 1 and 2, and importing feedline does not import it.
// All of this needs the GIL.
#ifndef FEEDLINE_PYTHON_NATIVE_NUMPY_API_H_
#define FEEDLINE_PYTHON_NATIVE_NUMPY_API_H_

#include "feedline/python/native/errors.h"
#include "feedline/runtime/tensor/data_type.h"
#include "feedline/runtime/tensor/shape.h"

namespace feedline::python {

// The numpy.dtype, which is `object` for strings. Null for resources and variants. Throws for
// bfloat16 if ml_dtypes is not installed.
py::handle NumpyDtype(DataType dtype);

// A new array of uninitialised numbers or null object pointers. `dtype` must have a NumpyDtype.
py::object NewArray(DataType dtype, const Shape& shape);

// A writable array of the elements at `data`, which `owner` keeps alive.
py::object WrapArray(DataType dtype, const Shape& shape, char* data, py::object owner);

// These two require an array.
char* ArrayData(py::handle array);
Shape ArrayShape(py::handle array);

// Whether `object` is a row-major array of `dtype` with no gaps.
bool IsContiguousArray(py::handle object, DataType dtype);

}  // namespace feedline::python

#endif  // FEEDLINE_PYTHON_NATIVE_NUMPY_API_H_
