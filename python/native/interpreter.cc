#include "feedline/python/native/interpreter.h"

#include <pthread.h>
#include <unistd.h>

#include <map>

namespace feedline::python {
namespace {

int fork_count = 0;
unsigned long main_thread = 0;  // NOLINT(google-runtime-int): Python's type for thread ids.

auto& StoppedAtExit() {
  static auto* const stops = new std::map<const void*, std::function<void()>>;
  return *stops;
}

void TakeGil(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // The interpreter has gone and is ending this thread by unwinding its stack, which would run
    // destructors that need the GIL. The process is about to exit, so wait for that.
    for (;;) pause();
  }
}

}  // namespace

void WatchForkAndExit() {
  main_thread = py::module_::import("threading").attr("main_thread")().attr("ident").cast<size_t>();
  pthread_atfork(nullptr, nullptr, [] {
    ++fork_count;
    main_thread = PyThread_get_thread_ident();
  });
  // After all Python code, so that atexit handlers can still take snapshots and daemon threads see
  // no error, but before the destructors of static objects that workers may use.
  Py_AtExit([] {
    for (const auto& [key, stop] : StoppedAtExit()) stop();
  });
}

ReleasedGil::~ReleasedGil() { TakeGil(state_); }

std::function<bool()> ReleasedGil::SignalCheck() {
  if (!internal::OnMainThread()) return nullptr;
  return [this] {
    if (raised_) return true;
    TakeGil(state_);
    raised_ = PyErr_CheckSignals() != 0;
    PyEval_SaveThread();
    return raised_;
  };
}

namespace internal {

int ForkCount() { return fork_count; }

bool OnMainThread() { return PyThread_get_thread_ident() == main_thread; }

void RegisterForExit(const void* key, std::function<void()> stop) {
  StoppedAtExit().emplace(key, std::move(stop));
}

void UnregisterForExit(const void* key) { StoppedAtExit().erase(key); }

}  // namespace internal
}  // namespace feedline::python
