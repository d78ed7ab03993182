#include "feedline/ops/families.h"
#include "feedline/ops/parts.h"

namespace feedline::ops {
namespace {

void DefineTables(OpRegistry& ops) {
  AddV2(ops, "HashTable", "A lookup table that is filled once.")
      .Output("table_handle: resource")
      .Attr("container: string = ''")
      .Attr("shared_name: string = ''")
      .Attr("key_dtype: {string, int32, int64}")
      .Attr("value_dtype: {string, bool, int32, int64, float, double}")
      .Traits({Trait::kResource});
  AddV2(ops, "MutableHashTable",
        "A lookup table that starts empty, and whose entries each import replaces.")
      .Output("table_handle: resource")
      .Attr("container: string = ''")
      .Attr("shared_name: string = ''")
      .Attr("key_dtype: {string, int32, int64}")
      .Attr("value_dtype: {string, bool, int32, int64, float, double}")
      .Traits({Trait::kResource});
}

void DefineFilling(OpRegistry& ops) {
  AddV2(ops, "LookupTableImport", "Gives a table its entries.")
      .Input("table_handle: resource")
      .Input("keys: Tin")
      .Input("values: Tout")
      .Attr("Tin: type")
      .Attr("Tout: type")
      .Traits({Trait::kStateful, Trait::kAssigns});
  ops.Add("InitializeTableV2", "The older form of LookupTableImportV2.")
      .Input("table_handle: resource")
      .Input("keys: Tkey")
      .Input("values: Tval")
      .Attr("Tkey: type")
      .Attr("Tval: type")
      .Traits({Trait::kStateful, Trait::kAssigns})
      .BuilderName("")
      .RefAlias("InitializeTable");
  AddV2(ops, "InitializeTableFromTextFile",
        "Gives a table an entry for each line of a file. An index names a field; -1 is the "
        "number of the line and -2 all of it.")
      .Input("table_handle: resource")
      .Input("filename: string")
      .Attr("key_index: int >= -2")
      .Attr("value_index: int >= -2")
      .Attr("vocab_size: int >= -1 = -1")
      .Attr("delimiter: string = '\t'")
      .Attr("offset: int = 0")
      .Traits({Trait::kStateful, Trait::kAssigns, Trait::kUsesFiles});
}

void DefineLookups(OpRegistry& ops) {
  AddV2(ops, "LookupTableFind", "The value of each key, or `default_value`.")
      .Input("table_handle: resource")
      .Input("keys: Tin")
      .Input("default_value: Tout")
      .Output("values: Tout")
      .Attr("Tin: type")
      .Attr("Tout: type")
      .Traits({Trait::kObserves});
  AddV2(ops, "LookupTableSize", "How many entries a table has.")
      .Input("table_handle: resource")
      .Output("size: int64")
      .Traits({Trait::kObserves});
  AddV2(ops, "LookupTableExport", "All the keys and values of a table.")
      .Input("table_handle: resource")
      .Output("keys: Tkeys")
      .Output("values: Tvalues")
      .Attr("Tkeys: type")
      .Attr("Tvalues: type")
      .Traits({Trait::kObserves});
}

}  // namespace

void DefineTableOps(OpRegistry& ops) {
  DefineTables(ops);
  DefineFilling(ops);
  DefineLookups(ops);
}

}  // namespace feedline::ops
