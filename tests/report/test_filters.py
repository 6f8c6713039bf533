"""The filters that choose, rename and move calls, where they meet each kind of event, each command and each other."""
import json
from pathlib import Path

import pytest
import samples
import written
from harness import counters, counts, info, lapse, marks, problems, program, record, report, rows, sql


@pytest.fixture
def shop():
    return samples.shop().save()


@pytest.mark.parametrize(
    "flags,expected",
    [
        (("--exclude-name", "frame", "--inside", "frame", "--exclude-name", "db/*", "--name", "*r*e"), {"parse": 2}),
        (("--where", "table=users"), {"db/query": 1}),
        (("--where", "table=users", "--where", "table=orders"), {"db/query": 2}),
        (("--where", "table=users", "--where", "rows>3"), {}),
        (("--where", "table=users", "--inside", "query"), {"db/query": 1, "parse": 2}),
        (("--where", "table=orders", "--inside", "query"), {"db/query": 1}),
        (("--longer-than", "900ns", "--thread", "main"), {"frame": 1, "request": 1}),
        (("--longer-than", "899ns", "--inside", "query", "--name", "parse"), {"parse": 2}),
        (
            ("--rename", "^(pa|fr).*=>x\\1", "--rename", "xfr=>top", "--name", "top", "--name", "xpa"),
            {"top": 1, "xpa": 2},
        ),
    ],
)
def test_filters(shop, flags, expected):
    assert counts(shop, *flags) == expected


VALUES = {
    "int": 17,
    "negative": -3,
    "huge": ("u64", 2**64 - 1),
    "near": 2**53 + 1,
    "real": 0.1,
    "single": ("f32", 0.1),
    "nan": float("nan"),
    "true": True,
    "digits": "17",
    "text": "a=b c",
    "empty": "",
}


@pytest.mark.parametrize(
    "condition,expected",
    [
        ("v=17", "int digits"),
        (" v == 0x11 ", "int"),
        ("v=17.0", "int"),
        ("v='17'", "digits"),
        ("v=0.1", "real single"),
        ("v<=-3", "negative"),
        ("v<1", "negative real single"),
        (f"v>{2**53}", "huge near"),
        (f"v>={2**64 - 1}", "huge"),
        (f"v={2**64 - 2}", ""),
        ("v=true", "true"),
        ("v=a=b c", "text"),
        ('v=""', "empty"),
        ("v=5", "list"),
        ("v!=5", " ".join(VALUES)),
    ],
)
def test_conditions_compare_each_type(condition, expected):
    trace = written.Trace()
    thread = trace.process().thread().mark(0, "bare").mark(0, "list", fields=[("v", 4), ("v", 5)])
    for name, value in VALUES.items():
        thread.mark(1, name, fields={"v": value})
    assert set(marks(trace.save(), "--where", condition)) == set(expected.split())


@pytest.mark.parametrize(
    "flag,expression,column",
    [
        ("--where", "rows", 5),
        ("--where", "=3", 1),
        ("--where", "größe>1k", 7),
        ("--where", "rows=>3", 6),
        ("--where", "rows=", 6),
        ("--where", "table=users && rows>3", 13),
        ("--rename", "request", 8),
        ("--rename", "=>x", 1),
        ("--rename", "req(uest=>x", 4),
        ("--rename", "a[0-9=>x", 2),
        ("--rename", "(a)=>\\1\\2", 8),
    ],
)
def test_bad_expression_is_refused_with_its_place_before_any_trace_is_read(flag, expression, column):
    for command in ("report",), ("sql", "SELECT 1"):
        first, shown, caret = lapse(*command, flag, expression, status=2).stderr.splitlines()
        assert f"column {column}:" in first and caret.index("^") == shown.index(expression) + column - 1


@pytest.mark.parametrize(
    "flags,status,words",
    [
        (("--from", "-1s"), 2, "--last TIME"),
        (("--to", "-1s"), 2, "--last TIME"),
        (("--longer-than", "-1s"), 2, "not negative"),
        (("--last", "0"), 2, "empty"),
        (("--last", "1s", "--from", "1ns"), 2, "Give one"),
        (("--by", "my table"), 2, "--group-by 'my table'"),
        (("--group-by", "tabel"), 0, "Did you mean 'table'"),
        (("--group-by", "thread"), 0, "--by thread"),
        (("--where", "tabel=users"), 0, "Did you mean 'table'"),
        (("--where", "table=none"), 0, "--view slowest"),
        (("--exclude-name", "qeury"), 0, "Did you mean 'query'"),
        (("--rename", r"\d+zz=>N"), 0, "[0-9]"),
        (("--align", "tcik"), 0, "Did you mean 'tick'"),
        (("--view", "marks", "--longer-than", "1ns"), 0, "--inside"),
        (("--view", "locks", "--where", "rows=3"), 0, "--inside"),
    ],
)
def test_messages_lead_somewhere(shop, flags, status, words):
    assert words in lapse("report", *flags, status=status).stderr


