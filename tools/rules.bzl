"""The macros that every feedline target is declared with."""

# Set on each target and not in .bazelrc, so that they hold in an embedder's workspace too.
COPTS = [
    "-std=c++20",
    # Floats round alike on processors with and without fused multiply-add.
    "-ffp-contract=off",
    # Lets a program that links with --gc-sections leave out what it does not call.
    "-ffunction-sections",
    "-fdata-sections",
    "-Wall",
    "-Wextra",
    # Option structs are filled with designated initializers that leave fields at their defaults.
    "-Wno-missing-field-initializers",
    # GCC 12 reports overlaps that cannot happen in std::string's operator+.
    "-Wno-restrict",
]

# The folders that each layer may depend on, besides itself, base and third_party. Visibility would
# have to repeat this on every target. Folders that are not listed are leaves.
_MAY_USE = {
    "base": [],
    "io": [],
    "proto": ["io"],
    "formats": ["io", "proto"],
    "runtime": ["io", "proto"],
    "ops": ["io", "runtime"],
    "queues": ["io", "runtime"],
    "readers": ["io", "proto", "formats", "runtime", "queues"],
    "datasets": ["io", "formats", "runtime", "queues", "readers"],
    "loaders": ["io", "formats", "runtime", "queues", "readers", "datasets"],
    "writers": ["io", "proto", "formats", "runtime", "readers", "loaders"],
    "kernels": ["io", "proto", "formats", "runtime", "queues", "readers", "datasets"],
    "client": ["io", "runtime", "ops", "datasets", "kernels"],
}

def _check_layer(name, deps):
    layer = native.package_name().split("/")[0]
    for dep in deps if layer in _MAY_USE else []:
        used = native.package_relative_label(dep).package.split("/")[0]
        if used not in _MAY_USE[layer] + [layer, "base", "third_party"]:
            fail("{} is in {}/, which may not use {}".format(name, layer, dep))

def _include_folder():
    return ("feedline/" + native.package_name()).rstrip("/")

def _joined(name, srcs, testonly):
    """`srcs`, with the .cc files of each folder joined into one.

    They share most of their headers and templates, so together they compile about three times as
    fast. The price is that two of them cannot use one name for different things.
    """
    folders = {}
    for src in srcs:
        if src.endswith(".cc"):
            folders.setdefault(src.rpartition("/")[0], []).append(src)
    for folder, files in folders.items():
        if len(files) > 1:
            unit = "_".join([name] + folder.split("/")).rstrip("_")
            native.genrule(
                name = unit + "_joined",
                testonly = testonly,
                srcs = files,
                outs = [unit + ".joined.cc"],
                cmd = r"""awk 'FNR == 1 { printf "#line 1 \"%s\"\n", FILENAME } 1' $(SRCS) > $@""",
                visibility = ["//visibility:private"],
            )
            srcs = [src for src in srcs if src not in files] + [unit + ".joined.cc"]
    return srcs

def _compiled(name, srcs = [], copts = [], deps = [], **kwargs):
    """The arguments of a target, with a precompiled header where that is turned on."""
    in_tests = native.package_name().startswith("tests")
    header = "test_headers" if in_tests else "library_headers"
    turned_on = Label("//tools:precompile")
    folder = "/".join([part for part in ["$(BINDIR)", turned_on.workspace_root, "tools"] if part])
    if not copts:  # Clang refuses a header that was compiled with other options.
        copts = select({
            turned_on: ["-include", "{}/{}.h".format(folder, header)],
            "//conditions:default": [],
        })
        deps = deps + select({turned_on: [Label("//tools:" + header)], "//conditions:default": []})
    srcs = _joined(name, srcs, testonly = in_tests)
    return {"name": name, "srcs": srcs, "copts": COPTS + copts, "deps": deps} | kwargs

def feedline_library(name, deps = [], **kwargs):
    """A cc_library whose `hdrs` are included as "feedline/<package>/<file>"."""
    _check_layer(name, deps + kwargs.get("implementation_deps", []))
    native.cc_library(
        include_prefix = _include_folder(),
        linkstatic = True,
        **_compiled(name, deps = deps, **kwargs)
    )

def feedline_api(name, deps):
    """A public target, whose one header is include/feedline/NAME.h."""
    native.cc_library(
        name = name,
        hdrs = ["include/feedline/{}.h".format(name)],
        strip_include_prefix = "include",
        visibility = ["//visibility:public"],
        deps = deps,
    )

def feedline_binary(name, **kwargs):
    """A cc_binary."""
    native.cc_binary(**_compiled(name, **kwargs))

def feedline_test(name, deps = [], size = "small", **kwargs):
    """A cc_test with GoogleTest's main() and GoogleMock. Tag it "tsan" or "asan" to add those runs."""
    common = [Label("//third_party:gtest"), Label("//tests/support:tsan_suppressions")]
    native.cc_test(size = size, linkstatic = True, **_compiled(name, deps = deps + common, **kwargs))

def feedline_proto(name, srcs, deps = [], **kwargs):
    """A C++ library of messages, included as "feedline/<package>/<file>.pb.h".

    Files import each other as "feedline/<package>/<file>.proto". That is also their name in
    protobuf's registry, where they must not clash with TensorFlow's.

    Args:
      name: The library.
      srcs: .proto files of this package.
      deps: The feedline_proto targets of this package that `srcs` import, as ":name".
      **kwargs: Passed to the library.
    """
    folder = _include_folder()
    protoc = Label("//third_party:protoc")
    sources = [src.removesuffix(".proto") + ".pb.cc" for src in srcs]
    headers = [src.removesuffix(".proto") + ".pb.h" for src in srcs]
    native.filegroup(name = name + "_protos", srcs = srcs + [dep + "_protos" for dep in deps])
    native.genrule(
        name = name + "_protoc",
        srcs = [name + "_protos"],
        outs = sources + headers,
        cmd = " && ".join([
            "work=$$(mktemp -d)",
            "mkdir -p $$work/" + folder,
            "cp $(SRCS) $$work/" + folder,
            "$(execpath {}) -I$$work --cpp_out=$$work {}".format(
                protoc,
                " ".join([folder + "/" + src for src in srcs]),
            ),
            "mv $$work/{}/*.pb.* $(RULEDIR)".format(folder),
            "rm -r $$work",
        ]),
        tools = [protoc],
    )
    feedline_library(
        name = name,
        srcs = sources,
        hdrs = headers,
        deps = deps + [Label("//third_party:protobuf")],
        **kwargs
    )
