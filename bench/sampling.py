"""`lapse record --sample` beside `perf record --call-graph dwarf`, on real programs, at 1,000 samples a second."""
import bisect
import functools
import random
import re
import shutil
import statistics
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from tools import LAPSE, lapse_json, median_seconds, peak_mib, print_table, remove, run, scratch, times

# A run's time varies by far more than a profiler adds, so it takes many to tell. Profiles are read from the first few.
ROUNDS, READ_ROUNDS = 60, 24
SAMPLE = (LAPSE, "record", "--sample=1000", "-o", "trace.lapse", "--")
PERF = tuple("perf record --quiet --no-buildid-cache -o perf.data -e cpu-clock -F 1000 --call-graph dwarf --".split())
PERF_REPORT = ("perf", "report", "-i", "perf.data", "--stdio", "--no-inline", "-g", "none")
# Times the program alone, without a profiler's own start and end.
TIMED = (
    "bash",
    "-c",
    'LC_NUMERIC=C TIMEFORMAT=\'{"real": %R, "user": %U, "sys": %S}\'; { time "$@" > /dev/null; } 2>&1',
    "-",
)

QUERY = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 800000)
SELECT count(*), max(k) FROM (SELECT printf('%x', i * 7919 % 100003) AS k, sum(i) FROM n GROUP BY k ORDER BY 2)"""
SOURCE = """#include <bits/stdc++.h>
int count(const std::string &text) {
    std::map<std::string, std::vector<int>> places;
    std::istringstream words(text);
    for (std::string word; words >> word;) places[word].push_back(int(places.size()));
    return int(places.size());
}"""

Function = tuple[str, str]  # its module's file name, and its name


@dataclass
class Profile:
    """One tool's figures for one program, over all rounds. Functions and stacks are those outside the kernel."""

    slowdowns: list[float] = field(default_factory=list)
    own_cpu_seconds: list[float] = field(default_factory=list)
    functions: Counter[Function] = field(default_factory=Counter)
    rooted: int = 0
    trace_bytes: int = 0
    report_seconds: float = 0

    def add(self, stack: list[Function], weight: int) -> None:
        """The innermost function comes first. A stack has its root if it ends in the C library's start of a thread."""
        self.functions[stack[0]] += weight
        in_libc = [module.startswith("libc.") for module, _ in stack[-2:]]
        has_start = any("__libc_start_" in name or name == "start_thread" for _, name in stack[-3:])
        self.rooted += weight * (in_libc == [True, True] or has_start)

    def share(self, function: Function) -> float:
        return 100 * self.functions[function] / self.functions.total()


def programs() -> dict[str, tuple[str, ...]]:
    generator = random.Random(1)
    words = ["".join(generator.choices("etaoinshrdlu", k=generator.randint(2, 9))) for _ in range(20_000)]
    Path("text").write_text(" ".join(generator.choices(words, k=220_000)))
    Path("count.cpp").write_text(SOURCE)
    run("g++", "-E", "count.cpp", "-o", "count.ii")
    compiler = run("g++", "-print-prog-name=cc1plus").output.strip()
    return {
        "`xz`": ("xz", "-T1", "-c", "text"),
        "`sqlite3`": ("sqlite3", ":memory:", QUERY),
        "`cc1plus`": (compiler, "-quiet", "-O2", "count.ii", "-o", "-"),
        "`xz`, 2 threads": ("xz", "-T2", "--block-size=400000", "-c", *["text"] * 3),
    }


@functools.cache
def function_starts(module: str) -> list[int]:
    """From the unwinding tables, which even a stripped binary has."""
    table = run("readelf", "--debug-dump=frames,no-follow-links", module, statuses=(0, 1)).output
    return sorted(int(start, 16) for start in re.findall(r" pc=([0-9a-f]+)\.\.", table))


@functools.cache
def load_bias(module: str) -> int:
    """What turns an offset in the file, which perf gives, into the linker's address."""
    segment = re.search(r"LOAD +(\w+) (\w+) .* R E ", run("readelf", "-lW", module, statuses=(0, 1)).output)
    return int(segment[2], 16) - int(segment[1], 16) if segment else 0


@functools.cache
def first_aliases(module: str) -> dict[str, str]:
    """For each function of a separate debug file, the first of the local names that its address has."""
    build_id = re.search(r"Build ID: (\w\w)(\w+)", run("readelf", "-n", module, statuses=(0, 1)).output)
    path = f"/usr/lib/debug/.build-id/{build_id[1]}/{build_id[2]}.debug" if build_id else ""
    first: dict[str, str] = {}
    symbols = re.findall(r"^(\w+) t (\w+)$", run("nm", path, statuses=(0, 1)).output, re.M)
    return {name: first.setdefault(address, name) for address, name in symbols}


def named(module: str, name: str) -> Function:
    """The two tools spell template arguments, versions and a function's parts differently. They also choose differently
    among aliases, such as glibc's memcpy and memmove."""
    name = first_aliases(module).get(name, name)
    return Path(module).name, re.split(r"[<(@]|\.(?:cold|part|isra|constprop)", name)[0]


def perf_function(offset: str, name: str, module: str) -> Function:
    """perf leaves each address of a stripped function by itself, so this groups them as Lapse does."""
    if name != "[unknown]" or not module.startswith("/"):
        return named(module, name)
    starts, address = function_starts(module), int(offset, 16) + load_bias(module)
    return Path(module).name, f"{Path(module).name}+{starts[bisect.bisect(starts, address) - 1] if starts else 0:#x}"


