// feedline salvage IN OUT
#include <sys/stat.h>

#include "absl/cleanup/cleanup.h"
#include "feedline/cli/command.h"
#include "feedline/cli/records/inputs.h"
#include "feedline/cli/stop_signals.h"
#include "feedline/formats/tfrecord.h"

namespace feedline::cli {
namespace {

// Sees through links, hard ones too, and through any spelling of a path.
bool AreOneFile(const std::string& first, const std::string& second) {
  struct stat one {};
  struct stat other {};
  return stat(first.c_str(), &one) == 0 && stat(second.c_str(), &other) == 0 &&
         one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

class SalvageCommand final : public Command {
 public:
  void Declare(Arguments& arguments) override {
    inputs_.DeclareOne(arguments);
    arguments.AddText({"OUT", "The new file; GZIP if it ends in .gz, ZLIB in .z, .zz or .zlib"},
                      target_);
    arguments.AddFlag({"--force", "Replace OUT if it exists, unless it is the input"}, force_);
    arguments.SetExamples({"feedline salvage damaged.tfrecord whole.tfrecord",
                           "feedline salvage 'parts/*.gz' joined.tfrecord.gz"});
  }

  Status Check() const override {
    for (const std::string& path : inputs_.Expand(nullptr).value_or(std::vector<std::string>())) {
      if (AreOneFile(DefaultFileSystem()->NativePath(path).value_or(""), target_)) {
        return errors::InvalidArgument(Quote(target_), " is the same file as the input ",
                                       Quote(path), "; name a new file");
      }
    }
    // A pattern that the shell has made into two names must not cost the second file.
    if (!force_ && LocalFileSystem()->Stat(target_).value_or(FileInfo()).size > 0) {
      return errors::InvalidArgument(Quote(target_), " exists; name a new file, or add --force");
    }
    return inputs_.Check();
  }

  StatusOr<int> Run(Output& out) override {
    RemoveAbandonedWrites(target_);
    FL_ASSIGN_OR_RETURN(const std::vector<std::string> paths, inputs_.Expand());
    const StopSignals signals(StopSignals::kUsualPatience);
    FL_ASSIGN_OR_RETURN(const auto writer, RecordWriter::Create(*LocalFileSystem(), target_));
    const absl::Cleanup unless_closed = [&] { writer->Discard(); };

    ScanSteps steps;
    steps.work = [&](Piece piece) {
      const size_t bytes = piece.bytes();
      return Delivery{[&, records = std::move(piece.records)]() -> StatusOr<Flow> {
                        FL_RETURN_IF_ERROR(signals());
                        for (const std::string_view record : records.values) {
                          FL_RETURN_IF_ERROR(writer->Write(record));
                        }
                        records_ += std::ssize(records);
                        return Flow::kGoOn;
                      },
                      bytes};
    };
    steps.on_damage = [&](const Damage& damage) {
      NoteLoss(damage);
      return signals();
    };

    Status status = inputs_.Scan(paths, steps, out);
    if (signals.received() != 0) {
      Report(Cat("stopped; ", Quote(target_), " was not written"));
      return signals.exit_code();
    }
    if (status.ok() && records_ == 0 && ranges_ > 0) {
      status = errors::DataLoss("found no intact record");
    }
    if (status.ok()) status = writer->Close();
    FL_RETURN_IF_ERROR(WithContext(status, Cat(Quote(target_), " was not written")));
    Report(Cat("wrote ", Counted(records_, "record"), " to ", Quote(target_), "; ", Losses()));
    return 0;
  }

 private:
  void NoteLoss(const Damage& damage) {
    inputs_.Tell(ToString(damage));
    ++ranges_;
    if (damage.end) {
      bytes_lost_ += static_cast<int64_t>(*damage.end - damage.begin);
    } else {
      ++tails_lost_;
    }
  }

  std::string Losses() const {
    if (ranges_ == 0) return "nothing was lost";
    const std::string bytes =
        Cat(Counted(bytes_lost_, "byte"), " in ", Counted(ranges_ - tails_lost_, "damaged range"));
    const std::string tails = Cat("the rest of ", Counted(tails_lost_, "file"));
    if (tails_lost_ == 0) return "lost " + bytes;
    return tails_lost_ == ranges_ ? "lost " + tails : Cat("lost ", bytes, ", and ", tails);
  }

  Inputs inputs_;
  std::string target_;
  bool force_ = false;

  int64_t records_ = 0;
  int64_t ranges_ = 0;
  int64_t bytes_lost_ = 0;
  int64_t tails_lost_ = 0;  // Ranges whose end is not known.
};

}  // namespace

std::unique_ptr<Command> MakeSalvageCommand() { return std::make_unique<SalvageCommand>(); }

}  // namespace feedline::cli
