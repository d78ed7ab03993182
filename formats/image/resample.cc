#include "feedline/formats/image/resample.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <type_traits>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace feedline {
namespace {

// A weight of 1 fits 16 bits with the first, and a sum of bytes fits 32 bits with the second.
constexpr int kLeastShift = 14;
constexpr int kMostShift = 22;

template <typename Sample>
using SumOf = std::conditional_t<sizeof(Sample) == 1, int32_t, int64_t>;

template <typename Sample>
void BlendRows(const PixelRows& in, const Taps& y, int64_t output, std::vector<SumOf<Sample>>& sums,
               Sample* out) {
  std::ranges::fill(sums, 1 << (y.shift - 1));
  for (int64_t tap = 0; tap < y.counts[output]; ++tap) {
    const auto* row =
        reinterpret_cast<const Sample*>(in.first + (y.starts[output] + tap) * in.row_bytes);
    const SumOf<Sample> weight = y.weights_of(output)[tap];
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += weight * row[i];
  }
  std::ranges::transform(sums, out,
                         [shift = y.shift](auto sum) { return static_cast<Sample>(sum >> shift); });
}

template <typename Sample, int kChannels>
void BlendColumns(const Sample* row, const Taps& x, Sample* out) {
  for (int64_t output = 0; output < x.outputs(); ++output) {
    std::array<SumOf<Sample>, kChannels> sums;
    sums.fill(1 << (x.shift - 1));
    const Sample* sample = row + int64_t{x.starts[output]} * kChannels;
    for (int64_t tap = 0; tap < x.counts[output]; ++tap) {
      const SumOf<Sample> weight = x.weights_of(output)[tap];
      for (auto& sum : sums) sum += weight * *sample++;
    }
    for (const auto sum : sums) *out++ = static_cast<Sample>(sum >> x.shift);
  }
}

template <typename Sample>
void ResampleAs(const PixelRows& in, const Taps& y, const Taps& x, Sample* out) {
  constexpr std::array kBlendColumns = {BlendColumns<Sample, 1>, BlendColumns<Sample, 2>,
                                        BlendColumns<Sample, 3>, BlendColumns<Sample, 4>};
  std::vector<SumOf<Sample>> sums(x.needed * in.channels);
  std::vector<Sample> row(sums.size());
  for (int64_t output = 0; output < y.outputs(); ++output, out += x.outputs() * in.channels) {
    BlendRows(in, y, output, sums, row.data());
    kBlendColumns[in.channels - 1](row.data(), x, out);
  }
}

constexpr int64_t kVectorBytes = 32;
// Columns are blended in so many rows at once, which share the weights.
constexpr int kBand = 4;

// Rows with room after them: a group of taps is read as 16 bytes, and a pixel is written as 4.
struct Band {
  explicit Band(int64_t row_bytes) : pitch(row_bytes + kVectorBytes), bytes(kBand * pitch) {}
  uint8_t* row(int64_t index) { return bytes.data() + index * pitch; }

