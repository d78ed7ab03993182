workspace(name = "feedline")

load("//third_party:python_headers.bzl", "python_headers")

python_headers(name = "feedline_python_headers")
