// feedline info FILES
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "feedline/base/text_table.h"
#include "feedline/cli/command.h"
#include "feedline/cli/records/info_text.h"
#include "feedline/cli/records/inputs.h"
#include "feedline/cli/records/profile.h"
#include "feedline/formats/tfds/folder.h"
#include "feedline/formats/tfrecord.h"
#include "feedline/io/stream/sniff.h"
#include "feedline/readers/lmdb_cursor.h"

namespace feedline::cli {
namespace {

// These keep the text to one screen.
constexpr size_t kMostFeatures = 40;
constexpr size_t kMostSplits = 8;
constexpr size_t kLongestName = 48;

// A TFDS folder tells how many records it has, so only the ranges need any to be read.
constexpr int64_t kTfdsSampleBytes = 64 << 20;

struct Sample {
  Profile profile;
  bool is_whole = true;
};

std::string DescribeRecords(const Profile& profile) {
  const std::pair<int64_t, const char*> counts[] = {{profile.examples, "Examples"},
                                                    {profile.sequence_examples, "SequenceExamples"},
                                                    {profile.others, "not Examples"}};
  std::vector<std::string> parts;
  for (const auto& [count, what] : counts) {
    if (count > 0) parts.push_back(count == profile.records() ? what : Cat(what, ": ", count));
  }
  return Cat(profile.records(), parts.empty() ? "" : Cat(" (", absl::StrJoin(parts, ", "), ')'));
}

// By a few of the files, since looking costs a request each on a store.
std::string DescribeCompression(FileSystem& files, const std::vector<std::string>& paths) {
  constexpr size_t kFilesLookedAt = 8;
  const size_t count = std::min(paths.size(), kFilesLookedAt);
  std::set<std::string> kinds;
  for (size_t i = 0; i < count; ++i) {
    const std::string head = HeadOf(files, paths[i * paths.size() / count]);
    if (head.empty()) continue;
    const Compression kind =
        tfrecord::ParseHeader(head) ? Compression::kNone : GuessCompression(head).compression;
    kinds.insert(kind == Compression::kNone ? "uncompressed"
                                            : absl::AsciiStrToLower(ToAbsl(ToString(kind))));
  }
  return kinds.empty() ? "" : Cat(", ", absl::StrJoin(kinds, " and "));
}

StatusOr<std::string> DescribeSize(FileSystem& files, const std::vector<std::string>& paths) {
  uint64_t bytes = 0;
  for (const std::string& path : paths) {
    FL_ASSIGN_OR_RETURN(const FileInfo info, files.Stat(path));
    if (info.kind != FileInfo::Kind::kFile) return "not known of a pipe";
    bytes += info.size;
  }
  return DescribeBytes(bytes);
}

// TFDS keeps the values of some leaves under a longer name.
const FeatureProfile* StoredFeature(const TfdsLeaf& leaf, const Profile& profile) {
  for (const char* ending : {"", "/ragged_flat_values", "/value", "/value/ragged_flat_values"}) {
    const auto found = profile.features.find(leaf.name + ending);
    if (found != profile.features.end()) return &found->second;
  }
  return nullptr;
}

std::string DescribeRange(const TfdsLeaf& leaf, const FeatureProfile* stored) {
  // The large values of a uint64 are stored as negative ones.
  const bool misleads = stored == nullptr || (leaf.dtype == "uint64" && stored->ints.least < 0);
  const std::string range = misleads ? "" : stored->DescribeRange();
  if (leaf.num_classes == 0) return range;
  return Cat(range, range.empty() ? "" : "; ", leaf.num_classes, " classes");
}

class InfoCommand final : public Command {
 public:
  void Declare(Arguments& arguments) override {
    arguments.AddNumber({"--limit", "Look at only the first N records", "N"}, limit_, 0);
    arguments.AddFlag({"--all", "List every feature and split, and cut no name"}, all_);
    inputs_.Declare(arguments);
    inputs_.DeclareSkipping(arguments);
    arguments.SetExamples({"feedline info 'data/train-*'",
                           "feedline info ~/tensorflow_datasets/mnist",
                           "feedline info s3://bucket/huge --limit 10000"});
  }