  const int64_t pitch;
  std::vector<uint8_t> bytes;
};

#if defined(__x86_64__)
#define FEEDLINE_RESAMPLES_IN_VECTORS __builtin_cpu_supports("avx2")

[[gnu::target("avx2")]] inline __m256i TwoWeights(const int16_t* weights) {
  int32_t both = 0;
  std::memcpy(&both, weights, sizeof(both));
  return _mm256_set1_epi32(both);
}

// `sum` plus each pair of 16-bit samples times the pair of weights.
[[gnu::target("avx2")]] inline __m256i AddPairs(__m256i sum, __m256i samples, __m256i weights) {
  return _mm256_add_epi32(sum, _mm256_madd_epi16(samples, weights));
}

[[gnu::target("avx2")]] inline __m256i ShiftAndPack(__m256i low, __m256i high, __m128i shift) {
  return _mm256_packs_epi32(_mm256_sra_epi32(low, shift), _mm256_sra_epi32(high, shift));
}

// `bytes` is at least kVectorBytes. The last vector overlaps the one before.
[[gnu::target("avx2")]] void BlendRowsInVectors(const PixelRows& in, const Taps& y, int64_t output,
                                                int64_t bytes, uint8_t* out) {
  const int64_t pitch = in.row_bytes;
  const uint8_t* const top = in.first + y.starts[output] * pitch;
  const int16_t* const weights = y.weights_of(output);
  const int64_t count = y.counts[output];
  const __m256i zero = _mm256_setzero_si256();
  const __m256i half = _mm256_set1_epi32(1 << (y.shift - 1));
  const __m128i shift = _mm_cvtsi32_si128(y.shift);
  for (int64_t next = 0; next < bytes; next += kVectorBytes) {
    const int64_t at = std::min(next, bytes - kVectorBytes);
    __m256i sums[] = {half, half, half, half};
    for (int64_t tap = 0; tap < count; tap += 2) {
      const uint8_t* const upper = top + tap * pitch + at;
      const uint8_t* const lower = tap + 1 < count ? upper + pitch : upper;  // Its weight is 0.
      const __m256i a = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(upper));
      const __m256i b = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(lower));
      const __m256i low = _mm256_unpacklo_epi8(a, b);
      const __m256i high = _mm256_unpackhi_epi8(a, b);
      const __m256i pair = TwoWeights(weights + tap);
      sums[0] = AddPairs(sums[0], _mm256_unpacklo_epi8(low, zero), pair);
      sums[1] = AddPairs(sums[1], _mm256_unpackhi_epi8(low, zero), pair);
      sums[2] = AddPairs(sums[2], _mm256_unpacklo_epi8(high, zero), pair);
      sums[3] = AddPairs(sums[3], _mm256_unpackhi_epi8(high, zero), pair);
    }
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + at),
                        _mm256_packus_epi16(ShiftAndPack(sums[0], sums[1], shift),
                                            ShiftAndPack(sums[2], sums[3], shift)));
  }
}

// The shuffle that widens pixels `pixel` and `pixel + 1` to a pair of samples for each channel.
[[gnu::target("avx2")]] __m256i PairsOf(int pixel, int channels) {
  std::array<int8_t, 16> order;
  order.fill(-1);
  for (int channel = 0; channel < channels; ++channel) {
    order[4 * channel] = static_cast<int8_t>(pixel * channels + channel);
    order[4 * channel + 2] = static_cast<int8_t>((pixel + 1) * channels + channel);
  }
  return _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<__m128i*>(order.data())));
}

[[gnu::target("avx2")]] inline __m256i LoadTwoRows(const uint8_t* upper, int64_t pitch) {
  return _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(upper + pitch),
                             reinterpret_cast<const __m128i*>(upper));
}

[[gnu::target("avx2")]] void BlendColumnsInVectors(Band& in, const Taps& x, int channels,
                                                   Band& out) {
  const __m256i front = PairsOf(0, channels);
  const __m256i back = PairsOf(2, channels);
  const __m256i half = _mm256_set1_epi32(1 << (x.shift - 1));
  const __m128i shift = _mm_cvtsi32_si128(x.shift);
  // Copies, since a store of bytes could alias the originals.
  const int64_t in_pitch = in.pitch;
  const int64_t out_pitch = out.pitch;
  const int64_t stride = x.stride;
  const uint8_t* const rows = in.row(0);
  const int16_t* weights = x.weights.data();
  uint8_t* pixel = out.row(0);
  for (const int64_t start : x.starts) {
    const uint8_t* group = rows + start * channels;
    __m256i upper = half;
    __m256i lower = half;
    for (const int16_t* const end = weights + stride; weights != end; weights += Taps::kGroup) {
      const __m256i a = LoadTwoRows(group, in_pitch);
      const __m256i b = LoadTwoRows(group + 2 * in_pitch, in_pitch);
      const __m256i first_pair = TwoWeights(weights);
      const __m256i second_pair = TwoWeights(weights + 2);
      upper = AddPairs(upper, _mm256_shuffle_epi8(a, front), first_pair);
      lower = AddPairs(lower, _mm256_shuffle_epi8(b, front), first_pair);
      upper = AddPairs(upper, _mm256_shuffle_epi8(a, back), second_pair);
      lower = AddPairs(lower, _mm256_shuffle_epi8(b, back), second_pair);
      group += Taps::kGroup * channels;
    }
    const __m256i words = ShiftAndPack(upper, lower, shift);
    const __m256i bytes = _mm256_packus_epi16(words, words);
    const int32_t results[kBand] = {_mm256_extract_epi32(bytes, 0), _mm256_extract_epi32(bytes, 4),
                                    _mm256_extract_epi32(bytes, 1), _mm256_extract_epi32(bytes, 5)};
    for (int row = 0; row < kBand; ++row) std::memcpy(pixel + row * out_pitch, &results[row], 4);
    pixel += channels;
  }
}

