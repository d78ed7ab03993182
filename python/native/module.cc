#include "feedline/python/native/module.h"

#include <string>
#include <vector>

#include "feedline/cli/command_line.h"
#include "feedline/python/native/interpreter.h"
#include "feedline/version.h"

namespace feedline::python {
namespace {

int RunCommandLine(const py::list& words) {
  std::vector<std::string> arguments;
  for (const py::handle word : words) arguments.push_back(word.cast<std::string>());
  return WithoutGil([&] { return cli::RunCommandLine(arguments); });
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  WatchForkAndExit();
  module.attr("__version__") = FEEDLINE_VERSION;
  module.def("run_command_line", &RunCommandLine);
  BindTensors(module);
  BindGraph(module);
  BindSession(module);
  BindLoaders(module);
  BindRecords(module);
}

}  // namespace feedline::python
