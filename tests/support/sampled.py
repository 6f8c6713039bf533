"""Writes samples with exact times, to go with written.py. It follows docs/format.md, and shares no code with Lapse.

    sampler = sampled.Sampler(trace)
    sampler.add(1500, "main parse:12 *next_token:40", pid=100)

A stack is its functions from the root, each with an optional line. A star marks one that is inlined.
"""
import itertools

from written import CHECKED, COMPLETE, WALL_NS, Trace, block, entry, signed, values

SAMPLES = 5
FUNCTIONS, FRAMES, STACKS, THREADS, ROWS = range(35, 40)
_serials = itertools.count(1)


class Segment:
    def __init__(self, head):
        self.head, self.blocks, self.texts, self.new_texts = head, [], {"": 0}, []
        self.tables = {kind: [] for kind in range(FUNCTIONS, ROWS + 1)}
        self.flushed = dict.fromkeys(self.tables, 0)
        self.ids = {}

    def text(self, text):
        if text not in self.texts:
            self.texts[text] = len(self.texts)
            self.new_texts.append(text)
        return self.texts[text]

    def row(self, kind, *row):
        if kind == ROWS or (kind, row) not in self.ids:
            self.tables[kind].append(row)
            self.ids[kind, row] = len(self.tables[kind])
        return self.ids[kind, row]

    def flush(self):
        content = self.head + entry(34, values(*self.new_texts))
        for kind, rows in self.tables.items():
            first, self.flushed[kind] = self.flushed[kind], len(rows)
            columns = [[b - a for a, b in zip((0, *column), column)][first:] for column in zip(*rows)]
            if len(rows) > first:
                content += entry(kind, len(rows) - first, *(b"".join(map(signed, column)) for column in columns))
        self.head, self.new_texts = b"", []
        self.blocks.append(content)


class Sampler:
    def __init__(
        self, trace, period=1000, method="written", note="", boot="boot", ring=0, awaits_capture=False, host="host"
    ):
        trace.processes.append(self)
        self.stream = (1 << 41) + next(_serials)
        self.facts = (method, period, note, host, boot, "run", 0, ring, 0, WALL_NS)
        self.awaits_capture, self.weight, self.segments = awaits_capture, 0, []
        self.missing = set()  # (segment, block) to leave out of the trace
        self.new_segment()

    def new_segment(self):
        self.segments.append(Segment(entry(32, *self.facts, self.weight, int(self.awaits_capture))))
        return self

    def new_block(self):
        self.segments[-1].flush()
        return self

    def lose(self, count):
        self.segments[-1].head += entry(33, count)
        return self

    def add(self, at, stack, pid=100, tid=None, weight=1, cut=False, kernel=False, **process):
        """`at` is a time, or several. A function is defined at line 10 of app.c."""
        segment, callers = self.segments[-1], 0
        for frame in stack.split():
            name, _, line = frame.lstrip("*").partition(":")
            function = segment.row(FUNCTIONS, *map(segment.text, (name, "/bin/app", "/src/app.c")), 10)
            callers = segment.row(STACKS, callers, segment.row(FRAMES, function, 0, int(line or 0), frame[0] == "*"))
        program = segment.text(process.get("program", "app"))
        name = segment.text(process.get("thread", ""))
        thread = segment.row(THREADS, pid, process.get("start", 0), program, program, tid or pid, name)
        for time in [at] if isinstance(at, int) else at:
            segment.row(ROWS, thread, time, callers, weight, cut + 2 * kernel)
            self.weight += weight
        return self

    def blocks(self):
        found = []
        for lane, segment in enumerate(self.segments):
            segment.flush()
            flags = CHECKED | (COMPLETE if len(segment.blocks) == 1 else 0)
            found += [
                block(SAMPLES, content, self.stream, lane, sequence, flags=flags)
                for sequence, content in enumerate(segment.blocks)
                if (lane, sequence) not in self.missing
            ]
        return found


def game():
    """A quick frame and a slow one, on a main thread beside an audio thread. A sample stands for 1 us."""
    trace = Trace()
    process = trace.process()
    main = process.thread().scope(0, 4000, "frame", fields={"n": 1}).begin(10_000, "frame", fields={"n": 2})
    main.scope(30_000, 33_000, "upload", domain="io").end(36_000)
    process.thread(name="audio").mark(0, "start")
    sampler = Sampler(trace).add([0, 1000, 2000, 3000, 33_000, 34_000], "_start main:20 step:30 draw:11")
    sampler.add(range(10_000, 25_000, 1000), "_start main:20 step:31 load:12")
    sampler.add(range(25_000, 30_000, 1000), "_start main:20 step:31 load:13")
    sampler.add(range(30_000, 33_000, 1000), "_start main:20 step:32 *read:14")
    sampler.add([40_000, 41_000], "_start main:21 idle").add(range(0, 4000, 1000), "clone mix", tid=101)
    return trace


def ragged():
    """Every entry, flag and column of sample blocks, in a ring that has lost its first segment."""
    trace = Trace("app", status=0)
    trace.process().thread().scope(100, 900, "work", file="app.c", line=15)
    sampler = Sampler(trace, note="A note.", ring=65536).add([1, 2], "main gone").new_segment()
    sampler.add(200, "main:20 *step:16").lose(3).new_block().add(150, "deep:11 deep:12", cut=True).new_segment()
    sampler.add(300, "main:20 read", kernel=True, weight=4).add(400, "", tid=101, thread="worker")
    sampler.add(500, "main", pid=200, start=450, program="child").missing = {(0, 0)}
    return trace