#elif defined(__aarch64__)
#define FEEDLINE_RESAMPLES_IN_VECTORS true

inline int16x8_t Widen(const uint8_t* bytes) {
  return vreinterpretq_s16_u16(vmovl_u8(vld1_u8(bytes)));
}

inline uint8x8_t ShiftAndPack(int32x4_t low, int32x4_t high, int shift) {
  return vqmovun_s16(vcombine_s16(vmovn_s32(low >> shift), vmovn_s32(high >> shift)));
}

// `bytes` is at least kVectorBytes. The last vector overlaps the one before.
void BlendRowsInVectors(const PixelRows& in, const Taps& y, int64_t output, int64_t bytes,
                        uint8_t* out) {
  const uint8_t* const top = in.first + y.starts[output] * in.row_bytes;
  const int16_t* const weights = y.weights_of(output);
  const int32x4_t half = vdupq_n_s32(1 << (y.shift - 1));
  for (int64_t next = 0; next < bytes; next += 16) {
    const int64_t at = std::min(next, bytes - 16);
    int32x4_t sums[] = {half, half, half, half};
    for (int64_t tap = 0; tap < y.counts[output]; ++tap) {
      const int16x8_t low = Widen(top + tap * in.row_bytes + at);
      const int16x8_t high = Widen(top + tap * in.row_bytes + at + 8);
      sums[0] = vmlal_n_s16(sums[0], vget_low_s16(low), weights[tap]);
      sums[1] = vmlal_high_n_s16(sums[1], low, weights[tap]);
      sums[2] = vmlal_n_s16(sums[2], vget_low_s16(high), weights[tap]);
      sums[3] = vmlal_high_n_s16(sums[3], high, weights[tap]);
    }
    vst1q_u8(out + at, vcombine_u8(ShiftAndPack(sums[0], sums[1], y.shift),
                                   ShiftAndPack(sums[2], sums[3], y.shift)));
  }
}

void BlendColumnsInVectors(Band& in, const Taps& x, int channels, Band& out) {
  const int32x4_t half = vdupq_n_s32(1 << (x.shift - 1));
  for (int64_t output = 0; output < x.outputs(); ++output) {
    const uint8_t* pixel = in.row(0) + int64_t{x.starts[output]} * channels;
    int32x4_t sums[kBand] = {half, half, half, half};
    for (int64_t tap = 0; tap < x.counts[output]; ++tap, pixel += channels) {
      const int16_t weight = x.weights_of(output)[tap];
      for (int row = 0; row < kBand; ++row) {
        sums[row] = vmlal_n_s16(sums[row], vget_low_s16(Widen(pixel + row * in.pitch)), weight);
      }
    }
    for (int row = 0; row < kBand; ++row) {
      const uint8x8_t bytes = ShiftAndPack(sums[row], sums[row], x.shift);
      std::memcpy(out.row(row) + output * channels, &bytes, 4);
    }
  }
}

#endif

