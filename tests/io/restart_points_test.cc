// Inflating from the middle of a file, by both engines.
#include <gtest/gtest.h>
#include <zlib.h>

#include "feedline/io/stream/inflater.h"
#include "feedline/tests/support/fake_files.h"

namespace feedline {
namespace {

std::string ReadUpTo(ByteSource& source, size_t most, size_t at_once) {
  std::string all;
  std::string block(at_once, '\0');
  for (size_t count = 1; count > 0 && all.size() < most; all.append(block, 0, count)) {
    count = source.Read(block).value();
  }
  return all.substr(0, most);
}

std::string Deflate(std::string bytes, int level, int strategy) {
  z_stream stream{};
  deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS, 8, strategy);
  std::string out(2 * bytes.size() + 100, '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

void ExpectPointsWork(const std::string& plain, const std::string& stored, Compression format) {
  using enum InflateEngine;
  for (const auto& [at_once, noting] : std::vector<std::pair<size_t, InflateEngine>>{
           {1000, kFastest}, {400'000, kFastest}, {1000, kZlib}, {400'000, kZlib}}) {
    StreamNotes notes;
    const auto source =
        Inflater(ByteStream(MemorySource(stored), at_once / 3), format, noting, &notes);
    ASSERT_TRUE(ReadUpTo(*source, SIZE_MAX, at_once) == plain);
    EXPECT_GE(notes.points.size(), plain.size() / (2 * RestartPoint::kSpacing));
    for (const RestartPoint& point : notes.points) {
      for (const InflateEngine engine : {kFastest, kZlib}) {
        const auto rest = InflaterAt(point, ByteStream(MemorySource(stored)), format, engine);
        ASSERT_TRUE(ReadUpTo(*rest, 300'000, at_once) == plain.substr(point.offset, 300'000))
            << point.offset;
      }
    }
  }
}

std::string Mixed(uint32_t seed) {
  std::string plain;
  for (uint32_t i = 0; i < 20; ++i)
    plain += RandomBytes(70'001, seed + i, i % 3 == 0 ? 256 : 2 + i);
  return plain;
}

TEST(RestartPoints, WorkInEveryKindOfBlock) {
  const std::string plain = Mixed(1);
  for (const int strategy : {Z_DEFAULT_STRATEGY, Z_FIXED, Z_HUFFMAN_ONLY}) {
    ExpectPointsWork(plain, Deflate(plain, 1, strategy), Compression::kZlib);
  }
  ExpectPointsWork(plain, Deflate(plain, 0, Z_DEFAULT_STRATEGY), Compression::kZlib);
}

TEST(RestartPoints, WorkAcrossMembers) {
  const std::string plain = Mixed(2);
  for (const size_t member : {9000, 500'000}) {
    std::string stored;
    for (size_t at = 0; at < plain.size(); at += member) {
      stored += Compress(plain.substr(at, member), Compression::kGzip) + std::string(at % 7, '\0');
    }
    ExpectPointsWork(plain, stored, Compression::kGzip);
  }
}

TEST(RestartPoints, SmallDeflatingIsUndone) {
  for (const size_t size : {0, 1, 300, 32768, 65536}) {
    for (const int alphabet : {1, 4, 256}) {
      const std::string plain = RandomBytes(size, 3, alphabet);
      std::string out(65536, '\0');
      out.resize(InflateSmall(DeflateSmall(plain), out).value());
      EXPECT_TRUE(out == plain);
    }
  }
}

}  // namespace
}  // namespace feedline
