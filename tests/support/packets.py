"""Writes Perfetto's packets. A message is a dict from field numbers to values, or to lists of them."""
import struct
import zlib

BEGIN, END, INSTANT, COUNTER, STATE = 1, 2, 3, 4, 5
REALTIME, MONOTONIC, BOOTTIME = 1, 3, 6
CLEARS_STATE, NEEDS_STATE = {13: 1}, {13: 2}


class Fixed(int):
    """A fixed64."""


def _varint(value):
    value %= 2**64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def _field(number, value):
    if isinstance(value, list):
        return b"".join(_field(number, item) for item in value)
    if isinstance(value, (float, Fixed)):
        return _varint(number << 3 | 1) + struct.pack("<d" if isinstance(value, float) else "<Q", value)
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = message(value) if isinstance(value, dict) else value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def message(fields):
    return b"".join(_field(number, value) for number, value in fields.items() if value is not None)


def trace(*packets):
    """Packets are of sequence 1, unless they say otherwise."""
    return message({1: [{10: 1, **packet} for packet in packets]})


def deflated(*packets):
    return {50: zlib.compress(trace(*packets))}


def process(track, pid, name):
    return {60: {1: track, 3: {1: pid, 6: name}}}


def thread(track, pid, tid, name):
    return {60: {1: track, 4: {1: pid, 2: tid, 5: name}}}


def track(id, name=None, parent=None, counter=None):
    return {60: {1: id, 2: name, 5: parent, 8: counter}}


def snapshot(*readings, trace_clock=None):
    """Each reading is a clock, its time, and perhaps whether it is incremental and its unit."""
    return {6: {1: [dict(enumerate(reading, 1)) for reading in readings], 2: trace_clock}}


def event(time, kind, track=None, name=None, more={}):
    return {8: time, 11: {9: kind, 11: track, 23: name, **more}}


def scope(start, end, track, name, more={}):
    return event(start, BEGIN, track, name, more), event(end, END, track)


def sdk_trace():
    """As Perfetto's SDK writes: interned texts, a default track, times as steps in microseconds, and a thread clock."""
    own_clock = snapshot((MONOTONIC, 5_000_000), (64, 5000, True, 1000))
    defaults = {59: {58: 64, 11: {11: 2, 31: [3]}}}

    def step(us, kind, more={}, interned=None):
        return {**event(us, kind, more={12: [7], **more}), 12: interned, **NEEDS_STATE}

    return [
        {**snapshot((BOOTTIME, 1_001_000_000), (MONOTONIC, 1_000_000), (REALTIME, 1_700_000_000 * 10**9)), 10: 2},
        {**own_clock, **defaults, **CLEARS_STATE, 42: True},
        process(1, 10, "game"),
        thread(2, 10, 11, "render"),
        track(3, parent=2, counter={1: 1, 4: 1000, 5: True}),
        step(
            0,
            BEGIN,
            {10: 1, 3: [1], 34: 1, 4: [{1: 1, 17: 1}]},
            {
                1: [{1: 1, 2: "gfx"}],
                2: [{1: 1, 2: "frame"}, {1: 2, 2: "draw"}],
                3: [{1: 1, 2: "level"}],
                4: [{1: 1, 2: "game.cc", 4: 12}],
                29: [{1: 1, 2: "cave"}],
            },
        ),
        step(10, BEGIN, {10: 2, 3: [1]}),
        step(20, END),
        {**snapshot((MONOTONIC, 5_040_000), (64, 5040, True, 1000)), **defaults, **CLEARS_STATE},
        step(5, INSTANT, {10: 1}, {2: [{1: 1, 2: "vsync"}]}),
        step(55, END),
    ]
