#include "feedline/loaders/decode/csv_columns.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "feedline/formats/csv/line_parser.h"
#include "feedline/formats/table/cells.h"
#include "feedline/loaders/decode/csv_inference.h"

namespace feedline::loaders {
namespace {

// The types that inference gives to numbers.
template <typename T>
constexpr bool kIsInferred = std::is_same_v<T, int64_t> || std::is_same_v<T, double>;

}  // namespace

Status CheckCsvFeature(const FeatureRequest& feature) {
  const auto refuse = [&](const auto&... pieces) {
    return errors::InvalidArgument("the column ", Quote(feature.name), pieces...);
  };
  constexpr DataType kTypes[] = {DT_STRING, DT_INT32, DT_INT64, DT_FLOAT, DT_DOUBLE};
  if (std::ranges::count(kTypes, feature.dtype) == 0) {
    return refuse(": expected string, int32, int64, float or double, found ", feature.dtype);
  }
  if (feature.encoding != FeatureEncoding::kList || feature.pad.valid() || feature.truncate ||
      feature.decoder != nullptr) {
    return refuse(" is text, and cannot be an image or have an encoding, pad or truncate");
  }
  if (feature.shape && feature.shape->CheckedNumElements() != 1) {
    return refuse(" has one value a row, and cannot have the shape ", *feature.shape);
  }
  const Tensor& fallback = feature.default_value;
  if (fallback.valid() &&
      (!feature.shape || fallback.dtype() != feature.dtype || fallback.num_elements() != 1)) {
    return refuse(" cannot have the default ", fallback);
  }
  return OkStatus();
}

std::optional<TensorList> ParsePlainRows(const Tensor& rows, const CsvDialect& dialect,
                                         std::span<const CsvColumn> columns,
                                         std::span<const size_t> cells) {
  static constexpr float kNoFloat = std::numeric_limits<float>::quiet_NaN();
  static constexpr double kNoDouble = std::numeric_limits<double>::quiet_NaN();
  static constexpr std::string_view kNoString;
  TensorList out;
  std::vector<CsvTarget> targets(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const FeatureRequest& feature = columns[i].feature;
    if (!feature.shape || feature.default_value.valid()) return std::nullopt;
    auto values = Tensor::Allocate(feature.dtype, feature.shape->WithLeading(rows.dim(0)));
    if (!values.ok()) return std::nullopt;
    const auto aim = [&]<typename T>(const T* missing) {
      if (kDataTypeOf<T> != feature.dtype) return;
      CsvTargetOf<T> target{values->mutable_flat<T>().data(), missing};
      if constexpr (kIsInferred<T>) {
        if (columns[i].guarded) target.admits = InferenceAdmits;
      }
      targets[cells[i]] = target;
    };
    aim(static_cast<const int32_t*>(nullptr));
    aim(static_cast<const int64_t*>(nullptr));
    aim(&kNoFloat);
    aim(&kNoDouble);
    aim(&kNoString);
    out.push_back(*std::move(values));
  }
  const auto parser = CsvLineParser::Create(dialect, targets.size(), "");
  if (!parser.ok()) return std::nullopt;
  const StatusOr<Owner> unescaped = parser->Parse(rows.flat<std::string_view>(), targets);
  if (!unescaped.ok()) return std::nullopt;
  for (Tensor& values : out) {
    if (values.dtype() != DT_STRING) continue;
    if (!std::ranges::all_of(values.flat<std::string_view>(), IsUtf8)) return std::nullopt;
    values.KeepAlive(rows);
    values.KeepAlive(*unescaped);
  }
  return out;
}

StatusOr<CsvColumnWriter> CsvColumnWriter::Create(const CsvColumn& column, const Tensor& rows) {
  const FeatureRequest& feature = column.feature;
  CsvColumnWriter writer(column);
  FL_ASSIGN_OR_RETURN(
      writer.values_,
      Tensor::Allocate(feature.dtype, feature.shape.value_or(Shape()).WithLeading(rows.dim(0))));
  if (!feature.shape) {
    FL_ASSIGN_OR_RETURN(writer.splits_, Tensor::Zeros(DT_INT64, {rows.dim(0) + 1}));
  }
  switch (feature.dtype) {
    // clang-format off
    case DT_INT32: writer.add_ = &CsvColumnWriter::AddNumber<int32_t>; break;
    case DT_INT64: writer.add_ = &CsvColumnWriter::AddNumber<int64_t>; break;
    case DT_FLOAT: writer.add_ = &CsvColumnWriter::AddNumber<float>; break;
    case DT_DOUBLE: writer.add_ = &CsvColumnWriter::AddNumber<double>; break;
    // clang-format on
    default:
      writer.add_ = &CsvColumnWriter::AddString;
      writer.values_.KeepAlive(rows);
      writer.values_.KeepAlive(feature.default_value);
  }
  return writer;
}

bool CsvColumnWriter::EndRow() {
  if (splits_.valid()) reinterpret_cast<int64_t*>(splits_.mutable_data())[++rows_] = count_;
  return true;
}

template <typename T>
bool CsvColumnWriter::Put(T value) {
  reinterpret_cast<T*>(values_.mutable_data())[count_++] = value;
  return EndRow();
}

template <typename T>
bool CsvColumnWriter::PutMissing() {
  if (splits_.valid()) return EndRow();
  if (feature_->default_value.valid()) return Put(feature_->default_value.scalar<T>());
  if constexpr (std::is_floating_point_v<T>) return Put(std::numeric_limits<T>::quiet_NaN());
  return !std::is_integral_v<T> && Put(T());
}

template <typename T>
bool CsvColumnWriter::AddNumber(std::string_view cell, char decimal) {
  T value = 0;
  const bool parsed = table::ParseNumber(cell, decimal, value);
  if constexpr (kIsInferred<T>) {
    if (parsed && guarded_ && !InferenceAdmits(cell, value)) return false;
  }
  if (parsed && !std::isnan(value)) return Put(value);
  return (parsed || table::IsMissing(cell)) && PutMissing<T>();
}

bool CsvColumnWriter::AddString(std::string_view cell, char /*decimal*/) {
  if (cell.empty()) return PutMissing<std::string_view>();
  if (!IsUtf8(cell)) return false;
  return Put(cell);
}

bool CsvColumnWriter::Add(std::string_view row, std::string_view cell, const CsvDialect& dialect,
                          char decimal) {
  std::optional<std::string> unescaped = Unescaped(row, cell, dialect);
  if (!unescaped) return (this->*add_)(cell, decimal);
  const auto text = std::make_shared<const std::string>(*std::move(unescaped));
  if (feature_->dtype == DT_STRING) values_.KeepAlive(text);
  return (this->*add_)(*text, decimal);
}

std::string CsvColumnWriter::Explain(std::string_view cell, char decimal) const {
  if (feature_->dtype == DT_STRING) {
    return Cat(Quote(cell, 80), " is not UTF-8; set encoding, to 'cp1252' for a Western ",
               "European spreadsheet");
  }
  const bool other_mark =
      table::IsNumber(cell) && cell.find(decimal == '.' ? ',' : '.') != std::string_view::npos;
  return Cat("expected a value of type ", feature_->dtype, ", found ",
             table::IsMissing(cell) ? "none" : Quote(cell, 80),
             other_mark ? Cat(", where decimal is '", decimal, '\'') : "");
}

void CsvColumnWriter::Finish(TensorList& out) && {
  out.push_back(values_.Rows(0, count_));
  if (splits_.valid()) out.push_back(std::move(splits_));
}

}  // namespace feedline::loaders
