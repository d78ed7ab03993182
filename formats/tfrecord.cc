// Frames, and the writer.
#include "feedline/formats/tfrecord.h"

#include <array>
#include <bit>
#include <cstring>

#include "feedline/base/bytes.h"
#include "feedline/base/crc32c.h"

namespace feedline {
namespace tfrecord {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr size_t kLengthBytes = 8;
// Checksums are stored rotated and offset, since a CRC of data that holds CRCs is a weak check.
constexpr int kMaskRotation = 15;
constexpr uint32_t kMaskOffset = 0xa282ead8;

uint32_t MaskedCrc(std::string_view bytes) {
  return std::rotr(Crc32c(bytes), kMaskRotation) + kMaskOffset;
}

std::array<char, kHeaderBytes> Header(uint64_t length) {
  std::array<char, kHeaderBytes> header{};
  std::memcpy(header.data(), &length, kLengthBytes);
  const uint32_t crc = MaskedCrc({header.data(), kLengthBytes});
  std::memcpy(header.data() + kLengthBytes, &crc, sizeof crc);
  return header;
}

std::array<char, kFooterBytes> Footer(std::string_view payload) {
  return std::bit_cast<std::array<char, kFooterBytes>>(MaskedCrc(payload));
}

template <size_t N>
std::string_view View(const std::array<char, N>& bytes) {
  return {bytes.data(), N};
}

}  // namespace

std::optional<uint64_t> ParseHeader(std::string_view bytes) {
  if (bytes.size() < kHeaderBytes ||
      MaskedCrc(bytes.substr(0, kLengthBytes)) != Load<uint32_t>(bytes.data() + kLengthBytes)) {
    return std::nullopt;
  }
  return Load<uint64_t>(bytes.data());
}

size_t FindHeader(std::string_view bytes) {
  for (size_t at = 0; at + kHeaderBytes <= bytes.size();) {
    // The high half of the length is zero, which rules out all starts up to its last other byte.
    if (const auto high = Load<uint32_t>(bytes.data() + at + 4); high != 0) {
      at += (std::bit_width(high) + 7) / 8;
    } else if (Load<uint32_t>(bytes.data() + at + kLengthBytes) == 0 &&
               Load<uint32_t>(bytes.data() + at) == 0) {
      ++at;  // Runs of zeros are common, and a length of zero has another checksum.
    } else if (ParseHeader(bytes.substr(at))) {
      return at;
    } else {
      ++at;
    }
  }
  return std::string_view::npos;
}

std::array<uint64_t, 2> GuessLengths(std::string_view header) {
  // A CRC is a reversible shift register, so running it backwards over the 64 bits gives the one
  // length below 4 GiB that has the stored checksum.
  constexpr uint32_t kReversedPolynomial = 0x82f63b78;
  uint32_t state =
      ~std::rotl(Load<uint32_t>(header.data() + kLengthBytes) - kMaskOffset, kMaskRotation);
  for (size_t bit = 0; bit < 8 * kLengthBytes; ++bit) {
    state = (state >> 31) != 0 ? (state ^ kReversedPolynomial) << 1 | 1 : state << 1;
  }
  return {Load<uint64_t>(header.data()), ~state};
}

bool PayloadIsIntact(std::string_view frame) {
  return MaskedCrc(frame.substr(kHeaderBytes, frame.size() - kFramingBytes)) ==
         Load<uint32_t>(frame.data() + frame.size() - kFooterBytes);
}

uint32_t ChecksumAfter(std::string_view payload) {
  return std::rotl(Load<uint32_t>(payload.data() + payload.size()) - kMaskOffset, kMaskRotation);
}

void FrameInPlace(char* frame, size_t size) {
  char* const payload = frame + kHeaderBytes;
  std::memcpy(frame, Header(size).data(), kHeaderBytes);
  std::memcpy(payload + size, Footer({payload, size}).data(), kFooterBytes);
}

std::string Frame(std::string_view payload) {
  return Cat(View(Header(payload.size())), payload, View(Footer(payload)));
}

}  // namespace tfrecord

StatusOr<std::unique_ptr<RecordWriter>> RecordWriter::Create(FileSystem& files,
                                                             const std::string& path,
                                                             Compression compression,
                                                             WriteMode mode) {
  FL_ASSIGN_OR_RETURN(auto out, OutputStream::Create(files, path, compression, mode));
  return std::make_unique<RecordWriter>(std::move(out));
}

RecordWriter::~RecordWriter() {
  if (!out_->is_open()) return;
  Warn(Cat("the writer of ", Quote(out_->path()), " was never closed, so its records are ",
           "discarded; call Close()"));
}

Status RecordWriter::Write(std::string_view record) {
  FL_RETURN_IF_ERROR(out_->Write(tfrecord::View(tfrecord::Header(record.size()))));
  FL_RETURN_IF_ERROR(out_->Write(record));
  return out_->Write(tfrecord::View(tfrecord::Footer(record)));
}

}  // namespace feedline