#ifdef FEEDLINE_RESAMPLES_IN_VECTORS
void ResampleInVectors(const PixelRows& in, const Taps& y, const Taps& x, uint8_t* out) {
  const int64_t out_bytes = x.outputs() * in.channels;
  Band tall((x.needed + x.stride) * in.channels);
  Band done(out_bytes);
  for (int64_t top = 0; top < y.outputs(); top += kBand) {
    const int64_t rows = std::min<int64_t>(kBand, y.outputs() - top);
    for (int64_t row = 0; row < rows; ++row) {
      BlendRowsInVectors(in, y, top + row, x.needed * in.channels, tall.row(row));
    }
    BlendColumnsInVectors(tall, x, in.channels, done);
    for (int64_t row = 0; row < rows; ++row, out += out_bytes) {
      std::memcpy(out, done.row(row), out_bytes);
    }
  }
}
#endif

}  // namespace

Taps::Taps(int64_t inputs, Extent extent, int64_t outputs, bool mirrored)
    : starts(outputs), counts(outputs) {
  const double scale = extent.size / static_cast<double>(outputs);
  const double reach = std::max(scale, 1.0);
  shift = std::clamp(kLeastShift + std::ilogb(reach) - 1, kLeastShift, kMostShift);
  const auto center_of = [&](int64_t output) {
    const int64_t place = mirrored ? outputs - 1 - output : output;
    return extent.begin + (static_cast<double>(place) + 0.5) * scale - 0.5;
  };
  int64_t end = 0;
  first = inputs;
  for (int64_t output = 0; output < outputs; ++output) {
    // The inputs whose centres are nearer than `reach`.
    const double center = center_of(output);
    const auto low = std::max<int64_t>(std::llround(std::floor(center - reach)) + 1, 0);
    const auto high = std::min<int64_t>(std::llround(std::ceil(center + reach)), inputs);
    starts[output] = static_cast<int32_t>(low);
    counts[output] = static_cast<int32_t>(high - low);
    first = std::min(first, low);
    end = std::max(end, high);
    most = std::max(most, counts[output]);
  }
  needed = end - first;
  stride = (int64_t{most} + kGroup - 1) / kGroup * kGroup;
  weights.resize(outputs * stride);
  for (int64_t output = 0; output < outputs; ++output) {
    const double center = center_of(output) - starts[output];
    const auto height_at = [&](int32_t tap) { return reach - std::abs(tap - center); };
    double total = 0;
    for (int32_t tap = 0; tap < counts[output]; ++tap) total += height_at(tap);
    // Rounding the running sum, and not each weight, keeps a flat image flat.
    const double unit = (1 << shift) / total;
    double so_far = 0;
    int32_t given = 0;
    for (int32_t tap = 0; tap < counts[output]; ++tap) {
      so_far += height_at(tap);
      const auto due = static_cast<int32_t>(std::lrint(so_far * unit));
      weights[output * stride + tap] = static_cast<int16_t>(due - given);
      given = due;
    }
    starts[output] -= static_cast<int32_t>(first);
  }
}

void ResamplePlain(const PixelRows& in, const Taps& y, const Taps& x, uint8_t* out) {
  if (in.sample_bytes == 1) return ResampleAs(in, y, x, out);
  ResampleAs(in, y, x, reinterpret_cast<uint16_t*>(out));
}

void Resample(const PixelRows& in, const Taps& y, const Taps& x, uint8_t* out) {
  const int64_t bytes = x.needed * in.channels * in.sample_bytes;
  if (y.is_copy() && x.is_copy()) {
    for (int64_t row = 0; row < y.needed; ++row) {
      std::memcpy(out + row * bytes, in.first + row * in.row_bytes, bytes);
    }
    return;
  }
#ifdef FEEDLINE_RESAMPLES_IN_VECTORS
  if (in.sample_bytes == 1 && bytes >= kVectorBytes && FEEDLINE_RESAMPLES_IN_VECTORS) {
    return ResampleInVectors(in, y, x, out);
  }
#endif
  ResamplePlain(in, y, x, out);
}

}  // namespace feedline
