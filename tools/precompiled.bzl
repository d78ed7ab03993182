"""Precompiles library headers, which otherwise take two thirds of the time to compile a file."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load(":rules.bzl", "COPTS")

def _precompiled_header_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    header = ctx.actions.declare_file(ctx.label.name + ".h")
    compiled = ctx.actions.declare_file(header.basename + ".gch")
    ctx.actions.write(header, "".join(['#include "%s"\n' % name for name in ctx.attr.includes]))
    library = ctx.attr._absl[CcInfo].compilation_context
    options = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + COPTS + ctx.attr.copts
    variables = cc_common.create_compile_variables(
        feature_configuration = features,
        cc_toolchain = toolchain,
        user_compile_flags = options,
        include_directories = library.includes,
        quote_include_directories = library.quote_includes,
        system_include_directories = library.system_includes,
        use_pic = True,
    )
    action = {"feature_configuration": features, "action_name": "c++-compile"}
    arguments = cc_common.get_memory_inefficient_command_line(variables = variables, **action)

    # Clang would record the header's path in this action's sandbox, so it gets the text instead.
    source = "- < " if toolchain.compiler == "clang" else ""
    ctx.actions.run_shell(
        command = '"$@" -x c++-header -o {} {}{}'.format(compiled.path, source, header.path),
        arguments = [cc_common.get_tool_for_action(**action)] + arguments,
        env = {"PATH": "/bin:/usr/bin", "PWD": "/proc/self/cwd"},
        inputs = depset([header], transitive = [toolchain.all_files, library.headers]),
        outputs = [compiled],
        mnemonic = "PrecompileHeader",
    )
    files = depset([header, compiled])
    own = CcInfo(compilation_context = cc_common.create_compilation_context(headers = files))
    return [cc_common.merge_cc_infos(cc_infos = [own, CcInfo(compilation_context = library)])]

precompiled_header = rule(
    implementation = _precompiled_header_impl,
    doc = "Makes NAME.h, which includes the standard and Abseil headers in `includes`, and NAME.h.gch beside it.",
    attrs = {
        "copts": attr.string_list(),
        "includes": attr.string_list(),
        "_absl": attr.label(default = "//third_party:absl"),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
