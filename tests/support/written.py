"""Writes traces with exact times. It follows docs/format.md, and shares no code with Lapse.

    trace = written.Trace()
    main = trace.process(pid=10).thread(name="main")
    main.begin(0, "outer").scope(10, 30, "inner", fields={"rows": 3}).end(100)
    harness.report(trace.save("trace.lapse"))

A tick is a nanosecond unless a process says otherwise, and the trace starts at tick 0. Each thread has its own lane,
whose times must not fall. Calls that name something take `domain`, `file`, `line` and `level`, and the attributes
`category`, `color`, `fields` and `inline` (the name travels in the record). Calls return their thread.
"""
import itertools
import struct
from pathlib import Path

MAGIC = b"\x89LPS"
DEFINITIONS, EVENTS, STATUS, TRACE = 1, 2, 3, 4
CHECKED, TIMED, COMPLETE, PAST, DEFERS = 1, 2, 4, 8, 32
STEPS = ["create", "acquire", "failed", "success", "releasing", "destroy"]
TYPES = ["i64", "u64", "f64", "i32", "u32", "f32", "bool", "string"]
FLOWS = {64: ("FLOW_START", "lu", "label id"), 65: ("FLOW_STEP", "u", "id"), 66: ("FLOW_END", "u", "id")}
USAGE = (72, "USAGE", "uuuuuuuu", "held gap preempted_ns page_faults blocked_ns form cpu_ns queued_ns")
WALL_NS = 1_700_000_000 * 10**9


def _crc_of_byte(crc):
    for _ in range(8):
        crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc


_CRC_TABLE = [_crc_of_byte(byte) for byte in range(256)]
_serials = itertools.count(1)


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = _CRC_TABLE[(crc ^ byte) & 255] ^ crc >> 8
    return crc ^ 0xFFFFFFFF


def number(value):
    assert 0 <= value < 1 << 64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)


def signed(value):
    return number(value << 1 ^ value >> 63 if value >= 0 else ~value << 1 | 1)


def values(*items):
    """An int is a `u`, a float an `f64`, and str or bytes a `text`."""
    out = b""
    for item in items:
        if isinstance(item, str):
            item = item.encode("utf-8", "surrogateescape")
        if isinstance(item, bytes):
            out += number(len(item)) + item
        else:
            out += struct.pack("<d", item) if isinstance(item, float) else number(item)
    return out


def entry(kind, *items):
    return bytes([kind]) + values(values(*items))


def record(code, *items):
    return bytes([code << 2]) + values(*items)


def block(
    kind,
    content,
    stream=0,
    lane=0,
    sequence=0,
    first=0,
    last=0,
    flags=CHECKED,
    room=None,
    version=2,
    codec=0,
    length=None,
):
    """With `room`, it is a live block of that size."""
    live = room is not None
    place = struct.pack("<IQQ", lane, sequence, first)
    head = MAGIC + struct.pack("<BBBBQI", version, kind, codec, live, stream, room if live else len(content))
    rest = (
        struct.pack("<IIQI", len(content) if length is None else length, crc32c(place + content), last, flags) + place
    )
    return head + struct.pack("<I", crc32c(head if live else head + rest)) + rest + content.ljust(room or 0, b"\0")


def headers(data):
    """The offset, kind, codec and whole size of each block in an undamaged file."""
    offset = data.find(MAGIC)
    while offset >= 0:
        size = 64 + struct.unpack_from("<I", data, offset + 16)[0]
        yield offset, data[offset + 5], data[offset + 6], size
        offset = data.find(MAGIC, offset + size)


def _typed(value):
    """A value is a Python one, or a pair such as ("u32", 7)."""
    kind, value = (
        value
        if isinstance(value, tuple)
        else ({bool: "bool", int: "i64", float: "f64", str: "string", bytes: "string"}[type(value)], value)
    )
    body = (
        signed(value)
        if kind[0] == "i"
        else struct.pack("<f", value)
        if kind == "f32"
        else values(float(value) if kind == "f64" else int(value) if kind == "bool" else value)
    )
    return bytes([TYPES.index(kind) + 1]) + body


class Trace:
    def __init__(self, command=None, status=None, signal=0):
        self.processes = []
        self.entries = entry(16, "run", command.replace(" ", "\0")) if command else b""
        if status is not None or signal:
            self.entries += entry(17, 0 if status is None else status + 1, signal)

    def process(self, **options):
        self.processes.append(Process(**{"pid": 100 * (len(self.processes) + 1), **options}))
        return self.processes[-1]

    def blocks(self):
        first = [block(TRACE, self.entries)] if self.entries else []
        return first + [each for process in self.processes for each in process.blocks()]

    def save(self, path="trace.lapse"):
        Path(path).write_bytes(b"".join(self.blocks()))
        return Path(path)

    def save_folder(self, path="trace.lapse"):
        Path(path).mkdir()
        Path(path, "run.lapse").write_bytes(block(TRACE, self.entries or entry(16, "run", "")))
        for index, process in enumerate(self.processes):
            Path(path, f"{index}.lapse").write_bytes(b"".join(process.blocks()))
        return Path(path)


