"""Many traces, for the tests of lapse.fleet and lapse.spark."""
import random
from datetime import date
from pathlib import Path

import written


def ranks(count):
    """Writes rank-N.lapse, each with a span and with steps that hold a mark. Returns the durations of all steps."""
    noise, durations = random.Random(1), []
    for rank in range(count):
        trace = written.Trace()
        thread = trace.process(rank=rank).thread(block_bytes=500)
        thread.span_new(0, "job", 2).span_close(1, 2)
        for _ in range(50 + 100 * rank):
            durations.append(round(noise.lognormvariate(10 + rank / 2, 1)))
            thread.begin(thread.now, "step").mark(thread.now, "tick").end(thread.now + durations[-1])
        trace.save(f"rank-{rank}.lapse")
    return sorted(durations)


def damage(path):
    data = Path(path).read_bytes()
    offset, _, _, size = list(written.headers(data))[-2]
    Path(path).write_bytes(data[: offset + size - 16] + b"\xaa" * 8 + data[offset + size - 8 :])


def check_findings(folder, first_slow_day):
    """Those of examples/fleet."""
    from pyarrow.parquet import read_table

    stragglers, slowdowns = (read_table(f"{folder}/{name}.parquet").to_pylist() for name in ("stragglers", "slowdowns"))
    assert [(row["day"], row["name"], row["rank"], round(row["ratio"], 1)) for row in stragglers] == [
        (date(2026, 3, day), "compute", 3, 1.5) for day in (2, 3)
    ]
    assert [(row["day"], row["name"], round(row["ratio"], 1)) for row in slowdowns] == [
        (date(2026, 3, first_slow_day), "exchange", 1.3)
    ]
