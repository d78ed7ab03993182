#include "feedline/python/native/numpy_api.h"

#include <array>

namespace feedline::python {
namespace {

static_assert(sizeof(Py_intptr_t) == sizeof(int64_t), "shapes pass to NumPy as they are");

// The start of an array object, which is part of NumPy's ABI.
struct ArrayFields {
  PyObject header;
  char* data;
  int rank;
  const int64_t* dims;
  const int64_t* strides;
  PyObject* base;
  PyObject* dtype;
  int flags;
};

constexpr int kContiguous = 0x1;
constexpr int kWritable = 0x400;
constexpr unsigned kNewestAbi = 2;

// Places in NumPy's table of functions and types.
constexpr int kGetAbiVersion = 0;
constexpr int kArrayType = 2;
constexpr int kNewFromDescr = 94;
constexpr int kSetBaseObject = 282;

void** LoadTable() {
  const bool is_version_1 =
      py::module_::import("numpy").attr("__version__").cast<std::string>().starts_with("1.");
  const py::object capsule =
      py::module_::import(is_version_1 ? "numpy.core.multiarray" : "numpy._core.multiarray")
          .attr("_ARRAY_API");
  auto** table = static_cast<void**>(PyCapsule_GetPointer(capsule.ptr(), nullptr));
  if (table == nullptr) throw py::error_already_set();
  const unsigned abi = reinterpret_cast<unsigned (*)()>(table[kGetAbiVersion])() >> 24;
  if (abi > kNewestAbi) {
    Throw(errors::Unimplemented("feedline works with NumPy 1 and 2, found ABI version ", abi));
  }
  return table;
}

template <typename T>
T Entry(int index) {
  // Not a static initializer, whose lock could deadlock with the GIL that importing lets go of.
  static void** table = nullptr;
  if (table == nullptr) table = LoadTable();
  return reinterpret_cast<T>(table[index]);
}

py::object LoadDtype(DataType dtype) {
  const py::object make = py::module_::import("numpy").attr("dtype");
  switch (dtype) {
    case DT_STRING:
      return make("object");
    case DT_FLOAT:
      return make("float32");
    case DT_BFLOAT16:
      try {
        return make(py::module_::import("ml_dtypes").attr("bfloat16"));
      } catch (const py::error_already_set& error) {
        if (!error.matches(PyExc_ImportError)) throw;
      }
      Throw(errors::Unimplemented("NumPy has no bfloat16 of its own: pip install ml_dtypes"));
    default:
      return make(ToString(dtype));
  }
}

py::object MakeArray(DataType dtype, const Shape& shape, char* data) {
  using NewFromDescr = PyObject* (*)(PyTypeObject*, PyObject * dtype, int rank, const int64_t* dims,
                                     const int64_t* strides, void* data, int flags, PyObject*);
  const auto make = Entry<NewFromDescr>(kNewFromDescr);
  return StealOrThrow(make(Entry<PyTypeObject*>(kArrayType), NumpyDtype(dtype).inc_ref().ptr(),
                           shape.rank(), shape.dims().data(), nullptr, data,
                           data != nullptr ? kWritable : 0, nullptr));
}

const ArrayFields& Fields(py::handle array) { return *reinterpret_cast<ArrayFields*>(array.ptr()); }

}  // namespace

py::handle NumpyDtype(DataType dtype) {
  static std::array<py::handle, DT_UINT64 + 1> known;
  if (dtype == DT_RESOURCE || dtype == DT_VARIANT) return {};
  if (ElementSize(dtype) == 0) Throw(errors::Unimplemented("feedline has no type ", dtype));
  py::handle& entry = known.at(dtype);
  if (!entry) entry = LoadDtype(dtype).release();
  return entry;
}

py::object NewArray(DataType dtype, const Shape& shape) { return MakeArray(dtype, shape, nullptr); }

py::object WrapArray(DataType dtype, const Shape& shape, char* data, py::object owner) {
  py::object array = MakeArray(dtype, shape, data);
  const auto set_base = Entry<int (*)(PyObject*, PyObject*)>(kSetBaseObject);
  if (set_base(array.ptr(), owner.release().ptr()) != 0) throw py::error_already_set();
  return array;
}

char* ArrayData(py::handle array) { return Fields(array).data; }

Shape ArrayShape(py::handle array) {
  return Shape(std::span(Fields(array).dims, Fields(array).rank));
}

bool IsContiguousArray(py::handle object, DataType dtype) {
  const py::handle expected = NumpyDtype(dtype);
  return expected && PyObject_TypeCheck(object.ptr(), Entry<PyTypeObject*>(kArrayType)) &&
         (Fields(object).flags & kContiguous) != 0 &&
         expected.equal(py::handle(Fields(object).dtype));
}

}  // namespace feedline::python
