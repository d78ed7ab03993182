#include "feedline/runtime/session.h"

#include <chrono>
#include <deque>

#include "feedline/base/interruption.h"
#include "feedline/kernels/all_kernels.h"
#include "feedline/python/native/interpreter.h"
#include "feedline/python/native/module.h"
#include "feedline/python/native/stats.h"
#include "feedline/python/native/storage.h"
#include "feedline/python/native/tensors.h"
#include "feedline/runtime/graph/graph.h"
#include "feedline/runtime/receipt.h"

namespace feedline::python {
namespace {

// A timeout beyond this is none at all, and would overflow a count of nanoseconds.
constexpr double kForeverSeconds = 1e9;

std::optional<std::chrono::nanoseconds> ToTimeout(py::handle timeout) {
  if (timeout.is_none()) return std::nullopt;
  const double seconds = PyFloat_AsDouble(timeout.ptr());
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  if (!(seconds >= 0)) throw py::value_error(Cat("timeout must be 0 or more, found ", seconds));
  if (seconds > kForeverSeconds) return std::nullopt;
  return std::chrono::ceil<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
}

// A session and the signatures that Python has prepared on it.
class PreparedSession {
 public:
  struct Prepared {
    std::shared_ptr<const Callable> callable;
    std::vector<bool> is_tensor;  // For each name asked for; the others are ops.
  };

  explicit PreparedSession(std::unique_ptr<Session> session) : session_(std::move(session)) {}

  Session& session() { return *session_; }
  // Guarded by the GIL. A plan never moves, so a run may use one without it.
  std::deque<Prepared>& plans() { return plans_; }
  void Close() { session_->Close(); }