def requests():
    """Request N, of each kind, lasts 100 * N ns. Only a flow has its field from the start."""
    trace = written.Trace()
    thread = trace.process().thread(block_bytes=150)
    other = trace.process().thread()
    for n in 1, 2, 3:
        start, end, fields = 1000 * n, 1100 * n, {"n": n}
        thread.span_new(start, f"span {n}", n).begin(start, f"request {n}").range_start(start, f"range {n}", n)
        thread.flow_start(start, f"flow {n}", n, fields=fields).lock(start, f"lock {n}", "acquire", n)
        thread.add(start + 1, f"bytes {n}", n).mark(start + 2, f"mark {n}", fields=fields).scope(
            start + 3, start + 9, "step"
        )
        thread.lock(end, f"lock {n}", "failed", n).range_end(end, n).amend(end, fields=fields).end(end)
        thread.span_amend(end, n, fields=fields).span_close(end, n)
        other.flow_end(end, n)
    return trace.save()


def names_in_database(trace, *flags):
    tables = "scopes", "marks", "counters", "spans", "locks", "flows", "flow_points"
    query = " UNION ALL ".join(f"SELECT name FROM {table}" for table in tables)
    return sorted(name for (name,) in sql(trace, query, *flags))


@pytest.mark.parametrize(
    "flags,expected",
    [
        (("--longer-than", "200ns"), "flow flow flow lock range request span"),
        (("--longer-than", "200ns", "--from", "3005ns", "--to", "3006ns"), "flow lock range request span"),
        (("--where", "n=3"), "flow flow flow mark request span"),
        (("--where", "n=3", "--to", "3001ns"), "flow flow request span"),
        (("--where", "n>2", "--inside", "request*"), "bytes flow flow flow lock mark range request step"),
        (("--last", "299ns", "--exclude-name", "flow*"), "bytes lock mark range request span step"),
    ],
)
def test_every_kind_of_event_is_chosen(flags, expected):
    assert names_in_database(requests(), *flags) == [
        name if name == "step" else f"{name} 3" for name in expected.split()
    ]


def test_every_command_agrees_and_is_silent():
    trace = requests()
    flags = "--rename", " [0-9]=>", "--inside", "request", "--longer-than", "100ns", "--exclude-name", "range"
    flags += "--where", "n<9", "--last", "1s"
    assert counts(trace, *flags) == {"request": 2, "step": 2} and marks(trace, *flags) == {"mark": 2}
    for view in "locks", "flows", "counters":
        assert [row["name"] for row in report(trace, "--view", view, *flags)[view]] == [
            {"counters": "bytes"}.get(view, view[:-1])
        ]
    slowest = report(trace, "--view", "slowest", *flags)["slowest"]
    assert [(row["name"], row["path"]) for row in slowest] == [("request", [])] * 2 + [("step", ["request"])] * 2
    assert len(report(trace, "--group-by", "site", *flags)["scopes"]) == 2
    for name in "copy.json", "copy.lapse":
        lapse("export", *flags, "-o", name)
        assert counts(name)["request"] == 2 and report(name, "--view", "flows")["flows"][0]["count"] == 2
    for command in (
        ("export", "--format", "csv"),
        ("export", "--format", "folded"),
        ("diff", trace, trace, "--format", "json"),
    ):
        result = lapse(*command, *flags)
        assert "request" in result.stdout and "request 2" not in result.stdout and result.stderr == ""
    for command in ("export", "-o", "out.pftrace"), ("view", "-o", "out.html"):
        assert lapse(*command, *flags).stderr == ""
        assert b"request" in Path(command[-1]).read_bytes() and b"request 2" not in Path(command[-1]).read_bytes()
    assert json.loads(lapse("info", "--format", "json", *flags).stdout) != info(trace)


def test_renamed_counters_add_up_in_a_window_and_after_lost_blocks():
    trace = written.Trace()
    thread = trace.process().thread(block_bytes=100)
    for at in range(100):
        thread.add(at, f"bytes {at % 3}", at)
    thread.lost = {0, 1}
    for window in (), ("--last", "5ns"):
        assert counters(trace.save(), "--rename", " .=>", *window) == {"bytes": sum(range(100))}


