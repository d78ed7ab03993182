"""Gathers Python sources and an extension into one folder of bazel-bin."""

def _python_package_impl(ctx):
    targets = {file.owner.name: file for file in ctx.files.srcs}
    targets[ctx.attr.extension_path] = ctx.file.extension
    links = []
    for path, target in targets.items():
        link = ctx.actions.declare_file(path)
        ctx.actions.symlink(output = link, target_file = target)
        links.append(link)
    return [DefaultInfo(files = depset(links))]

python_package = rule(
    implementation = _python_package_impl,
    attrs = {
        "extension": attr.label(allow_single_file = True, mandatory = True),
        "extension_path": attr.string(mandatory = True),
        "srcs": attr.label_list(allow_files = True),
    },
)
