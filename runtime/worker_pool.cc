#include "feedline/runtime/worker_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <csignal>
#include <mutex>
#include <optional>
#include <thread>

namespace feedline {
int UsableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

struct WorkerPool::Workers {
  std::once_flag started;
  std::optional<boost::asio::thread_pool> pool;
};

WorkerPool::WorkerPool(int threads)
    : threads_(threads > 0 ? threads : UsableCores()), workers_(std::make_unique<Workers>()) {}

WorkerPool::~WorkerPool() {
  if (workers_->pool) workers_->pool->join();
}

void WorkerPool::Post(std::function<void()> task) {
  std::call_once(workers_->started, [this] {
    // Threads inherit the mask, which leaves Ctrl-C to the host program's own threads.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&all, fault);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    workers_->pool.emplace(threads_);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  });
  boost::asio::post(*workers_->pool, std::move(task));
}

}  // namespace feedline
