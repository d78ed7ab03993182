#include "feedline/io/stream/sniff.h"

#include <algorithm>
#include <span>

#include "feedline/base/bytes.h"
#include "feedline/io/stream/inflater.h"
#include "feedline/io/stream/snappy_blocks.h"

namespace feedline {
namespace {

using std::literals::operator""sv;

struct Signature {
  std::string_view magic;
  std::string_view meaning;
};

constexpr Signature kWrappers[] = {
    {"version https://git-lfs.github.com/spec/",
     "a Git LFS pointer in place of the data; fetch the data with `git lfs pull`"},
    {"/annex/objects/", "a git-annex pointer in place of the data; fetch it with `git annex get`"},
    {"\x28\xb5\x2f\xfd", "Zstandard data; decompress it first, with `zstd -d`"},
    {"\xfd\x37zXZ\0"sv, "xz data; decompress it first, with `xz -d`"},
    {"\x04\x22\x4d\x18", "LZ4 data; decompress it first, with `lz4 -d`"},
    {"\xff\x06\0\0sNaPpY"sv, "framed Snappy data; decompress it first"},
    {"PK\x03\x04", "a zip archive; unpack it first"},
};

constexpr Signature kContents[] = {
    {"\x89PNG", "a PNG image"},
    {"\xff\xd8\xff", "a JPEG image"},
    {"PAR1", "a Parquet file"},
    {"ARROW1", "an Arrow file"},
    {"Obj\x01", "an Avro file"},
    {"\x93NUMPY", "a NumPy array"},
    {"\x89HDF", "an HDF5 file"},
    {"<!DOCTYPE", "a web page, perhaps from a failed download"},
    {"<!doctype", "a web page, perhaps from a failed download"},
    {"<html", "a web page, perhaps from a failed download"},
    {"<?xml", "XML, perhaps from a failed download"},
};

std::string_view Match(std::span<const Signature> signatures, std::string_view head) {
  for (const Signature& signature : signatures) {
    if (head.starts_with(signature.magic)) return signature.meaning;
  }
  return {};
}

bool IsText(std::string_view head) {
  constexpr size_t kLongestCharacter = 4;
  const size_t may_be_cut = head.size() < kSniffBytes ? 0 : kLongestCharacter - 1;
  while (head.size() > may_be_cut) {
    const size_t length = Utf8CharacterLength(head);
    const auto first = static_cast<uint8_t>(head[0]);
    if (length == 0 || (first < ' ' && (first < '\t' || first > '\r'))) return false;
    head.remove_prefix(length);
  }
  return true;
}

enum class Trial { kFails, kGoesOn, kEnds };

// Decodes the first zlib stream in `head`. It ends only if its checksum is there and is right.
Trial TryZlib(std::string_view head) {
  const auto decoder = DeflateDecoder::Create(InflateEngine::kZlib);
  char scratch[16 << 10];
  uint32_t sum = 1;
  head.remove_prefix(2);
  for (DeflateDecoder::Progress progress; !progress.finished;) {
    progress = decoder->Decode(head, scratch);
    if (progress.fault != nullptr) return Trial::kFails;
    if (!progress.finished && progress.consumed + progress.produced == 0) return Trial::kGoesOn;
    sum = decoder->Adler32(sum, {scratch, progress.produced});
    head.remove_prefix(progress.consumed);
  }
  if (head.size() < sizeof sum) return Trial::kGoesOn;
  return BigEndian(head.substr(0, sizeof sum)) == sum ? Trial::kEnds : Trial::kFails;
}

bool IsWholeSnappy(std::string_view bytes) {
  ByteStream plain(SnappySource(ByteStream(MemorySource(bytes))));
  plain.MoveTo(UINT64_MAX);
  return plain.status().ok();
}

// The head of a file, after which comes OUT_OF_RANGE, so that its end is not taken for a fault.
class HeadSource final : public ByteSource {
 public:
  explicit HeadSource(std::string_view head) : rest_(head) {}