 private:
  std::unique_ptr<Session> session_;
  std::deque<Prepared> plans_;
};

using PySession = Threaded<PreparedSession>;

// Calls function(session) without the GIL.
template <typename Function>
auto With(const PySession& self, Function function) {
  Session& session = self.Get().session();
  return WithoutGil([&] { return function(session); });
}

std::unique_ptr<PySession> Create(const std::shared_ptr<Graph>& graph, int threads,
                                  bool deterministic, bool allow_writes, bool fuse,
                                  const py::object& allowed_folders, py::handle storage) {
  SessionOptions options{.threads = threads,
                         .deterministic = deterministic,
                         .allow_writes = allow_writes,
                         .fuse = fuse,
                         .file_system = FileSystemOf(storage)};
  if (!allowed_folders.is_none()) options.allowed_folders = ToStrings(allowed_folders);
  auto session =
      ValueOrThrow(WithoutGil([&] { return Session::Create(graph, AllKernels(), options); }));
  return std::make_unique<PySession>(std::make_unique<PreparedSession>(std::move(session)),
                                     "session");
}

// Returns the plan's number and the types of its feeds.
py::tuple Prepare(const PySession& self, const py::tuple& fetches, const py::tuple& feeds) {
  Signature signature;
  PreparedSession::Prepared plan;
  for (const py::handle feed : feeds) signature.feeds.push_back(py::str(feed));
  for (const py::handle fetch : fetches) {
    std::string name = py::str(fetch);
    const TensorName parsed = TensorName::Parse(name);
    const bool is_tensor = parsed.index != TensorName::kControl && parsed.node != name;
    plan.is_tensor.push_back(is_tensor);
    (is_tensor ? signature.fetches : signature.targets).push_back(std::move(name));
  }
  plan.callable =
      ValueOrThrow(With(self, [&](Session& session) { return session.Prepare(signature); }));

  py::list feed_types;
  for (const DataType dtype : plan.callable->feed_types()) feed_types.append(int{dtype});
  auto& plans = self.Get().plans();
  plans.push_back(std::move(plan));
  return py::make_tuple(plans.size() - 1, feed_types);
}

// One result if `keys` is a str, a dict if it is a tuple, and a list if it is None.
py::object ToResults(const PreparedSession::Prepared& plan, TensorList& fetched,
                     const Receipt& receipt, py::handle keys) {
  auto next = fetched.begin();
  const auto result = [&](size_t index) -> py::object {
    if (!plan.is_tensor[index]) return py::none();
    const int lent = receipt.Shares(*next);
    return ToPython(std::move(*next++), lent);
  };
  if (PyUnicode_Check(keys.ptr())) return result(0);
  const size_t count = plan.is_tensor.size();
  if (keys.is_none()) {
    py::object list = StealOrThrow(PyList_New(static_cast<Py_ssize_t>(count)));
    for (size_t i = 0; i < count; ++i) PyList_SET_ITEM(list.ptr(), i, result(i).release().ptr());
    return list;
  }
  py::object dict = StealOrThrow(PyDict_New());
  const auto names = keys.cast<py::tuple>();
  for (size_t i = 0; i < count; ++i) dict[names[i]] = result(i);
  return dict;
}

// Whatever is raised before the results are the caller's gives their rows back.
py::object Run(const PySession& self, size_t number, py::handle values, py::handle timeout,
               py::handle keys) {
  const PreparedSession::Prepared& plan = self.Get().plans().at(number);
  TensorList feeds;
  if (!values.is_none()) {
    for (const py::handle value : values) feeds.push_back(value.cast<const Tensor&>());
  }
  Receipt receipt;
  const absl::Cleanup give_back = [&] {
    if (!receipt.empty()) WithoutGil([&] { receipt.GiveBack(); });
  };
  const auto accept = [&] {
    if (!receipt.TryAccept()) WithoutGil([&] { receipt.Accept(); });
  };
  RunOptions options{.timeout = ToTimeout(timeout), .receipt = &receipt};

  TensorList fetched;
  const Status status = self.Wait([&](PreparedSession& prepared, std::function<bool()> raised) {
    options.interrupted = std::move(raised);
    return prepared.session().Run(*plan.callable, feeds, fetched, options);
  });
  if (!status.ok()) {
    accept();  // An op that fails consumes its rows.
    Throw(status);
  }

  py::object results = ToResults(plan, fetched, receipt, keys);
  // A signal that has come meanwhile would be raised in the caller, perhaps before it keeps these.
  if (receipt.undoes_all() && PyErr_CheckSignals() != 0) throw py::error_already_set();
  accept();
  return results;
}

// session[plan, feeds, timeout, keys]. It fills the type's slot itself, since the way through
// pybind11's __getitem__ would add a quarter to the time of a short Run.
PyObject* Subscript(PyObject* self, PyObject* call) {
  try {
    if (!PyTuple_Check(call) || PyTuple_GET_SIZE(call) != 4)
      throw py::type_error("expected 4 items");
    const auto item = [call](int index) { return py::handle(PyTuple_GET_ITEM(call, index)); };
    return Run(py::handle(self).cast<const PySession&>(), item(0).cast<size_t>(), item(1), item(2),
               item(3))
        .release()
        .ptr();
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const py::builtin_exception& error) {
    error.set_error();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

// Calls function(session) without the GIL, and lets Ctrl-C end its waits for storage.
template <typename Function>
void WaitFor(const PySession& self, Function function) {
  ThrowIfError(self.Wait([&](PreparedSession& prepared, const std::function<bool()>& raised) {
    const SeldomCheck check(raised);
    const ScopedInterruption interruption(check);
    return function(prepared.session());
  }));
}

void StartQueueRunners(const PySession& self) {
  WaitFor(self, [](Session& session) { return session.StartQueueRunners(); });
}

py::bytes Snapshot(const PySession& self) {
  return ValueOrThrow(With(self, [](Session& session) { return session.Snapshot(); }));
}

void Restore(const PySession& self, const py::bytes& state) {
  const std::string_view bytes = state;
  WaitFor(self, [&](Session& session) { return session.Restore(bytes); });
}

void Reset(const PySession& self, const std::string& container) {
  ThrowIfError(With(self, [&](Session& session) { return session.ResetContainer(container); }));
}

py::dict Stats(const PySession& self) {
  return ToDict(With(self, [](Session& session) { return session.Stats(); }));
}

}  // namespace

void BindSession(py::module_& module) {
  module.attr("MAX_THREADS") = kMaxThreads;
  const py::custom_type_setup subscript(
      [](PyHeapTypeObject* type) { type->as_mapping.mp_subscript = Subscript; });
  py::class_<PySession>(module, "Session", py::module_local(), subscript)
      .def(py::init(&Create))
      .def("prepare", &Prepare)
      .def("start_queue_runners", &StartQueueRunners)
      .def("snapshot", &Snapshot)
      .def("restore", &Restore)
      .def("reset", &Reset)
      .def("stats", &Stats)
      .def("close", &PySession::Close);
}

}  // namespace feedline::python
