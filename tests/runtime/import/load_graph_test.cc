#include "feedline/runtime/import/load_graph.h"

#include "google/protobuf/text_format.h"

#include "feedline/io/storage/file_system.h"
#include "feedline/ops/standard_ops.h"
#include "feedline/proto/graph.pb.h"
#include "feedline/runtime/import/export_graph.h"
#include "feedline/tests/support/status_matchers.h"

namespace feedline {
namespace {

using namespace std::string_literals;  // NOLINT(google-build-using-namespace)

const char* const kNodes = R"(
  node { name: "q" op: "FIFOQueueV2" device: "/job:ps/cpu:0"
         attr { key: "component_types" value { list { type: DT_FLOAT } } }
         attr { key: "shapes" value { list { } } } }
  node { name: "x" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "value" value { tensor { dtype: DT_FLOAT tensor_shape { } float_val: -inf } } } }
  node { name: "put" op: "QueueEnqueueV2" input: "q" input: "x"
         attr { key: "Tcomponents" value { list { type: DT_FLOAT } } } }
)";

StatusOr<std::shared_ptr<Graph>> Load(std::string_view bytes) {
  return LoadGraphFromBytes(bytes, ops::StandardOps(), {}, "g.pb");
}

template <typename Message>
std::string Binary(const std::string& text) {
  Message message;
  google::protobuf::TextFormat::Parser parser;
  parser.AllowUnknownField(true);
  EXPECT_TRUE(parser.ParseFromString(text, &message));
  return message.SerializeAsString();
}

std::string MetaGraph(const std::string& collections = "") {
  return Cat("meta_info_def { tags: 'train' } graph_def {", kNodes, "} ", collections);
}

std::string Collection(std::string_view key, std::string_view escaped_bytes) {
  return Cat("collection_def { key: '", key, "' value { bytes_list { value: '", escaped_bytes,
             "' } } }");
}

TEST(LoadGraphTest, EveryKindAndEncodingGivesTheSameGraph) {
  const std::string model = Cat("saved_model_schema_version: 1 meta_graphs {", MetaGraph(), "}");
  const uint64_t fingerprint = Must(Load(kNodes))->source->fingerprint;
  std::string utf16 = "\xFF\xFE";
  for (const char letter : std::string_view(kNodes)) utf16 += {letter, '\0'};
  for (const std::string& bytes :
       {Binary<proto::GraphDef>(kNodes), MetaGraph(), Binary<proto::MetaGraphDef>(MetaGraph()),
        model, Binary<proto::SavedModel>(model),
        Cat("\xEF\xBB\xBF# A note.\r\n\r\n", kNodes, "\r\n"), Cat("# A note.\r", kNodes), utf16}) {
    const auto graph = Must(Load(bytes));
    EXPECT_EQ(graph->num_nodes(), 3);
    EXPECT_EQ(graph->source->fingerprint, fingerprint);
  }
}

TEST(LoadGraphTest, SkipsUnknownTextFieldsQuietly) {
  testing::internal::CaptureStderr();
  const auto graph =
      Load(Cat("meta_info_def { any_info { [type.googleapis.com/a.B] { c: [1, -2.5e3] d: '\\377' "
               "} } }",
               "graph_def {", kNodes,
               "library { function { signature { name: 'f' } ret: [{ key: 'a' }] } } }",
               "saver_def < version: V2 keep: -inf > signature_def { key: '}' }"));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(Must(graph)->num_nodes(), 3);
}

TEST(LoadGraphTest, SaysWhatAFileIsThatIsNoGraph) {
  const std::pair<std::string, std::string_view> files[] = {
      {"", "empty"},
      {" \n", "empty"},
      {"\x1F\x8B\x08", "gzip"},
      {"version https://git-lfs.github.com/spec/v1\n", "LFS"},
      {"model_checkpoint_path: \"model-1\"\n", ".meta"},
      {"table\x57\xFB\x80\x8B\x24\x75\x47\xDB", "checkpoint"},
      {"\x03\0\0\0\0\0\0\0\xB0\x99\x49\x0Exyz1234"s, "TFRecord"},
      {"\xFF\xFEn\0o"s, "UTF-16"},
      {"a,b\x1B[0m\n", "a,b\\x1"},
      {"versions { producer: 27 }", "no nodes"},
  };
  for (const auto& [bytes, words] : files) {
    EXPECT_TRUE(Fails(Load(bytes), StatusCode::kInvalidArgument, {"'g.pb'", words}));
  }
}

TEST(LoadGraphTest, ASyntaxErrorHasItsLine) {
  EXPECT_TRUE(Fails(Load("node {\n name: 'a'\n op 'b'\n}"), StatusCode::kInvalidArgument,
                    {"'g.pb'", "line 3"}));
}

TEST(LoadGraphTest, ACutBinaryGraphFailsUnlessItEndsBetweenNodes) {
  const std::string whole = Binary<proto::GraphDef>(kNodes);
  int accepted = 0;
  testing::internal::CaptureStderr();
  for (size_t size = 0; size < whole.size(); ++size) accepted += Load(whole.substr(0, size)).ok();
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(accepted, 2);
  EXPECT_TRUE(Fails(Load(whole.substr(0, whole.size() - 3)), StatusCode::kDataLoss,
                    {"cut short", "3 bytes more"}));
}

