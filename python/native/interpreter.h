// Living in a Python process: the GIL, signals, fork and exit.
#ifndef FEEDLINE_PYTHON_NATIVE_INTERPRETER_H_
#define FEEDLINE_PYTHON_NATIVE_INTERPRETER_H_

#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include "feedline/python/native/errors.h"

namespace feedline::python {

// Call once, when the module is imported.
void WatchForkAndExit();

// Lets other Python threads run while it lives. Unlike pybind11's, it is safe on a daemon thread
// that outlives the interpreter.
class ReleasedGil {
 public:
  ReleasedGil() : state_(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil();

  // For RunOptions::interrupted: runs Python's signal handlers, and says whether one has raised.
  // Null on any thread but the main one, which alone handles signals.
  std::function<bool()> SignalCheck();

 private:
  PyThreadState* state_;
  bool raised_ = false;
};

template <typename Function>
auto WithoutGil(Function&& function) {
  const ReleasedGil released;
  return std::forward<Function>(function)();
}

// Calls function(interrupted) without the GIL, and then throws what a signal handler raised.
template <typename Function>
auto Interruptibly(Function&& function) {
  auto result = [&] {
    ReleasedGil released;
    return std::forward<Function>(function)(released.SignalCheck());
  }();
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  return result;
}

namespace internal {
// A number that differs between a process and its forked child.
int ForkCount();
// `stop` is called if the interpreter exits before Unregister. Both need the GIL.
void RegisterForExit(const void* key, std::function<void()> stop);
void UnregisterForExit(const void* key);
}  // namespace internal

// Owns, for a Python object, something that has threads and a Close() that stops them. It is closed
// at exit at the latest, and destroyed without the GIL. A forked child has none of the threads, so
// there it refuses all use and is never destroyed.
template <typename T>
class Threaded {
 public:
  // `what` is a literal that names the object in errors.
  Threaded(std::unique_ptr<T> object, std::string_view what)
      : object_(std::move(object)), what_(what) {
    internal::RegisterForExit(this, [this] {
      if (!inherited()) object_->Close();
    });
  }
  Threaded(const Threaded&) = delete;
  Threaded& operator=(const Threaded&) = delete;
  ~Threaded() {
    internal::UnregisterForExit(this);
    T* object = object_.release();
    if (!inherited()) WithoutGil([object] { delete object; });
  }

  bool inherited() const { return fork_count_ != internal::ForkCount(); }

  // Needs the GIL.
  T& Get() const {
    if (inherited()) {
      Throw(
          errors::FailedPrecondition("this ", what_, " was made before the process forked, and ",
                                     "its threads stayed behind; make a new one in this process"));
    }
    return *object_;
  }

 private:
  std::unique_ptr<T> object_;
  std::string_view what_;
  int fork_count_ = internal::ForkCount();
};

}  // namespace feedline::python

#endif  // FEEDLINE_PYTHON_NATIVE_INTERPRETER_H_