class Process:
    """One stream. Give two the same `key` to make them copies of the library in one process.

    `samples` are (ticks, monotonic ns, wall ns), and `overhead` is ticks (inside, around) one scope."""

    def __init__(
        self,
        pid,
        command="app",
        rank=None,
        host="host",
        boot="boot",
        key=None,
        clock=3,
        rate=10**9,
        samples=((0, 0, WALL_NS),),
        ring=0,
        overhead=None,
        dropped=0,
        finished=True,
        stream=None,
        cores=None,
    ):
        serial = next(_serials)
        self.stream = (1 << 40) + serial if stream is None else stream
        self.pid, self.dropped, self.finished = pid, dropped, finished
        self.entries = [
            entry(1, clock, rate, 64, ring, "written"),
            entry(
                2,
                (1 << 40) + serial if key is None else key,
                pid,
                1,
                0 if rank is None else rank + 1,
                host,
                boot,
                "run",
                command.replace(" ", "\0"),
                *([cores] if cores else []),
            ),
        ]
        self.entries += [entry(3, *sample) for sample in samples]
        if overhead:
            self.entries.append(entry(7, *(1024 * ticks for ticks in overhead)))
        self.domains, self.labels, self.threads = {"": 0}, {}, []
        self.numbers = itertools.count(1)
        self.closed = {}  # (record code, id) -> when, of ranges and spans
        self.sets = {}  # label -> (when, thread, value)
        self.kinds = {}  # of declared records: number -> (types, finishes)

    def declare(self, kind, name, types="", names="", finishes=False):
        """Declares a kind of record, for Thread.declared(). `names` has a word for each letter of `types`."""
        self.kinds[kind] = (types, finishes)
        self.entries.append(entry(10, kind, name, int(finishes), types, names))
        return self

    def look(self, at, thread, cpu, queued=0, is_runnable=False):
        """The kernel's totals for a thread, as the recorder takes them when it finishes."""
        self.entries += [
            entry(11, self.stream),
            entry(24, self.stream, WALL_NS + at, thread.tid, cpu, queued, int(is_runnable)),
        ]
        return self

    def domain(self, name):
        if name not in self.domains:
            self.domains[name] = len(self.domains)
            self.entries.append(entry(4, self.domains[name], name))
        return self.domains[name]

    def label(self, name, domain="", file="", line=0, level=0):
        key = (self.domain(domain), name, file, line, level)
        if key not in self.labels:
            self.labels[key] = len(self.labels) + 2
            self.entries.append(entry(5, self.labels[key], *key))
        return self.labels[key]

    def category(self, category, name, domain=""):
        self.entries.append(entry(6, self.domain(domain), category, name))

    def thread(self, tid=None, name="", at=0, block_bytes=60000):
        """The first is the main thread."""
        self.threads.append(Thread(self, self.pid + len(self.threads) if tid is None else tid, name, at, block_bytes))
        return self.threads[-1]

    def definitions(self):
        entries = list(self.entries)
        if self.finished:
            entries += [entry(8, thread.lane, len(thread.sealed), thread.finished) for thread in self.threads]
            entries.append(entry(9))
        status = [block(STATUS, struct.pack("<QQ", 0, self.dropped), self.stream)] if self.dropped else []
        return [block(DEFINITIONS, b"".join(entries), self.stream)] + status

    def blocks(self):
        return self.definitions() + [each for thread in self.threads for each in thread.blocks()]