  Status Check() const override { return inputs_.Check(); }

  StatusOr<int> Run(Output& out) override {
    FL_ASSIGN_OR_RETURN(Sources sources, inputs_.Sort());
    std::string_view gap;
    const auto print = [&](const StatusOr<std::string>& text) {
      return text.ok() ? out.Write(Cat(std::exchange(gap, "\n"), *text)) : text.status();
    };
    for (const Sources::Tfds& dataset : sources.datasets) {
      FL_RETURN_IF_ERROR(print(DescribeDataset(dataset, out)));
      std::erase_if(sources.files, [&](const std::string& path) { return dataset.Holds(path); });
    }
    for (const std::string& path : sources.databases) {
      FL_RETURN_IF_ERROR(print(DescribeDatabase(path)));
    }
    if (!sources.files.empty()) FL_RETURN_IF_ERROR(print(DescribeFiles(sources.files, out)));
    return 0;
  }

 private:
  StatusOr<std::string> DescribeFiles(const std::vector<std::string>& paths, Output& out) {
    FL_ASSIGN_OR_RETURN(const Sample sample, Read(paths, INT64_MAX, out));
    FL_ASSIGN_OR_RETURN(const std::string size, DescribeSize(inputs_.files(), paths));
    TextRows facts = {{"format", "TFRecord" + DescribeCompression(inputs_.files(), paths)},
                      {"files", Cat(paths.size())},
                      {"bytes", size}};
    return Summary(std::move(facts), sample);
  }

  StatusOr<std::string> DescribeDatabase(const std::string& path) {
    FL_ASSIGN_OR_RETURN(const CursorPtr cursor, OpenLmdb(inputs_.files(), path));
    Sample sample;
    StringsProfile keys;
    RecordBatch batch;
    do {
      constexpr size_t kRecordsAtOnce = 4096;
      batch.Clear();
      FL_RETURN_IF_ERROR(cursor->Next(kRecordsAtOnce, batch).status());
      const size_t wanted = AddWithinLimit(batch, sample);
      for (size_t row = 0; row < wanted; ++row) keys.Add(batch.keys[row]);
    } while (batch.size() > 0 && sample.is_whole);
    FL_ASSIGN_OR_RETURN(const std::string size, DescribeSize(inputs_.files(), {path}));
    TextRows facts = {{"format", "LMDB database, which feedline.read_lmdb reads"},
                      {"file", Printable(path)},
                      {"bytes", size}};
    if (!keys.sizes.empty) facts.push_back({"keys", keys.Describe()});
    return Summary(std::move(facts), sample);
  }

  StatusOr<std::string> DescribeDataset(const Sources::Tfds& dataset, Output& out) {
    FL_ASSIGN_OR_RETURN(const TfdsFolder folder, OpenTfdsFolder(inputs_.files(), dataset.folder));
    const bool readable = folder.info.file_format == "tfrecord";
    TextRows splits = {{"split", "records", "files", "bytes"}};
    std::vector<std::string> shards;
    uint64_t records = 0;
    for (const TfdsSplit& split : folder.info.splits) {
      splits.push_back({Name(split.name), Cat(split.records), Cat(split.shards.size()),
                        split.bytes > 0 ? DescribeBytes(split.bytes) : ""});
      records += split.records;
      for (const TfdsShard& shard : split.shards) shards.push_back(folder.PathOf(shard.file));
    }
    Profile seen;
    if (readable && limit_ != 0) {
      FL_ASSIGN_OR_RETURN(Sample sample, Read(shards, limit_ ? INT64_MAX : kTfdsSampleBytes, out));
      seen = std::move(sample.profile);
    }
    const TextRows facts = {
        {"format", readable ? "TFDS folder of TFRecord files, which feedline.read_tfds reads"
                            : Cat("TFDS folder in the format ", Quote(folder.info.file_format),
                                  ", which feedline does not read")},
        {"dataset", dataset.Name()},
        {"folder", Printable(folder.path)},
        {"records", Cat(records)}};
    const bool is_part = seen.records() > 0 && static_cast<uint64_t>(seen.records()) < records;
    return Cat(AlignColumns(facts), Table(std::move(splits), kMostSplits),
               Table(LeafRows(folder, seen), kMostFeatures),
               is_part ? Cat("\nPresence and ranges are those of the first ",
                             Counted(seen.records(), "record"), "; --limit N looks at N.\n")
                       : "");
  }

