#include "feedline/io/stream/compression.h"

#include <zlib.h>

#include <random>

#include "feedline/base/crc32c.h"
#include "feedline/base/worker_pool.h"
#include "feedline/io/stream/inflater.h"
#include "feedline/io/stream/output_stream.h"
#include "feedline/io/stream/sniff.h"
#include "feedline/tests/support/fake_files.h"
#include "feedline/tests/support/process_settings.h"
#include "feedline/tests/support/status_matchers.h"

namespace feedline {
namespace {

using std::literals::operator""s;

struct Inflated {
  std::string bytes;
  Status status;
};

Inflated InflateAll(std::string_view input, Compression format, InflateEngine engine,
                    size_t in_bytes = 4096, size_t out_bytes = 4096) {
  const auto source = Inflater(ByteStream(MemorySource(input), in_bytes), format, engine);
  Inflated result;
  std::string piece(out_bytes, '\0');
  while (true) {
    const StatusOr<size_t> count = source->Read(piece);
    result.status = count.status();
    if (count.value_or(0) == 0) return result;
    result.bytes.append(piece, 0, *count);
  }
}

TEST(Crc32c, MatchesKnownValuesAndItsTwin) {
  EXPECT_EQ(Crc32c("123456789"), 0xe3069283);
  EXPECT_EQ(Crc32c(std::string(32, '\0')), 0x8a9136aa);
  const std::string bytes = RandomBytes(5000, 1);
  for (size_t size = 0; size < 4900; size += 1 + size / 50) {
    const std::string_view part = std::string_view(bytes).substr(size % 17, size);
    ASSERT_EQ(Crc32c(part), PortableCrc32c(part)) << size;
    ASSERT_EQ(ExtendCrc32c(Crc32c(part.substr(0, size / 3)), part.substr(size / 3)), Crc32c(part));
  }
}

TEST(Compression, NamesIgnoreCase) {
  EXPECT_EQ(Must(ParseCompression("")), Compression::kNone);
  EXPECT_EQ(Must(ParseCompression("gZip")), Compression::kGzip);
  EXPECT_EQ(Must(ParseCompression("auto")), Compression::kAuto);
  EXPECT_TRUE(Fails(ParseCompression("gz"), StatusCode::kInvalidArgument, {"'gz'", "GZIP"}));
}

class Formats : public testing::TestWithParam<Compression> {};
INSTANTIATE_TEST_SUITE_P(All, Formats, testing::Values(Compression::kGzip, Compression::kZlib));

TEST_P(Formats, BothEnginesReadJoinedMembersAtAnyBufferSize) {
  std::mt19937 random(1);
  for (int round = 0; round < 120; ++round) {
    std::string plain;
    std::string packed;
    for (int members = random() % 5; members > 0; --members) {
      const size_t size = random() % 3 == 0 ? 0 : random() % (round % 20 == 0 ? 150'000 : 600);
      const std::string bytes = RandomBytes(size, random(), random() % 2 == 0 ? 256 : 4);
      plain += bytes;
      packed += Compress(bytes, GetParam());
    }
    for (const InflateEngine engine : {InflateEngine::kFastest, InflateEngine::kZlib}) {
      const Inflated result =
          InflateAll(packed, GetParam(), engine, 1 + random() % (1 << round % 14),
                     1 + random() % (1 << round % 17));
      ASSERT_OK(result.status) << round;
      ASSERT_TRUE(result.bytes == plain) << round;
    }
  }
}

TEST_P(Formats, EveryCutFailsAfterAllThatZlibCanGive) {
  const std::string packed = Compress(RandomBytes(1500, 2, 5), GetParam());
  for (size_t size = 1; size < packed.size(); ++size) {
    std::string cut = packed.substr(0, size);
    std::string expected(2000, '\0');
    z_stream stream{.next_in = reinterpret_cast<Bytef*>(cut.data()),
                    .avail_in = static_cast<uInt>(size),
                    .next_out = reinterpret_cast<Bytef*>(expected.data()),
                    .avail_out = 2000};
    ASSERT_EQ(inflateInit2(&stream, MAX_WBITS + 32), Z_OK);
    inflate(&stream, Z_SYNC_FLUSH);
    expected.resize(stream.total_out);
    inflateEnd(&stream);

    const Inflated result = InflateAll(cut, GetParam(), InflateEngine::kFastest);
    ASSERT_TRUE(Fails(result.status, StatusCode::kDataLoss, {"cut"})) << size;
    ASSERT_EQ(result.bytes, expected) << size;
  }
}

TEST_P(Formats, NoFlippedBitGetsPastTheChecksum) {
  const std::string plain = RandomBytes(500, 3, 5);
  const std::string packed = Compress(plain, GetParam());
  for (size_t bit = 0; bit < 8 * packed.size(); ++bit) {
    std::string flipped = packed;
    flipped[bit / 8] ^= static_cast<char>(1 << bit % 8);
    const Inflated result = InflateAll(flipped, GetParam(), InflateEngine::kFastest);
    if (result.status.ok() && result.bytes != plain) {
      // Adler-32 is weak on short data, and zlib itself must be fooled too.
      std::string out(2 * plain.size(), '\0');
      uLongf size = out.size();
      ASSERT_EQ(uncompress(reinterpret_cast<Bytef*>(out.data()), &size,
                           reinterpret_cast<const Bytef*>(flipped.data()), flipped.size()),
                Z_OK)
          << bit;
    }
    ASSERT_TRUE(result.status.ok() || absl::IsDataLoss(result.status)) << bit;
  }
}

TEST_P(Formats, OnlyZerosMayLieBetweenAndAfterMembers) {
  const std::string packed = Compress("text", GetParam());
  EXPECT_EQ(Must(Inflate(packed + std::string(600, '\0'), GetParam())), "text");
  for (const size_t zeros : {1, 9, 10'000}) {
    const std::string joined = packed + std::string(zeros, '\0') + packed;
    const Inflated result = InflateAll(joined, GetParam(), InflateEngine::kFastest);
    EXPECT_OK(result.status);
    EXPECT_EQ(result.bytes, "texttext");
  }
  for (const std::string& tail : {"\n"s, "some more text"s, "\0\0x"s}) {
    EXPECT_TRUE(Fails(Inflate(packed + tail, GetParam()), StatusCode::kDataLoss));
  }
}

TEST_P(Formats, InflateIsBounded) {
  const ScopedLimit limit(Limit::kInflatedBytes, 100'000);
  EXPECT_EQ(Must(Inflate(Compress(std::string(100'000, 'x'), GetParam()), GetParam())).size(),
            100'000);
  EXPECT_TRUE(Fails(Inflate(Compress(std::string(100'001, 'x'), GetParam()), GetParam()),
                    StatusCode::kResourceExhausted, {"FEEDLINE_MAX_INFLATED_BYTES"}));
}

TEST_P(Formats, AWrongSettingNamesTheRightOne) {
  const Compression other =
      GetParam() == Compression::kGzip ? Compression::kZlib : Compression::kGzip;
  const std::string packed = Compress("some text", GetParam());
  EXPECT_TRUE(Fails(Inflate(packed, other), StatusCode::kDataLoss, {Cat("to ", GetParam())}));
  EXPECT_TRUE(Fails(Inflate("some text", GetParam()), StatusCode::kDataLoss, {"NONE"}));
  EXPECT_EQ(Must(Inflate(packed, Compression::kAuto)), "some text");
}

TEST_P(Formats, FlushMakesAllThatWasWrittenReadable) {
  FakeFiles files;
  const auto out = Must(OutputStream::Create(files, "f", GetParam(), WriteMode::kInPlace));
  const std::string large = RandomBytes(600'000, 4);
  ASSERT_OK(out->Write("small"));
  ASSERT_OK(out->Write(large));
  ASSERT_OK(out->Flush());
  EXPECT_TRUE(InflateAll(files.Get("f").bytes, GetParam(), InflateEngine::kFastest).bytes ==
              "small" + large);
  ASSERT_OK(out->Close());
  EXPECT_TRUE(Must(Inflate(files.Get("f").bytes, GetParam())) == "small" + large);
  EXPECT_TRUE(Fails(out->Write("late"), StatusCode::kFailedPrecondition, {"closed"}));
}

TEST_P(Formats, WorkersDeflateOneStreamThatIsTheSameForAnyNumberOfThem) {
  WorkerPool workers(3);
  for (const size_t size : {0, 1, 256 << 10, 900'000}) {
    // Later blocks repeat earlier ones, so they are only right with their history.
    std::string text;
    while (text.size() < size) text += RandomBytes(20'000, 5);
    text.resize(size);
    FakeFiles files;
    const auto out =
        Must(OutputStream::Create(files, "f", GetParam(), WriteMode::kAtomic, {&workers, 2}));
    for (size_t at = 0; at < size; at += 7001) ASSERT_OK(out->Write(text.substr(at, 7001)));
    ASSERT_OK(out->Close());
    const std::string& packed = files.Get("f").bytes;
    EXPECT_TRUE(packed == Compress(text, GetParam()));
    EXPECT_TRUE(InflateAll(packed, GetParam(), InflateEngine::kZlib).bytes == text);
    EXPECT_OK(Inflate(packed, GetParam()));
    EXPECT_LT(packed.size(), 35'000);
  }
}

TEST(Gzip, SkipsEveryOptionalPartOfAHeader) {
  const std::string packed = Compress("text", Compression::kGzip);
  std::string header = packed.substr(0, 10) + "\3\0abc"s + "name\0"s + "comment\0"s;
  header[3] = 2 | 4 | 8 | 16;
  const uLong crc = crc32(0, reinterpret_cast<const Bytef*>(header.data()), header.size());
  header += {static_cast<char>(crc), static_cast<char>(crc >> 8)};
  for (size_t buffer = 1; buffer < 40; ++buffer) {
    EXPECT_EQ(
        InflateAll(header + packed.substr(10), Compression::kGzip, InflateEngine::kFastest, buffer)
            .bytes,
        "text");
  }
  header[16] = 'x';
  EXPECT_TRUE(Fails(Inflate(header + packed.substr(10), Compression::kGzip), StatusCode::kDataLoss,
                    {"header's checksum"}));
}

TEST(Sniff, TextThatStartsLikeZlibIsText) {
  for (const std::string_view text : {"x^2 + y^2\n", "HKD,7.8\n", "(S) small\n", "hC", "x^"}) {
    ASSERT_TRUE(HasZlibMagic(text)) << text;
    EXPECT_EQ(GuessCompression(text).compression, Compression::kNone) << text;
  }
}

TEST(OutputStream, AFullDiskFailsEveryLaterCall) {
  FakeFiles files;
  files.Put("f", "old").capacity = 100;
  const auto out = Must(OutputStream::Create(files, "f", Compression::kNone, WriteMode::kAtomic));
  ASSERT_OK(out->Write(std::string(200, 'x')));
  EXPECT_TRUE(Fails(out->Flush(), StatusCode::kResourceExhausted, {"'f'"}));
  EXPECT_TRUE(Fails(out->Write("x"), StatusCode::kResourceExhausted));
  EXPECT_TRUE(Fails(out->Close(), StatusCode::kResourceExhausted));
  EXPECT_EQ(files.Get("f").bytes, "old");
}

}  // namespace
}  // namespace feedline