TEST(LoadGraphTest, DamageAtAnyByteGivesAGraphOrAnErrorThatNamesTheFile) {
  for (const std::string& whole : {MetaGraph(), Binary<proto::MetaGraphDef>(MetaGraph())}) {
    for (size_t i = 0; i < whole.size(); ++i) {
      std::string bytes = whole;
      bytes[i] = static_cast<char>(bytes[i] ^ (1 << i % 8));
      const Status status = Load(bytes).status();
      EXPECT_TRUE(status.ok() || Fails(status, status.code(), {"'g.pb'"})) << status;
    }
  }
}

TEST(LoadGraphTest, LimitsHold) {
  std::string deep = "library {";
  for (int i = 0; i < 100000; ++i) deep += " a {";
  EXPECT_TRUE(Fails(Load(deep), StatusCode::kResourceExhausted, {"line 1", "NESTING"}));

  for (const Limit limit : {Limit::kNesting, Limit::kGraphBytes}) {
    const int64_t usual = GetLimit(limit);
    SetLimit(limit, 2);
    EXPECT_TRUE(Fails(Load(kNodes), StatusCode::kResourceExhausted));
    EXPECT_TRUE(Fails(Load(Binary<proto::GraphDef>(kNodes)), StatusCode::kResourceExhausted));
    SetLimit(limit, usual);
  }
}

TEST(LoadGraphTest, FindsTheModelInAFolder) {
  const std::string folder = testing::TempDir() + "/model";
  FileSystem& files = *LocalFileSystem();
  const auto load = [&] { return LoadGraph(folder, ops::StandardOps()); };
  EXPECT_TRUE(Fails(load(), StatusCode::kNotFound, {"model"}));
  ASSERT_OK(files.CreateFolders(folder));
  ASSERT_OK(WriteFileAtomically(files, folder + "/step-1.meta", MetaGraph()));
  EXPECT_TRUE(Fails(load(), StatusCode::kNotFound, {"saved_model.pb", "step-1.meta"}));
  ASSERT_OK(WriteFileAtomically(files, folder + "/saved_model.pbtxt",
                                Cat("meta_graphs {", MetaGraph(), "}")));
  EXPECT_EQ(Must(load())->source->path, folder + "/saved_model.pbtxt");
}

TEST(LoadGraphTest, AnOldScalarPlaceholderTakesAnyShape) {
  const auto shape_at = [](int producer) {
    const auto graph = Must(
        Load(Cat("node { name: 'p' op: 'Placeholder' attr { key: 'shape' value { shape { } } } }",
                 "versions { producer: ", producer, " }")));
    return std::get<PartialShape>(*graph->node(0).attrs.Find("shape"));
  };
  EXPECT_EQ(shape_at(21), PartialShape());
  EXPECT_EQ(shape_at(22), PartialShape(Shape()));
}

TEST(LoadGraphTest, AnOddTensorDoesNoHarmUntilItIsNeeded) {
  const auto graph = Must(Load(R"(node { name: "w" op: "Const"
      attr { key: "dtype" value { type: DT_FLOAT } }
      attr { key: "value" value { tensor { dtype: DT_FLOAT tensor_content: "abc" } } } })"));
  EXPECT_TRUE(Fails(Node::Resolve(graph->node(0), graph->ops()), StatusCode::kInvalidArgument,
                    {"'w'", "3 bytes"}));
}

TEST(LoadGraphTest, ReadsRunnersAndInitializersFromAnyCollection) {
  const auto graph = Must(
      Load(MetaGraph(Collection("queue_runners", R"(\n\1q\22\3put\22\3put*\2\13\1)") +
                     Collection("eval_runners", R"(\n\1q\22\3put)") + Collection("notes", "hello") +
                     Collection("local_variables", R"(\n\3x:0\22\3put)"))));
  ASSERT_EQ(graph->queue_runners.size(), 2);
  EXPECT_EQ(graph->queue_runners[0].enqueue_ops, std::vector<std::string>(2, "put"));
  EXPECT_EQ(graph->queue_runners[0].end_codes,
            (std::vector{StatusCode::kOutOfRange, StatusCode::kCancelled}));
  EXPECT_EQ(graph->initializers, (std::map<std::string, std::string>{{"x", "put"}}));
  EXPECT_TRUE(
      Fails(Load(MetaGraph(Collection("queue_runners", R"(\n\7q)"))), StatusCode::kDataLoss));
}

TEST(ExportGraphTest, ARunnerGetsTheCloseOpsThatTensorFlowNeeds) {
  const auto graph = Must(Load(MetaGraph(Collection("queue_runners", R"(\n\1q\22\3put)"))));
  for (const GraphEncoding encoding : {GraphEncoding::kBinary, GraphEncoding::kText}) {
    const auto copy = Must(Load(Must(ExportGraph(*graph, encoding))));
    ASSERT_EQ(copy->queue_runners.size(), 1);
    const NodeDef& cancel = copy->node(Must(copy->GetNode(copy->queue_runners[0].cancel_op)));
    EXPECT_EQ(cancel.op, "QueueCloseV2");
    EXPECT_TRUE(Must(Node::Resolve(cancel, copy->ops())).attr<bool>("cancel_pending_enqueues"));
    EXPECT_EQ(Must(Node::Resolve(copy->node(1), copy->ops())).attr<Tensor>("value"),
              Tensor::Scalar(-std::numeric_limits<float>::infinity()));
  }
}

}  // namespace
}  // namespace feedline
