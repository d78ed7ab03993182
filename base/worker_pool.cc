#include "feedline/base/worker_pool.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <csignal>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "feedline/base/out_of_memory.h"
#include "feedline/base/threads.h"

namespace feedline {

struct WorkerPool::Workers {
  Status Start(int count) {
    const std::lock_guard lock(mutex);
    return CatchOutOfMemory([&] {
      threads.reserve(count);
      for (; started < count && !ending; ++started) {
        FL_ASSIGN_OR_RETURN(std::thread thread, StartThread([this] { tasks.run(); }));
        threads.push_back(std::move(thread));
      }
      return OkStatus();
    });
  }

  boost::asio::io_context tasks;
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> open{
      tasks.get_executor()};
  std::atomic<int> started = 0;
  std::mutex mutex;
  std::vector<std::thread> threads;
  bool ending = false;
};

WorkerPool::WorkerPool(int threads)
    : threads_(ThreadsFor(threads)), workers_(std::make_unique<Workers>()) {}

WorkerPool::~WorkerPool() {
  Retire();
  for (std::thread& thread : workers_->threads) thread.join();
}

void WorkerPool::Retire() {
  const std::lock_guard lock(workers_->mutex);
  workers_->ending = true;
  workers_->open.reset();
}

bool WorkerPool::OnWorker() const {
  return workers_->tasks.get_executor().running_in_this_thread();
}

Status WorkerPool::Post(std::function<void()> task, int width) {
  width = std::min(width, threads_);
  if (workers_->started < width) {
    Status started = workers_->Start(width);
    if (!started.ok() && workers_->started == 0) return started;
  }
  return CatchOutOfMemory([&] {
    boost::asio::post(workers_->tasks, std::move(task));
    return OkStatus();
  });
}

}  // namespace feedline
