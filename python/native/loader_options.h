// From the dict that feedline/_options.py prepares to a call of one of the loaders. Needs the GIL.
#ifndef FEEDLINE_PYTHON_NATIVE_LOADER_OPTIONS_H_
#define FEEDLINE_PYTHON_NATIVE_LOADER_OPTIONS_H_

#include <functional>

#include "feedline/loaders/loader.h"
#include "feedline/python/native/errors.h"

namespace feedline::python {

using LoaderFactory = std::function<StatusOr<LoaderPtr>(LoaderOptions)>;

// The package has checked the types of the options. One that is None or absent keeps its default.
template <typename T, typename Target>
void ReadOption(const py::dict& options, const char* name, Target& target) {
  if (options.contains(name) && !options[name].is_none()) target = options[name].cast<T>();
}

LoaderOptions ToLoaderOptions(const py::dict& given);

// The result holds the options that are particular to `kind`, and can be called without the GIL.
LoaderFactory FactoryFor(std::string_view kind, const py::dict& given);

}  // namespace feedline::python

#endif  // FEEDLINE_PYTHON_NATIVE_LOADER_OPTIONS_H_
