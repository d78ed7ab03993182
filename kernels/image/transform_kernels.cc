#include <algorithm>

#include "feedline/formats/image/contrast.h"
#include "feedline/formats/image/resize.h"
#include "feedline/kernels/image/parts.h"
#include "feedline/kernels/math/arithmetic.h"

namespace feedline::image_kernels {
namespace {

template <typename T>
void ToFloats(const void* samples, size_t count, float* out) {
  const auto* in = static_cast<const T*>(samples);
  for (size_t i = 0; i < count; ++i) out[i] = static_cast<float>(in[i]);
}

// For the types that the ops' definitions allow.
SamplesToFloats ConverterFor(DataType dtype) {
  switch (dtype) {
    // clang-format off
    case DT_INT8: return ToFloats<int8_t>;
    case DT_UINT8: return ToFloats<uint8_t>;
    case DT_INT16: return ToFloats<int16_t>;
    case DT_UINT16: return ToFloats<uint16_t>;
    case DT_INT32: return ToFloats<int32_t>;
    case DT_INT64: return ToFloats<int64_t>;
    case DT_HALF: return ToFloats<Half>;
    case DT_BFLOAT16: return ToFloats<BFloat16>;
    case DT_DOUBLE: return ToFloats<double>;
    default: assert(dtype == DT_FLOAT); return ToFloats<float>;
      // clang-format on
  }
}

class ResizeKernel : public Kernel {
 public:
  // Null picks the nearest pixel.
  using Interpolate = void (*)(const ResizeJob& job, float* out);

  static StatusOr<KernelPtr> Make(const Node& node, Interpolate interpolate) {
    const bool align_corners = node.attr<bool>("align_corners");
    const bool half_pixel =
        node.op->FindAttr("half_pixel_centers") != nullptr && node.attr<bool>("half_pixel_centers");
    if (align_corners && half_pixel) {
      return errors::InvalidArgument("align_corners and half_pixel_centers cannot both be true");
    }
    return std::make_unique<ResizeKernel>(interpolate, align_corners ? Sampling::kAlignCorners
                                                       : half_pixel  ? Sampling::kHalfPixel
                                                                     : Sampling::kTopLeft);
  }

  ResizeKernel(Interpolate interpolate, Sampling sampling)
      : interpolate_(interpolate), sampling_(sampling) {}

  Status Compute(KernelContext& context) const override { return Resize(context, 4); }
  bool has_batched_form() const override { return true; }
  Status ComputeBatch(KernelContext& context) const override {
    return context.OnlyStacked(0) ? Resize(context, 5) : DeclineBatch();
  }

 private:
  Status Resize(KernelContext& context, int rank) const {
    const Tensor& images = context.input(0);
    const Tensor& size = context.input(1);
    if (images.rank() != rank || images.dim(rank - 1) == 0) {
      return errors::InvalidArgument(
          "expected images of shape [batch, height, width, channels], found ", images.shape());
    }
    if (size.shape() != Shape{2}) {
      return errors::InvalidArgument("expected the size [height, width], found ", size);
    }
    ResizeJob job{.input = images.data(),
                  .sample_bytes = ElementSize(images.dtype()),
                  .to_floats = ConverterFor(images.dtype()),
                  .is_uint8 = images.dtype() == DT_UINT8,
                  .y = {images.dim(rank - 3), size.flat<int32_t>()[0]},
                  .x = {images.dim(rank - 2), size.flat<int32_t>()[1]},
                  .channels = images.dim(rank - 1),
                  .sampling = sampling_};
    const auto [shortest, longest] = std::minmax({job.y.in, job.y.out, job.x.in, job.x.out});
    if (shortest < 1 || longest > ResizeAxis::kMaxSize) {
      return errors::InvalidArgument("cannot resize ", Shape{job.y.in, job.x.in}, " to ",
                                     Shape{job.y.out, job.x.out}, ": each side must be from 1 to ",
                                     ResizeAxis::kMaxSize);
    }
    job.images = images.num_elements() / (job.y.in * job.x.in * job.channels);
    Shape shape = images.shape();
    shape[rank - 3] = job.y.out;
    shape[rank - 2] = job.x.out;
    Tensor& resized = context.outputs()[0];
    const DataType dtype = interpolate_ != nullptr ? DT_FLOAT : images.dtype();
    FL_ASSIGN_OR_RETURN(resized, Tensor::Allocate(dtype, std::move(shape)));
    if (job.images == 0) return OkStatus();
    if (interpolate_ != nullptr) {
      interpolate_(job, resized.mutable_flat<float>().data());
    } else {
      ResizeNearest(job, resized.mutable_data());
    }
    return OkStatus();
  }

  const Interpolate interpolate_;
  const Sampling sampling_;
};

// Both versions of the op; the first has two more inputs, which bound the result. If `batched`, the
// images are stacked and each other input may be.
Status Contrast(const Node& node, KernelContext& context, bool batched) {
  FL_ASSIGN_OR_RETURN(const Tensor images, CastTensor(context.input(0), DT_FLOAT));
  const int rank = images.rank();
  if (rank < (batched ? 4 : 3)) {
    return errors::InvalidArgument(
        "expected images of shape [..., height, width, channels], found ", images.shape());
  }
  for (int i = 1; i < context.num_inputs(); ++i) {
    if (context.input(i).rank() == (batched && context.is_stacked(i) ? 1 : 0)) continue;
    return errors::InvalidArgument("expected a scalar ", node.op->inputs[i].name, ", found shape ",
                                   context.input(i).shape());
  }
  FL_ASSIGN_OR_RETURN(Tensor adjusted, Tensor::Allocate(DT_FLOAT, images.shape()));
  const int64_t channels = images.dim(rank - 1);
  const int64_t image_size = images.dim(rank - 3) * images.dim(rank - 2) * channels;
  const int64_t total = images.num_elements();
  for (int64_t start = 0; start < total; start += image_size) {
    const auto scalar = [&](int index) {
      const std::span<const float> values = context.input(index).flat<float>();
      return values[start / (total / std::ssize(values))];
    };
    const std::span<float> out = adjusted.mutable_flat<float>().subspan(start, image_size);
    AdjustContrast(&images.flat<float>()[start], image_size / channels, channels, scalar(1),
                   out.data());
    if (context.num_inputs() == 2) continue;
    const float lowest = scalar(2);
    const float highest = scalar(3);
    for (float& sample : out) sample = std::max(std::min(sample, highest), lowest);
  }
  FL_ASSIGN_OR_RETURN(context.outputs()[0], CastTensor(adjusted, node.outputs[0].dtype));
  return OkStatus();
}

Status ContrastOne(const Node& node, KernelContext& context) {
  return Contrast(node, context, false);
}

Status ContrastBatch(const Node& node, KernelContext& context) {
  return context.is_stacked(0) ? Contrast(node, context, true) : DeclineBatch();
}

}  // namespace

void RegisterTransforms(KernelRegistry& kernels) {
  const auto add_resize = [&](std::string_view op, ResizeKernel::Interpolate interpolate) {
    kernels.Add(op, [=](const Node& node) { return ResizeKernel::Make(node, interpolate); });
  };
  add_resize("ResizeArea", ResizeArea);
  add_resize("ResizeBicubic", ResizeBicubic);
  add_resize("ResizeBilinear", ResizeBilinear);
  add_resize("ResizeNearestNeighbor", nullptr);
  kernels.AddFunction("AdjustContrast", ContrastOne, ContrastBatch);
  kernels.AddFunction("AdjustContrastv2", ContrastOne, ContrastBatch);
}

}  // namespace feedline::image_kernels