  TextRows LeafRows(const TfdsFolder& folder, const Profile& seen) const {
    TextRows rows = {{"feature", "type and shape", "present", "range"}};
    for (const TfdsLeaf& leaf : folder.leaves) {
      const FeatureProfile* stored = StoredFeature(leaf, seen);
      // TFDS writes an empty list for an optional feature that is missing.
      const int64_t present = stored == nullptr ? 0
                              : leaf.optional   ? stored->present - stored->empty_lists
                                                : stored->present;
      rows.push_back({Name(leaf.name), ToString(leaf),
                      stored != nullptr ? DescribeShare(present, seen.records()) : "",
                      DescribeRange(leaf, stored)});
    }
    return rows;
  }

  // Stops at the limit, or after the piece with which the records reach `most_bytes`.
  StatusOr<Sample> Read(const std::vector<std::string>& paths, int64_t most_bytes, Output& out) {
    Sample sample;
    const auto work = [&](Piece piece) {
      Profile part;
      for (const std::string_view record : piece.records.values) part.Add(record);
      const size_t bytes = piece.bytes();
      return Delivery{
          [&, piece = std::move(piece), part = std::move(part)]() -> StatusOr<Flow> {
            if (part.records() <= limit_.value_or(INT64_MAX) - sample.profile.records()) {
              sample.profile.Add(part);
            } else {
              AddWithinLimit(piece.records, sample);
            }
            sample.is_whole &= sample.profile.payload_bytes < most_bytes;
            return sample.is_whole ? Flow::kGoOn : Flow::kStop;
          },
          bytes};
    };
    FL_RETURN_IF_ERROR(inputs_.Scan(paths, {work}, out));
    return sample;
  }

  // Gives the number of records that it has taken.
  size_t AddWithinLimit(const RecordBatch& batch, Sample& sample) const {
    const size_t wanted =
        std::min<size_t>(batch.size(), limit_.value_or(INT64_MAX) - sample.profile.records());
    for (size_t row = 0; row < wanted; ++row) sample.profile.Add(batch.values[row]);
    sample.is_whole = wanted == batch.size();
    return wanted;
  }

  std::string Summary(TextRows facts, const Sample& sample) const {
    const Profile& seen = sample.profile;
    facts.push_back({"records", Cat(sample.is_whole ? "" : "more than the ", DescribeRecords(seen),
                                    sample.is_whole ? "" : " that were looked at")});
    if (seen.records() > 0) facts.push_back({"each", seen.payloads.Describe()});
    return Cat(AlignColumns(facts),
               Table(FeatureRows("feature", seen.features, seen), kMostFeatures),
               Table(FeatureRows("feature list", seen.feature_lists, seen), kMostFeatures));
  }

  TextRows FeatureRows(const char* title, const Profile::Features& features,
                       const Profile& seen) const {
    TextRows rows = {{title, "type", "shape", "present", "range"}};
    for (const auto& [name, feature] : features) {
      rows.push_back({Name(name), feature.DescribeType(), feature.DescribeShape(),
                      DescribeShare(feature.present, seen.records()), feature.DescribeRange()});
    }
    return rows;
  }

  // The first row is the heading, which alone is nothing.
  std::string Table(TextRows rows, size_t most) const {
    const size_t count = rows.size() - 1;
    if (count == 0) return "";
    if (all_ || count <= most) return '\n' + AlignColumns(rows);
    rows.resize(most + 1);
    return Cat('\n', AlignColumns(rows), "and ", count - most, " more, which --all lists\n");
  }

  std::string Name(std::string_view name) const {
    return ShortName(name, all_ ? SIZE_MAX : kLongestName);
  }

  Inputs inputs_;
  std::optional<int64_t> limit_;
  bool all_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeInfoCommand() { return std::make_unique<InfoCommand>(); }

}  // namespace feedline::cli