def read_perf(profile: Profile) -> None:
    for sample in run("perf", "script", "-i", "perf.data", "--no-inline", "-F", "ip,sym,dso").output.split("\n\n"):
        frames = re.findall(r"^\s*(\w+) (.*) \((.*)\)$", sample, re.M)
        if frames and not frames[0][2].startswith("[kernel"):
            profile.add([perf_function(*frames[0]), *(named(module, name) for _, name, module in frames[1:])], 1)


def read_lapse(profile: Profile) -> None:
    """perf charges inlined code to the function that holds it, so this does too."""
    query = (
        "SELECT stacks.id, caller_id, inlined, module, name FROM stacks JOIN functions ON functions.id = function_id"
    )
    stacks = {row["id"]: row for row in lapse_json("sql", "trace.lapse", query)}
    query = "SELECT stack_id, sum(weight) AS weight FROM samples WHERE name != '[kernel]' GROUP BY 1"
    for sample in lapse_json("sql", "trace.lapse", query):
        stack, level = [], stacks[sample["stack_id"]]
        while level:
            if not level["inlined"]:
                stack.append(named(level["module"] or "", level["name"]))
            level = stacks.get(level["caller_id"])
        profile.add(stack, sample["weight"])


def measure_program(command: tuple[str, ...]) -> tuple[Profile, Profile]:
    ours, theirs = Profile(), Profile()
    for turn in range(ROUNDS):
        remove("trace.lapse")
        remove("perf.data")
        # Each way takes each place in the order, so that the machine's drift favours none.
        ways = [(), SAMPLE, PERF]
        results = {way: run(*way, *TIMED, *command) for way in ways[turn % 3 :] + ways[: turn % 3]}
        for profile, way in (ours, SAMPLE), (theirs, PERF):
            timed = results[way].figures()
            profile.slowdowns.append(timed["real"] / results[()].figures()["real"])
            profile.own_cpu_seconds.append(results[way].cpu_seconds - timed["user"] - timed["sys"])
        if turn < READ_ROUNDS:
            read_lapse(ours)
            read_perf(theirs)
    ours.trace_bytes, theirs.trace_bytes = Path("trace.lapse").stat().st_size, Path("perf.data").stat().st_size
    ours.report_seconds = median_seconds(LAPSE, "report", "--view", "functions")
    theirs.report_seconds = run(*PERF_REPORT).seconds
    return ours, theirs


def median_and_interval(ratios: list[float]) -> str:
    """The interval holds the true median with 95% confidence, whatever the distribution."""
    ordered = sorted(ratios)
    outside = int(len(ordered) / 2 - 0.98 * len(ordered) ** 0.5)
    return f"{statistics.median(ordered):.3f}× ({ordered[outside - 1]:.2f}–{ordered[-outside]:.2f})"


def rows_for(ours: Profile, theirs: Profile) -> dict[str, str]:
    both = ours, theirs
    top = {function for each in both for function, _ in each.functions.most_common(10)}
    gap = max(abs(ours.share(each) - theirs.share(each)) for each in top)
    return {
        "Run time under Lapse": median_and_interval(ours.slowdowns),
        "Run time under perf": median_and_interval(theirs.slowdowns),
        "The profiler's own CPU time, Lapse / perf": " / ".join(
            f"{statistics.median(each.own_cpu_seconds) * 1000:.0f} ms" for each in both
        ),
        "Samples, Lapse / perf": " / ".join(f"{each.functions.total():,}" for each in both),
        "Largest gap in a top-ten share": f"{gap:.1f} points",
        "Stacks with a root, Lapse / perf": " / ".join(f"{each.rooted / each.functions.total():.1%}" for each in both),
        "Trace": f"{ours.trace_bytes / 1000:,.0f} kB, 1/{theirs.trace_bytes / ours.trace_bytes:,.0f} of perf's",
        "Report": f"{ours.report_seconds * 1000:.0f} ms, {times(ours.report_seconds / theirs.report_seconds)} perf's",
    }


def measure_killed(seconds: int) -> list[str]:
    """The kernel kills the program after roughly that much CPU time, and the shell says how much it had."""
    remove("trace.lapse")
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(printf('%x', i)) FROM n"
    script = f'(ulimit -t {seconds}; exec sqlite3 :memory: "$0"); LC_ALL=C; times > times'
    peak = peak_mib(*SAMPLE, "bash", "-c", script, endless)
    used = sum(map(float, re.findall(r"m([\d.]+)s", Path("times").read_text().splitlines()[1])))
    kept = lapse_json("report", "--view", "functions", "--process", "sqlite3")["samples"]
    return [f"{used * 1000:,.0f} ms of CPU", f"{peak:.1f} MiB", f"{kept:,}"]


def measure() -> None:
    with scratch():
        if (
            not shutil.which("perf")
            or "cpu-clock"
            not in run("perf", "stat", "--log-fd=1", "-e", "cpu-clock", "true", statuses=range(256)).output
        ):
            print("perf is missing or may not sample here, so sampling is not measured.\n")
            return
        columns = {title: rows_for(*measure_program(command)) for title, command in programs().items()}
        keys = list(next(iter(columns.values())))
        print_table(["", *columns], [[key, *(column[key] for column in columns.values())] for key in keys])
        titles = ["`sqlite3`, killed after", "Peak memory of `lapse record`", "Samples kept"]
        print_table(titles, [measure_killed(seconds) for seconds in (1, 10)])
