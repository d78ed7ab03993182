#include "feedline/cli/stop_signals.h"

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <csignal>
#include <thread>

namespace feedline::cli {

class StopSignals::Listener {
 public:
  explicit Listener(std::optional<std::chrono::seconds> patience) : patience_(patience) {
    Await();
    thread_ = std::thread([this] { Listen(); });
  }

  ~Listener() {
    context_.stop();
    thread_.join();
  }

  int received() const { return received_.load(); }

 private:
  using Clock = std::chrono::steady_clock;

  // `timeout` and job managers signal both a process and its group, which counts as once.
  static constexpr std::chrono::milliseconds kEcho{500};

  void Await() {
    signals_.async_wait([this](const boost::system::error_code& error, int number) {
      if (error) return;
      if (received_ == 0) {
        first_at_ = Clock::now();
        received_ = number;
      } else if (Clock::now() - first_at_ > kEcho) {
        DieOf(number);
      }
      Await();
    });
  }

  void Listen() {
    context_.run_one();
    if (!patience_) {
      context_.run();
      return;
    }
    context_.run_for(*patience_);
    if (!context_.stopped()) DieOf(received_);
  }

  static void DieOf(int number) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }

  const std::optional<std::chrono::seconds> patience_;
  boost::asio::io_context context_{1};
  boost::asio::signal_set signals_{context_, SIGINT, SIGTERM};
  std::atomic<int> received_ = 0;
  Clock::time_point first_at_;
  std::thread thread_;
};

StopSignals::StopSignals(std::optional<std::chrono::seconds> patience)
    : listener_(std::make_unique<Listener>(patience)) {}

StopSignals::~StopSignals() = default;

int StopSignals::received() const { return listener_->received(); }

}  // namespace feedline::cli
