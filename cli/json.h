// Values as strict JSON, with nothing lost. docs/cli.md has the table.
#ifndef FEEDLINE_CLI_JSON_H_
#define FEEDLINE_CLI_JSON_H_

#include <string>
#include <string_view>

#include "feedline/runtime/tensor/tensor.h"

namespace feedline::cli {

// A string. Bytes that are not UTF-8 are spelled out as \xNN, so that it can be an object's key.
void AppendJsonKey(std::string& out, std::string_view text);

// {"base64": "..."}.
void AppendJsonBase64(std::string& out, std::string_view bytes);

// A string if `bytes` is UTF-8, and otherwise base64.
void AppendJsonBytes(std::string& out, std::string_view bytes);

// The shortest decimal that reads back as `value`, with a point or an exponent. JSON has no numbers
// for the rest, which become the strings "NaN", "Infinity" and "-Infinity".
void AppendJsonFloat(std::string& out, float value);
void AppendJsonFloat(std::string& out, double value);

// Nested lists, or the bare value of a scalar. Fails if the brackets of an empty tensor would be
// past the limit on a tensor's size.
Status AppendJsonTensor(std::string& out, const Tensor& tensor);

}  // namespace feedline::cli

#endif  // FEEDLINE_CLI_JSON_H_
