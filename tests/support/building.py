"""Builds Lapse, and programs that use it, as a user outside this build would."""
import os
import shutil

from harness import LIBDIR, ROOT, require, run

STRICT = ("-Wall", "-Wextra", "-Werror")
LINKED = ("-L", LIBDIR, f"-Wl,-rpath,{LIBDIR}", "-llapse-report", "-llapse", "-pthread", "-ldl", "-lm")


def need(*programs):
    for name in programs:
        require(shutil.which(name), name)


def build(folder, *options, source=ROOT, targets=(), env=None):
    """Configures `source` in `folder`, with `options` as NAME=VALUE, and builds it."""
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", *(f"-D{option}" for option in options), env=env)
    result = run(
        "cmake",
        "--build",
        folder,
        "--parallel",
        os.cpu_count(),
        *(("--target", *targets) if targets else ()),
        status=None,
        timeout=500,
    )
    assert result.returncode == 0, result.stdout[-4000:]
    return folder


def symbols(path, *flags, nm="nm"):
    """The names that `nm` lists, without their versions."""
    lines = run(nm, "--portability", *flags, path).stdout.splitlines()
    return {line.split()[0].partition("@")[0] for line in lines if line and not line.endswith(":")}