def test_rename_replaces_the_first_match_by_whole_characters():
    trace = written.Trace()
    trace.process().thread().mark(0, "é 12 34", inline=True).mark(1, "operator<=>", domain="é")
    rules = "--rename", r"^.( )([0-9]+)=>\2\\\1", "--rename", "<=>=>_cmp"
    assert marks(trace.save(), *rules) == {"12\\  34": 1, "é/operator_cmp": 1}


def host(path, name, wall_ns, mark_ns, processes=1):
    """Its first process works from 100 to 1100 ns. A second begins 50 ns later, and has no mark."""
    trace = written.Trace()
    for index in range(processes):
        process = trace.process(
            pid=wall_ns + index + 1, host=name, boot=path, samples=((0, 0, written.WALL_NS + wall_ns),)
        )
        thread = process.thread(at=100, block_bytes=20).begin(100 + 50 * index, f"{path}{index}")
        if mark_ns and not index:
            thread.mark(mark_ns, "go 1").mark(mark_ns + 70, "go 2")
        thread.end(1100)
    return trace.save(path)


def test_align_moves_each_host_and_file_as_a_whole():
    def starts(*arguments):
        result = lapse("sql", "--format", "json", *arguments, "SELECT name, start_ns, end_ns FROM scopes")
        return {row["name"]: (row["start_ns"], row["end_ns"]) for row in json.loads(result.stdout)}, result.stderr

    files = host("a", "one", 0, 300, processes=2), host("b", "one", 10**9, 600), host("c", "two", 5000, 400)
    first = starts("a")[0]["a0"][0]
    lined_up = {"a0": (300, 1300), "a1": (350, 1300), "b0": (0, 1000), "c0": (200, 1200)}
    lined_up = {name: (first + start, first + end) for name, (start, end) in lined_up.items()}
    assert starts(*files, "--align", "go*") == starts(*files, "--rename", " .=>", "--align", "go") == (lined_up, "")
    end = first + 1300
    assert starts(*files, "--align", "go 1", "--last", "150ns")[0] == {
        "a0": (end - 150, end),
        "a1": (end - 150, end),
        "c0": (end - 150, end - 100),
    }
    assert starts(*files, "--align", "go 1", "--to", f"{first + 100}ns")[0] == {"b0": (first, first + 100)}
    lapse("export", "a", "c", "-o", "hosts.lapse")
    lapse("export", "b", "-o", "b.json")
    lapse("export", "hosts.lapse", "b.json", "--align", "go 1", "-o", "aligned.lapse")
    assert sql("aligned.lapse", "SELECT count(*), count(DISTINCT time_ns) FROM marks WHERE name = 'go 1'") == [(3, 1)]
    found, said = starts(*files, host("d", "three", 7000, None), "--align", "go 1")
    assert found == {**lined_up, "d0": (first + 7000, first + 8000)} and "lack the mark" in said and "on three" in said
    assert "share a clock" in starts("a", "--align", "go 1")[1]


@pytest.mark.parametrize("ring", [(), ("--ring", "64K")])
def test_killed_program_in_a_file_and_in_a_ring(ring):
    """It has more events than one page of verdicts holds, and `run` is judged long after its begin."""
    trace = record(program("report_killed"), flags=ring, status=137)
    rename = "--rename", "job [0-9]+=>job"
    jobs = sql(trace, "SELECT id, duration_ns FROM scopes WHERE name GLOB 'job*' ORDER BY 2")
    assert counts(trace, *rename)["job"] == len(jobs) and bool(ring) == (len(jobs) < 40000)
    limit = jobs[len(jobs) // 2][1]
    longer = sum(length > limit for _, length in jobs)
    found = counts(trace, *rename, "--inside", "job", "--longer-than", f"{limit}ns")
    assert found["job"] == longer and 3 * longer - 3 <= found["step"] <= 3 * longer
    assert rows(trace, "--longer-than", f"{jobs[-1][1] + 1}ns", "--name", "run")["run"]["open"] == 1
    assert counts(trace, "--inside", "run", "--longer-than", "1ns") == counts(trace)
    [(end,)] = sql(trace, "SELECT max(end_ns) FROM scopes")
    [stuck] = [row for row in report(trace, "--view", "stacks")["stacks"] if row["name"] == "run"]
    length = stuck["start_ns"] + stuck["open_ns"]
    assert rows(trace, "--last", f"{length - end + 5000}ns") == rows(trace, "--from", f"{end - 5000}ns") != {}
    assert problems(trace)["open_scopes"] == 1
