// A library for LD_PRELOAD that adds up how long mutexes are held, by the code that locked them.
// lock_share.py uses it.
#include <dlfcn.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>

namespace {

struct Total {
  std::atomic<void*> site;
  std::atomic<int64_t> nanoseconds;
};

struct Held {
  pthread_mutex_t* mutex;
  void* site;
  int64_t since;
};

std::array<Total, 4093> totals;
std::atomic<bool> measuring;
[[gnu::tls_model("initial-exec")]] thread_local std::array<Held, 16> held;

int64_t Now() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

void Begin(pthread_mutex_t* mutex, void* site) {
  for (Held& place : held) {
    if (place.mutex != nullptr || site == nullptr || !measuring) continue;
    place = {mutex, site, Now()};
    return;
  }
}

// Returns where the mutex was locked.
void* End(pthread_mutex_t* mutex) {
  for (Held& place : held) {
    if (place.mutex != mutex) continue;
    place.mutex = nullptr;
    for (auto index = reinterpret_cast<uintptr_t>(place.site);; ++index) {
      Total& total = totals[index % totals.size()];
      void* site = nullptr;
      if (!total.site.compare_exchange_strong(site, place.site) && site != place.site) continue;
      total.nanoseconds += Now() - place.since;
      return place.site;
    }
  }
  return nullptr;
}

template <auto kFunction, typename... Arguments>
int CallReal(const char* name, Arguments... arguments) {
  static std::atomic<void*> real;
  if (real == nullptr) real = dlsym(RTLD_NEXT, name);
  return reinterpret_cast<int (*)(Arguments...)>(real.load())(arguments...);
}

// A wait lets go of its mutex meanwhile.
template <auto kFunction, typename... Rest>
int Wait(const char* name, pthread_cond_t* condition, pthread_mutex_t* mutex, Rest... rest) {
  void* const site = End(mutex);
  const int result = CallReal<kFunction>(name, condition, mutex, rest...);
  Begin(mutex, site);
  return result;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int pthread_mutex_lock(pthread_mutex_t* mutex) {
  const int result = CallReal<pthread_mutex_lock>("pthread_mutex_lock", mutex);
  Begin(mutex, __builtin_return_address(0));
  return result;
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) {
  End(mutex);
  return CallReal<pthread_mutex_unlock>("pthread_mutex_unlock", mutex);
}

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return Wait<pthread_cond_wait>("pthread_cond_wait", condition, mutex);
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                           const timespec* until) {
  return Wait<pthread_cond_timedwait>("pthread_cond_timedwait", condition, mutex, until);
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* until) {
  return Wait<pthread_cond_clockwait>("pthread_cond_clockwait", condition, mutex, clock, until);
}

void StartLockTime() { measuring = true; }

// Prints a line for each place that took a lock: the seconds, its offset, and its library.
void PrintLockTime() {
  measuring = false;
  for (const Total& total : totals) {
    Dl_info library{};
    if (total.site == nullptr || dladdr(total.site, &library) == 0) continue;
    std::printf("%f %#tx %s\n", static_cast<double>(total.nanoseconds) / 1e9,
                static_cast<char*>(total.site.load()) - static_cast<char*>(library.dli_fbase),
                library.dli_fname);
  }
  std::fflush(stdout);
}

}  // extern "C"
#pragma GCC visibility pop
