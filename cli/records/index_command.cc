// feedline index FILES
#include "feedline/base/interruption.h"
#include "feedline/cli/command.h"
#include "feedline/cli/records/inputs.h"
#include "feedline/cli/stop_signals.h"
#include "feedline/formats/tfrecord.h"
#include "feedline/loaders/order/index.h"

namespace feedline::cli {
namespace {

class IndexCommand final : public Command {
 public:
  void Declare(Arguments& arguments) override {
    inputs_.Declare(arguments);
    inputs_.DeclareSkipping(arguments);
    arguments.SetExamples(
        {"feedline index 'data/train-*'", "feedline index --skip-damage -1 data"});
  }

  Status Check() const override { return inputs_.Check(); }

  StatusOr<int> Run(Output& out) override {
    FL_ASSIGN_OR_RETURN(LoaderOptions options, inputs_.AsLoaderOptions());
    FL_ASSIGN_OR_RETURN(options, loaders::Resolve(std::move(options)));
    // Stopping in good order leaves no half-written files.
    const StopSignals signals(StopSignals::kUsualPatience);
    const ScopedInterruption interruption(signals);
    auto indexed = loaders::Index::WriteBeside(options, {.records = TfRecordFormat()});
    if (signals.received() != 0) return signals.exit_code();
    FL_ASSIGN_OR_RETURN(const std::vector<loaders::IndexedFile> files, std::move(indexed));
    int64_t total = 0;
    for (size_t i = 0; i < files.size(); ++i) {
      total += files[i].records;
      FL_RETURN_IF_ERROR(out.Write(Cat(files[i].records, ' ', Printable(options.files[i]), '\n')));
    }
    FL_RETURN_IF_ERROR(out.Write(Cat(total, " total\n")));
    return 0;
  }

 private:
  Inputs inputs_;
};

}  // namespace

std::unique_ptr<Command> MakeIndexCommand() { return std::make_unique<IndexCommand>(); }

}  // namespace feedline::cli
