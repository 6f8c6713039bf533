"""`lapse record --openusd` on real OpenUSD programs, in two releases, against OpenUSD's own collector."""
import json
import re
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import (
    LAPSE,
    LIBDIR,
    ROOT,
    counters,
    counts,
    fields,
    lapse,
    marks,
    paths,
    peer,
    problems,
    record,
    rows,
    run,
    sql,
    unsanitized,
)

pytestmark = unsanitized
GUESTS = Path(__file__).parent / "guests"
BUILD = "shapes::Mesh<T>::Build [with T = int]"
CHAIN = ["outer", "dynamic", "paired", "inner", BUILD, BUILD + " (points)"]


@dataclass
class Release:
    prefix: Path
    namespace: str
    scenes: Path
    env: dict

    def record(self, *command, flags=(), env=None, **options):
        return record(*command, flags=("--openusd", *flags), env={**self.env, **(env or {})}, **options)

    def told(self, *arguments, **options):
        return lapse("record", *arguments, env=self.env, **options).stderr

    def name(self, name):
        return f"{self.namespace}::{name}"

    def libraries(self):
        return f"-L{self.prefix}/lib", "-Wl,--no-as-needed", "-lusd_trace", "-lpython3.11"

    def compile_plugin(self, name, *flags):
        namespace = f'-DNAMESPACE="{len(self.namespace)}{self.namespace}"'
        run("gcc", "-shared", "-fPIC", namespace, f'-DNAME="{name}"', GUESTS / "plugin.c", "-o", f"{name}.so", *flags)


def build(name, version, folder, *flags):
    prefix, base = peer(name), peer("python")
    run(
        *("g++", "-std=c++17", "-w", "-pthread", *flags, GUESTS / "scenes.cpp", "-o", folder / name),
        *(f"-isystem{path}" for path in (prefix / "include", base / "include", base / "include/python3.11")),
        *(f"-L{prefix}/lib", f"-L{base}/lib", f"-Wl,-rpath-link,{base}/lib", "-ltbb", "-lpython3.11"),
        *(f"-lusd_{library}" for library in ("trace", "tf", "js", "arch", "python")),
    )
    env = {"LD_LIBRARY_PATH": f"{prefix}/lib:{base}/lib", "PYTHONPATH": f"{prefix}/lib/python3.11/site-packages"}
    return Release(prefix, f"pxrInternal_v0_{version}__pxrReserved__", folder / name, env)


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    return build("python", "25_11", tmp_path_factory.mktemp("new"), "-O1", "-Wl,-z,now")


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """Its program is also built in the other way: at a fixed address, with nothing inlined, and bound lazily."""
    return build("openusd-old", "25_5", tmp_path_factory.mktemp("old"), "-fno-pie", "-no-pie", "-Wl,-z,lazy")