  StatusOr<size_t> Read(std::span<char> out) override {
    if (rest_.empty()) return errors::OutOfRange("the head ends here");
    const size_t count = rest_.copy(out.data(), out.size());
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
};

// Whether `head`, which has the magic of `format`, inflates further than other bytes do by chance.
bool InflatesConvincingly(std::string_view head, Compression format, bool is_pipe) {
  char scratch[256];
  const auto source =
      Inflater(ByteStream(std::make_unique<HeadSource>(head)), format, InflateEngine::kZlib);
  size_t produced = 0;
  StatusOr<size_t> count;
  do {
    count = source->Read(std::span(scratch).subspan(produced));
    produced += count.value_or(0);
  } while (count.value_or(0) > 0 && produced < sizeof scratch);
  if (produced == sizeof scratch) return true;
  if (!absl::IsOutOfRange(count.status())) return false;
  if (is_pipe && head.size() < kSniffBytes) return true;  // It may not have sent more yet.
  // Gzip's magic is 27 bits of evidence, and zlib's 9.
  return produced >= (format == Compression::kGzip ? 1 : 16) || Inflate(head, format).ok();
}

}  // namespace

Compression CompressionOfName(std::string_view path) {
  if (path.ends_with(".gz")) return Compression::kGzip;
  if (path.ends_with(".snappy")) return Compression::kSnappy;
  const bool zlib = path.ends_with(".z") || path.ends_with(".zz") || path.ends_with(".zlib");
  return zlib ? Compression::kZlib : Compression::kNone;
}

bool IsNamedSnappy(std::string_view path, std::string_view head) {
  return CompressionOfName(path) == Compression::kSnappy &&
         (HasSnappyHeader(head) || head == "\0\0\0\0"sv);  // That is Hadoop's empty file.
}

Compression CompressionOfAnyBytes(std::string_view path, std::string_view head, bool is_pipe) {
  if (IsNamedSnappy(path, head)) return Compression::kSnappy;
  if (!HasGzipMagic(head) && !HasZlibMagic(head)) return Compression::kNone;
  const Compression format = HasGzipMagic(head) ? Compression::kGzip : Compression::kZlib;
  const bool named = CompressionOfName(path) != Compression::kNone;
  return named || InflatesConvincingly(head, format, is_pipe) ? format : Compression::kNone;
}

std::string_view DescribeWrapperOfAnyBytes(std::string_view path, std::string_view head) {
  constexpr std::string_view kEndings[] = {".zst", ".zstd", ".xz",  ".lz4",   ".sz",
                                           ".bz2", ".zip",  ".npz", ".snappy"};
  const bool named =
      std::ranges::any_of(kEndings, [&](std::string_view end) { return path.ends_with(end); });
  return named || IsText(head) ? DescribeWrapper(head) : "";
}

CompressionGuess GuessCompression(std::string_view head) {
  head = head.substr(0, kSniffBytes);
  if (HasGzipMagic(head)) {
    char byte = 0;
    const auto gzip =
        Inflater(ByteStream(MemorySource(head)), Compression::kGzip, InflateEngine::kZlib);
    return {Compression::kGzip, gzip->Read({&byte, 1}).ok()};
  }
  if (head == "\x1f" || head.starts_with("\x1f\x8b")) return {Compression::kGzip};
  if (StartsSoundSnappy(head) && !IsText(head)) {
    return {Compression::kSnappy, head.size() == kSniffBytes || IsWholeSnappy(head)};
  }
  if (!HasZlibMagic(head)) return {Compression::kNone, head.size() > 1 && IsText(head)};

  const Trial trial = TryZlib(head);
  if (trial == Trial::kEnds) return {Compression::kZlib, true};
  if (IsText(head)) return {Compression::kNone, true};
  if (trial == Trial::kGoesOn && head.size() == kSniffBytes) return {Compression::kZlib, true};
  // A cut or damaged stream must not pass for plain data. Nearly all writers start with 0x78.
  return {head[0] == '\x78' ? Compression::kZlib : Compression::kNone};
}

std::string_view DescribeWrapper(std::string_view head) {
  if (head.starts_with("BZh") && head.size() > 4 && head.substr(4).starts_with("1AY&SY")) {
    return "bzip2 data; decompress it first, with `bzip2 -d`";
  }
  return Match(kWrappers, head);
}

bool HasLmdbMagic(std::string_view head) {
  // It follows the header of page 0, which starts with that number and has one of two sizes.
  constexpr std::string_view kMagic = "\xde\xc0\xef\xbe";
  return head.size() >= 28 && head.starts_with("\0\0\0\0\0\0\0\0"sv) &&
         (head.substr(16).starts_with(kMagic) || head.substr(24).starts_with(kMagic));
}

std::string_view DescribeContent(std::string_view head) {
  head = head.substr(0, kSniffBytes);
  if (const std::string_view meaning = Match(kContents, head); !meaning.empty()) return meaning;
  constexpr size_t kTarMagicOffset = 257;
  if (head.size() > kTarMagicOffset && head.substr(kTarMagicOffset).starts_with("ustar")) {
    return "a tar archive";
  }
  if (HasLmdbMagic(head)) return "an LMDB database";
  if (HasGzipMagic(head)) return "gzip data";
  constexpr size_t kShortestText = 8;
  return head.size() >= kShortestText && IsText(head) ? "text" : "";
}

bool IsWrongCompression(Compression setting, std::string_view bytes) {
  const CompressionGuess guess = GuessCompression(bytes);
  return guess.certain && guess.compression != setting;
}

Status WrongCompression(Compression setting, Compression found) {
  const auto describe = [](Compression compression) {
    return compression == Compression::kNone ? "uncompressed" : ToString(compression);
  };
  return errors::DataLoss("expected ", describe(setting), " data, found ", describe(found),
                          " data; set the compression to ", found, " or AUTO");
}

}  // namespace feedline