class Thread:
    """Checkpoints know only of the calls made before them, so write shared events in time order if blocks are lost."""

    def __init__(self, process, tid, name, at, block_bytes):
        self.process, self.tid, self.name, self.now, self.block_bytes = process, tid, name, at, block_bytes
        self.lane, self.number = len(process.threads), next(process.numbers)
        self.finished, self.sealed, self.stack, self.opened, self.sums = 0, [], [], {}, {}
        self.lost = set()  # sequence numbers to leave out of the trace
        self._open_block()

    def _open_block(self):
        self.first, self.flags = self.now, CHECKED | TIMED | COMPLETE
        self.content = bytearray(
            record(40, self.finished, len(self.stack)) + record(17, 0, self.number, self.tid, self.name)
        )
        for start, note, label, span in self.stack:
            self.content += note + record(41, self.now - start, label, span)
        for (code, id), (start, note, *rest) in self.opened.items():
            if self.process.closed.get((code, id), self.now + 1) > self.now:
                self.content += note + record(code, self.now - start, *rest)
        for label, (since, total) in self.sums.items():
            last = self.process.sets.get(label)
            when, thread, value = last or (self.now, None, 0.0)
            self.content += record(
                44,
                label,
                bool(last) | 2 * (thread is self),
                max(self.now - when, 0),
                value,
                total if since is last else 0.0,
            )

    def _block(self, **options):
        return block(
            EVENTS,
            bytes(self.content),
            self.process.stream,
            self.lane,
            len(self.sealed),
            self.first,
            self.now,
            **{"flags": self.flags, **options},
        )

    def new_block(self, lost=False):
        """Ends the current block, which with `lost` never reaches the trace."""
        if lost:
            self.lost.add(len(self.sealed))
        self.sealed.append(self._block())
        self._open_block()
        return self

    def live_block(self):
        """The current block, as a writer that died would leave it."""
        return self._block(flags=self.flags & COMPLETE, room=len(self.content) + 64)

    def blocks(self):
        return [each for index, each in enumerate(self.sealed + [self._block()]) if index not in self.lost]

    def _advance(self, at):
        if len(self.content) >= self.block_bytes:
            self.new_block()
        dt, self.now = at - self.now, at
        return dt

    def _put(self, at, code, *items, note=b"", finishes=False):
        dt = self._advance(at)
        self.content += note + record(code, dt, *items)
        self.finished += finishes
        return self

    def _note(self, category=None, color=None, fields=None, inline=False):
        note = b"" if category is None else record(33, category)
        if color is not None:
            note += record(34) + struct.pack("<I", color)
        for key, value in fields.items() if isinstance(fields, dict) else fields or ():
            note += (
                record(32, key) + record(35, 1)
                if inline
                else record(35, 0 if key == "payload" else self.process.label(key))
            )
            note += _typed(value)
        return note

    def _describe(self, name, domain="", file="", line=0, level=0, inline=False, **attributes):
        label = self.process.label("" if inline else name, domain, file, line, level)
        return label, (record(32, name) if inline else b"") + self._note(inline=inline, **attributes)

    def begin(self, at, name, **options):
        label, note = self._describe(name, **options)
        dt = self._advance(at)
        short = dt < 1 << 14 and label < 1 << 16
        self.content += note + (struct.pack("<HH", dt << 2 | 2, label) if short else record(1, dt, label))
        self.stack.append((at, note, label, 0))
        return self

    def end(self, at, position=0):
        dt = self._advance(at)
        self.content += struct.pack("<H", dt << 2 | 1) if dt < 1 << 14 and not position else record(2, dt, position)
        self.finished += 1
        if position < len(self.stack):
            del self.stack[-1 - position]
        return self

    def scope(self, start, end, name, **options):
        return self.begin(start, name, **options).end(end)

    def abandon(self, at, position=0):
        self._put(at, 3, position)
        del self.stack[-1 - position]
        return self

    def amend(self, at, position=0, **attributes):
        note = self._note(**attributes)
        self._put(at, 4, position, note=note)
        start, earlier, *rest = self.stack[-1 - position]
        self.stack[-1 - position] = (start, earlier + note, *rest)
        return self

    def mark(self, at, name, **options):
        label, note = self._describe(name, **options)
        return self._put(at, 5, label, note=note, finishes=True)

    def _count(self, at, code, name, amount, options):
        label, note = self._describe(name, **options)
        dt = self._advance(at)
        short = struct.pack("<HHd", dt << 3 | (3 if code == 6 else 7), label, amount) if dt < 1 << 13 else None
        self.content += note + (short or record(code, dt, label, float(amount)))
        self.finished += 1
        return label

    def set(self, at, name, value, **options):
        label = self._count(at, 6, name, value, options)
        self.process.sets[label] = (at, self, float(value))
        self.sums[label] = (self.process.sets[label], 0.0)
        return self

    def add(self, at, name, delta, **options):
        label = self._count(at, 7, name, delta, options)
        since, total = self.sums.get(label, (None, 0.0))
        last = self.process.sets.get(label)
        self.sums[label] = (last, (total if since is last else 0.0) + delta)
        return self

    def range_start(self, at, name, id, **options):
        label, note = self._describe(name, **options)
        self._put(at, 8, label, id, note=note).opened[42, id] = (at, note, label, id)
        return self

    def range_end(self, at, id):
        self._put(at, 9, id, finishes=True).process.closed[42, id] = at
        return self

    def interval(self, at, name, start, end, track=None, **options):
        """`start` and `end` are nanoseconds, and so must `at` be."""
        label, note = self._describe(name, **options)
        dt = self._advance(at)
        track = self.process.label(track) if track else 0
        self.content += note + record(10, dt, label, track) + signed(at - start) + number(end - start)
        self.finished += 1
        self.flags |= PAST
        return self

    def _defer(self, at, kind, label, note, *items):
        self._put(at, 31, kind, values(label, *items), note=note, finishes=True).flags |= PAST | DEFERS
        return self

    def ended(self, at, name, start, end, **options):
        """A scope that is told at `at`, after it has ended."""
        return self._defer(at, 67, *self._describe(name, **options), at - end, end - start)

    def deferred(self, at, name, start, end=None, parents_first=False, track=None, tid=0, **options):
        """A scope, or with no end a mark, in monotonic nanoseconds."""
        form, length = (2, 0) if end is None else (int(parents_first), end - start)
        track = self.process.label(track) if track else 0
        return self._defer(at, 68, *self._describe(name, **options), form, start, length, track, tid)

    def deferred_sample(self, at, name, time, amount, is_delta=False):
        return self._defer(at, 69, *self._describe(name), int(is_delta), time, float(amount))

    def span_new(self, at, name, id, parent=0, **options):
        label, note = self._describe(name, **options)
        self._put(at, 11, label, id, parent, note=note).opened[43, id] = (at, note, label, id, parent)
        return self

    def span_amend(self, at, id, **attributes):
        return self._put(at, 12, id, note=self._note(**attributes))

    def span_enter(self, at, name, id, **options):
        """end() ends the turn."""
        label, note = self._describe(name, **options)
        self._put(at, 13, label, id, note=note).stack.append((at, note, label, id))
        return self

    def span_close(self, at, id):
        self._put(at, 14, id).process.closed[43, id] = at
        return self

    def lock(self, at, name, step, id=1, **options):
        label, note = self._describe(name, **options)
        return self._put(at, 15, label, id, STEPS.index(step), note=note, finishes=True)

    def resource(self, at, name, nvtx_type, id, released=False, **options):
        label, note = self._describe(name, **options)
        return self._put(at, 16, label, nvtx_type, id, int(released), note=note, finishes=True)

    def declared(self, at, kind, *items, body=None, **attributes):
        """A record of a kind that the process has declared. Give a label by its name. `body` replaces the values."""
        types, finishes = self.process.kinds.get(kind, ("", False))
        if body is None:
            items = [self.process.label(v) if t == "l" and isinstance(v, str) else v for t, v in zip(types, items)]
            body = b"".join(signed(v) if t == "s" else values(v) for t, v in zip(types, items))
        return self._put(at, 31, kind, body, note=self._note(**attributes), finishes=finishes)

    def _flow(self, at, kind, *items, note):
        if kind not in self.process.kinds:
            self.process.declare(kind, *FLOWS[kind], finishes=True)
        return self._put(at, 31, kind, values(*items), note=note, finishes=True)

    def flow_start(self, at, name, id, **options):
        label, note = self._describe(name, **options)
        return self._flow(at, 64, label, id, note=note)

    def flow_step(self, at, id, **attributes):
        return self._flow(at, 65, id, note=self._note(**attributes))

    def flow_end(self, at, id, **attributes):
        return self._flow(at, 66, id, note=self._note(**attributes))

    def name_thread(self, at, name, tid=None):
        return self._put(at, 18, self.tid if tid is None else tid, name)

    def mistake(self, at, kind, count=1):
        return self._put(at, 19, kind, count)

    def stall(self, at, ticks):
        return self._put(at, 20, ticks)

    def usage(self, at, blocked=0, preempted=0, page_faults=0, held=0, form=0, totals=(0, 0)):
        """A reading, which goes just before the event that ends its gap. A thread has usage from its first."""
        if USAGE[0] not in self.process.kinds:
            self.process.declare(*USAGE)
        return self._put(at, 31, USAGE[0], values(held, at - self.now, preempted, page_faults, blocked, form, *totals))

    def carry(self, at, name, total):
        return self._put(at, 29, self.process.label(name), float(total))

    def open_ids(self, at, *ids):
        return self._put(at, 30, at, values(*ids))

    def exit(self, at):
        self._put(at, 21).stack = []
        return self

    def succeed(self, at, tid, name=""):
        """Passes the lane, after exit(), to a new thread."""
        dt = self._advance(at)
        self.number, self.tid, self.name = next(self.process.numbers), tid, name
        self.content += record(17, dt, self.number, tid, name)
        return self