@pytest.fixture(params=["new", "old"])
def usd(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def scene():
    prims = "".join(f'def "P{i}" (references = </Part>) {{}}\n' for i in range(200))
    Path("scene.usda").write_text('#usda 1.0\ndef Xform "Part" {\ndef Sphere "Ball" {}\n}\n' + prims)
    return "scene.usda"


def python():
    return peer("python") / "bin/python"


def chain(count, *outer):
    return {";".join([*outer, *CHAIN[:depth]]): count for depth in range(1, len(CHAIN) + 1)}


def own_events(path="own.json"):
    """What OpenUSD's own report holds, without the times."""
    events = json.loads(Path(path).read_text())["traceEvents"]
    return Counter((event["ph"], event["name"], json.dumps(event.get("args"), sort_keys=True)) for event in events)


def own_counts(path="own.json"):
    return Counter(name for phase, name, _ in own_events(path).elements() if phase in "XB")


def own_paths(report):
    """From the tree that PXR_ENABLE_GLOBAL_TRACE prints, over all threads."""
    found, stack = Counter(), []
    for count, indent, name in re.findall(r"(\d+) samples    ([| ]+)(\S.*)", report):
        stack[len(indent) // 2 - 1 :] = [name]
        found[";".join(stack)] += int(count)
    return found


# Runs its arguments on one core beside two busy processes, and prints the CPU time that they took.
CROWDED = """
import os, subprocess, sys
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
spinners = [subprocess.Popen(["sh", "-c", "while kill -0 $PPID; do :; done"]) for _ in range(2)]
usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2]
for spinner in spinners:
    spinner.kill()
print(usage.ru_utime + usage.ru_stime)
"""


def test_wait_for_a_core_inside_a_reading_is_no_static_scopes_cpu_time(new):
    """Reading the CPU clock often ends a time slice, just after the end of the scope that is being recorded."""
    prims = "".join(f'def "P{i}" (references = </Part>) {{}}\n' for i in range(5000))
    Path("scene.usda").write_text('#usda 1.0\ndef "Part" {\ndef "Ball" {}\n}\n' + prims)
    command = python(), "-c", CROWDED, new.prefix / "bin/usdcat", "--flatten", "scene.usda", "-o", "flat.usda"
    used = float(lapse("record", "--openusd", "--", *command, env={**new.env, "PXR_WORK_THREAD_LIMIT": "1"}).stdout)
    found = rows("trace.lapse").values()
    assert 0 < sum(row["self_cpu_ns"] or 0 for row in found) / 1e9 < 1.25 * used


def test_usdcat_gives_the_tree_of_openusds_own_collector(usd, scene):
    command = usd.prefix / "bin/usdcat", "--flatten", scene, "-o", "flat.usda"
    env = {"PXR_WORK_THREAD_LIMIT": "1"}
    alone = paths(usd.record(*command, env=env))
    assert alone[usd.name("UsdStage::Open")] == 1 and sum(alone.values()) > 2000

    # The variable takes effect only once the collector has been made, so a preload makes it at the start.
    make = f"_ZN{len(usd.namespace)}{usd.namespace}11TfSingletonINS_14TraceCollectorEE11GetInstanceEv"
    source = f"void {make}(void); __attribute__((constructor)) static void early(void) {{ {make}(); }}"
    run("gcc", "-shared", "-fPIC", "-xc", "-", f"-L{usd.prefix}/lib", "-lusd_trace", "-o", "early.so", input=source)
    command = "env", "PXR_ENABLE_GLOBAL_TRACE=1", "sh", "-c", 'LD_PRELOAD="$LD_PRELOAD ./early.so" "$@"', "sh", *command
    own = own_paths(run(*command, env={**usd.env, **env}).stdout)
    both = lapse("record", "--openusd", "--", *command, env={**usd.env, **env})
    assert own_paths(both.stdout) == own
    assert paths("trace.lapse") == alone == own
    assert problems("trace.lapse") == {}


def test_python_loads_it_late_and_its_scopes_nest_with_nvtx_on_tbbs_threads(usd, scene):
    trace = usd.record(python(), GUESTS / "stage.py", "own.json")
    recorded = counts(trace)
    assert (recorded.pop("load"), recorded.pop("measure")) == (1, 1)
    assert recorded == own_counts()
    assert paths(trace)[f"load;in Python;{usd.name('UsdStage::Open')}"] == 1
    assert problems(trace) == {}


def test_python_needs_no_help_from_the_program(usd, scene):
    trace = usd.record(python(), GUESTS / "stage.py", env={"LAPSE_CLOCK": "monotonic"})
    assert paths(trace)[f"load;in Python;{usd.name('UsdStage::Open')}"] == 1
    assert counts(trace)[usd.name("UsdGeomBBoxCache::_Resolve")] > 0


def test_python_calls_that_openusd_traces_are_scopes(usd):
    script = """from pxr import Trace
def inner(): pass
def outer(): inner(); inner()
def start(): Trace.Collector().pythonTracingEnabled = True
start(); outer(); Trace.Collector().pythonTracingEnabled = False"""
    trace = usd.record(python(), "-c", script)
    calls = {re.sub(r"\(\) [^;]*", "", path): count for path, count in paths(trace).items() if "pxr." not in path}
    assert calls == {"outer": 1, "outer;inner": 2}
    assert problems(trace) == {}


def test_every_kind_of_event_is_recorded(usd):
    trace = usd.record(usd.scenes, "kinds")
    assert paths(trace) == chain(100)
    assert marks(trace) == {"marker": 100, "dynamic marker": 100}
    assert counters(trace) == {"delta": 200, "value": 1.5, "dynamic delta": -100, "dynamic value": 4}
    assert {name: [row[:2] for row in fields(trace, "scopes", name)] for name in CHAIN[:5]} == {
        "outer": [("path", "p" * 2000), ("depth", -3)] * 100,
        "dynamic": [("size", 7)] * 100,
        "paired": [("is_root", 1)] * 100,
        "inner": [("scale", 0.5), ("path", "short")] * 100,
        BUILD: [],
    }
    assert problems(trace) == {} and own_events() == {}


@pytest.mark.parametrize("arguments", [("kinds", "on"), ("switches",), ("made-up", "on")], ids=lambda each: each[0])
def test_programs_own_report_is_unchanged(usd, arguments):
    run(usd.scenes, *arguments, env=usd.env)
    alone = own_events()
    usd.record(usd.scenes, *arguments)
    assert own_events() == alone != {}


def test_programs_switches_and_clears_leave_the_recording_alone(usd):
    trace = usd.record(usd.scenes, "switches")
    assert counts(trace) == {**dict.fromkeys(CHAIN, 4), "begun while off": 1, "begun while on": 1}
    assert own_counts() == {**dict.fromkeys(CHAIN, 1), "begun while on": 1}


def test_made_up_times_are_left_out_with_a_warning(new):
    assert new.told("--openusd", new.scenes, "made-up").count("MarkerEventAtTime are not recorded") == 1
    assert (counts("trace.lapse"), marks("trace.lapse")) == ({"real": 1}, {})


def test_outsize_argument_is_cut_for_lapse_alone(new):
    trace = new.record(new.scenes, "outsize", "on")
    assert fields(trace, "scopes", "outer")[0][:2] == ("path", "p" * 65536) and problems(trace) == {"cut_texts": 1}
    assert "p" * 3000000 in Path("own.json").read_text()


def test_memory_stays_bounded(new):
    growth_kib = int(lapse("record", "--openusd", new.scenes, "memory", env=new.env).stdout)
    assert growth_kib < 1024 < 4096 < int(run(new.scenes, "memory", "on", env=new.env).stdout)
    assert counts("trace.lapse") == dict.fromkeys(CHAIN, 20000)


def test_killed_program_keeps_its_finished_scopes_and_its_open_dynamic_ones(usd):
    trace = usd.record(usd.scenes, "kill", status=137)
    assert paths(trace) == {"open": 1, **chain(100, "open")}
    assert marks(trace)["marker"] == 100 and counters(trace)["delta"] == 200


def test_forked_child_records_only_what_it_began(usd):
    trace = usd.record(usd.scenes, "fork")
    assert counts(trace) == {**dict.fromkeys(CHAIN, 3), "around": 1, "dynamic around": 1}
    assert problems(trace) == {}


def test_scopes_that_began_before_the_first_event_have_their_whole_length(new):
    shortest = "SELECT name, count(*), min(duration_ns) / 19e6 FROM scopes GROUP BY name ORDER BY name"
    child, parent = sql(new.record(new.scenes, "sleep"), shortest)
    assert child[1] == parent[1] == 4 and child[2] >= 1 and parent[2] >= 2


def test_threads_reach_both_collectors(usd):
    trace = usd.record(usd.scenes, "threads", "on")
    assert paths(trace) == chain(2000) and counts(trace) == own_counts()
    assert sql(trace, "SELECT count(DISTINCT thread_id) FROM scopes") == [(4,)]


def test_ring_keeps_the_latest(new):
    kept = paths(new.record(new.scenes, "steps", flags=("--ring", "64K")))
    assert set(kept) == {"step", "step;part", "last"}
    assert 1000 < kept["step;part"] < 30000 and kept["step"] - kept["step;part"] in (0, 1)


def test_capture_range_may_be_a_dynamic_scope_or_an_nvtx_range(new, scene):
    trace = new.record(new.scenes, "kinds", flags=("--capture-range", "dynamic"))
    assert counts(trace) == dict.fromkeys(CHAIN[1:], 100)
    recorded = counts(new.record(python(), GUESTS / "stage.py", flags=("--capture-range", "measure")))
    assert new.name("UsdGeomBBoxCache::_Resolve") in recorded and new.name("UsdStage::Open") not in recorded


def test_static_scope_as_the_capture_range_is_explained(new):
    assert "known only once it has ended" in new.told("--openusd", "--capture-range", "outer", new.scenes, "kinds")
    assert "never appeared" in new.told("--openusd", "--capture-range", "absent", new.scenes, "kinds")


def test_domains_choose_between_openusd_and_the_rest(new):
    assert counts(new.record(new.scenes, "kinds", flags=("--exclude-domain", "default"))) == {}


def test_scopes_nest_with_lapses_own(new, scene):
    Path("linked.c").write_text(
        """#include <dlfcn.h>
        #include <lapse/trace.h>
        int main(void) { TRACE_SCOPE("linked"); return ((int (*)(void))dlsym(dlopen("./first.so", 1), "run"))(); }"""
    )
    run("gcc", "linked.c", f"-I{ROOT}/include", f"-L{LIBDIR}", f"-Wl,-rpath,{LIBDIR}", "-llapse", "-o", "linked")
    new.compile_plugin("first", *new.libraries())
    assert paths(new.record("./linked")) == {"linked": 1, "linked;first": 1}


def test_plugin_in_the_place_of_an_unloaded_one_has_its_own_names(new):
    new.compile_plugin("first")
    new.compile_plugin("other")
    assert counts(new.record(new.scenes, "plugins")) == {"first": 1, "other": 1}


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_program_with_a_sanitizer_is_recorded(new, sanitizer):
    new.compile_plugin("first", *new.libraries())
    source = """#include <dlfcn.h>
        int main(void) { return ((int (*)(void))dlsym(dlopen("./first.so", RTLD_NOW), "run"))(); }"""
    run("gcc", f"-fsanitize={sanitizer}", "-xc", "-", "-o", "checked", input=source)
    assert counts(new.record("setarch", "-R", "./checked", env={"ASAN_OPTIONS": "detect_leaks=0"})) == {"first": 1}


def test_installation_may_have_a_space_in_its_path(new):
    for path in (LAPSE, LIBDIR / "liblapse-nvtx.so", LIBDIR / "liblapse-openusd.so"):
        Path("my tools", path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, Path("my tools", path.parent.name))
    run("my tools/bin/lapse", "record", "--openusd", new.scenes, "kinds", env=new.env)
    assert paths("trace.lapse") == chain(100)


def imitate_collector(usd, *flags, extra=()):
    """Builds a program on a library that has the real collector's symbols. It fails if the flag has been set."""
    listing = run("nm", "-D", "--defined-only", usd.prefix / "lib/libusd_trace.so").stdout
    names = re.findall(r" T (\w+__(?:14TraceCollector|19TraceEventContainer|15TraceDataBuffer)\w+)", listing)
    collector = f"_ZN{len(usd.namespace)}{usd.namespace}14TraceCollector"
    names += [collector + name for name in extra]
    Path("imitation.c").write_text(
        "".join(f"void {name}(void) {{}}\n" for name in names)
        + f"int {collector}10_isEnabledE;\n"
        + f"int run(void) {{ {'(); '.join(names)}(); return {collector}10_isEnabledE; }}\n"
    )
    Path("main.c").write_text("int run(void); int main(void) { return run(); }")
    run("gcc", "-shared", "-fPIC", "imitation.c", "-o", "imitation.so", *flags)
    run("gcc", "main.c", "./imitation.so", "-o", "imitator")
    return "./imitator"


@pytest.mark.parametrize(
    "flags, extra, reason",
    [
        (["-Wl,-Bsymbolic"], [], "call its collector directly"),
        (["-Wl,-Bsymbolic-functions", "-Wl,--hash-style=sysv"], [], "call its collector directly"),
        ([], ["14_PerThreadData9NewMemberEv"], "differs from that of the releases"),
    ],
)
def test_build_that_cannot_be_hooked_runs_unharmed_and_is_named(new, flags, extra, reason):
    told = new.told("--openusd", imitate_collector(new, *flags, extra=extra))
    assert re.search(f"can't record the OpenUSD in ./imitation.so: .*{reason}", told) and "found no" not in told


def test_static_build_runs_unharmed_and_lapse_says_so(new):
    imitate_collector(new)
    run("gcc", "main.c", "imitation.c", "-o", "static")
    assert "--openusd found no OpenUSD to record in ./static" in new.told("--openusd", "./static")


def test_program_built_for_gprof_runs_unharmed_and_lapse_says_so(new):
    imitate_collector(new)
    run("gcc", "-pg", "main.c", "./imitation.so", "-o", "profiled")
    assert "built with -pg" in new.told("--openusd", "./profiled")


def test_second_copy_of_openusd_is_left_alone(new, old):
    imitate_collector(old)
    script = (
        "from pxr import Sdf; import ctypes; Sdf.Layer.CreateAnonymous(); exit(ctypes.CDLL('./imitation.so').run())"
    )
    assert "this is a second" in new.told("--openusd", python(), "-c", script)
    assert counts("trace.lapse")


def test_advice_on_an_empty_trace_names_the_flag_only_if_openusd_was_loaded(usd, scene):
    advice = "add --openusd"
    assert advice in usd.told(usd.scenes, "steps")
    assert advice in usd.told("--", "sh", "-c", f"{usd.prefix}/bin/usdcat {scene}")
    assert advice in usd.told("--", python(), "-c", "from pxr import Sdf; Sdf.Layer.CreateAnonymous()")
    assert "openusd" not in usd.told("--", python(), "-c", "pass").lower()
    assert Path("trace.lapse").is_file()


def test_nothing_is_preloaded_without_the_flag_and_the_users_own_stays():
    show = "sh", "-c", "echo $LD_PRELOAD"
    assert lapse("record", "--", *show).stdout == "\n"
    preloaded = lapse("record", "--openusd", "--", *show, env={"LD_PRELOAD": "libm.so.6"}).stdout
    assert preloaded == f"libm.so.6:{LIBDIR}/liblapse-openusd.so\n"
