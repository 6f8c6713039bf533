"""Seeded traces for measuring the gate. A shape writes one run, in which its work takes `factor` times as long.

The method was developed on TUNING. HELD_OUT was written before the method first ran, and is for measuring alone: if a
shape there ever guides a change, move it to TUNING and add a new one."""
from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random


class Run:
    """Trace Event JSON, as text. Times are microseconds."""

    def __init__(self, seed: str) -> None:
        self.random, self.now = Random(seed), 0.0
        self.events: list[str] = []

    def jitter(self, spread: float) -> float:
        return self.random.lognormvariate(0, spread)

    def scope(self, name: str, start: float, thread: int = 1) -> None:
        """Ends now."""
        start, end = round(start, 3), round(self.now, 3)
        self.events.append(f'{{"ph":"X","name":"{name}","pid":1,"tid":{thread},"ts":{start},"dur":{end - start:.3f}}}')

    def call(self, name: str, length: float, thread: int = 1) -> None:
        start = self.now
        self.now += length
        self.scope(name, start, thread)
        self.now += 1

    def calls(self, lengths: Iterable[float]) -> None:
        for length in lengths:
            self.call("work", length)


Shape = Callable[[Run, float], None]
TUNING: dict[str, Shape] = {}
HELD_OUT: dict[str, Shape] = {}


def shape(shapes: dict[str, Shape], title: str) -> Callable[[Shape], Shape]:
    return lambda function: shapes.setdefault(title, function)


def write(path: str, draw: Shape, seed: str, factor: float = 1) -> str:
    run = Run(seed)
    draw(run, factor)
    Path(path).write_text("[" + ",".join(run.events) + "]")
    return path


@shape(TUNING, "Log-normal, 500 calls")
def log_normal(run: Run, factor: float) -> None:
    run.calls(1000 * factor * run.jitter(0.5) for _ in range(500))


@shape(TUNING, "2% outliers, 500 calls")
def outliers(run: Run, factor: float) -> None:
    run.calls(1000 * factor * run.jitter(0.05) * (40 if run.random.random() < 0.02 else 1) for _ in range(500))


@shape(TUNING, "Two modes, 400 calls")
def two_modes(run: Run, factor: float) -> None:
    run.calls(run.random.choice((200, 2000)) * factor * run.jitter(0.1) for _ in range(400))


@shape(TUNING, "Warm-up of up to a tenth, 400 calls")
def warm_up(run: Run, factor: float) -> None:
    cold = run.random.randrange(40)
    run.calls(1000 * factor * run.jitter(0.1) * (6 if call < cold else 1) for call in range(400))


@shape(TUNING, "A time box of about 400 calls")
def time_box(run: Run, factor: float) -> None:
    while run.now < 400_000:
        run.call("work", 1000 * factor * run.jitter(0.2))


@shape(TUNING, "One of five names, under main")
def five_names(run: Run, factor: float) -> None:
    for _ in range(200):
        for name in range(5):
            run.call(f"step {name}", 500 * run.jitter(0.3) * (1 if name else factor))
    run.scope("main", 0)


@shape(HELD_OUT, "Exponential, 2,000 calls")
def exponential(run: Run, factor: float) -> None:
    run.calls(500 * factor * run.random.expovariate(1) for _ in range(2000))


@shape(HELD_OUT, "Pareto tail of index 1.2, 500 calls")
def pareto(run: Run, factor: float) -> None:
    run.calls(300 * factor * run.random.paretovariate(1.2) for _ in range(500))


@shape(HELD_OUT, "Three levels of cache, 800 calls")
def caches(run: Run, factor: float) -> None:
    run.calls(level * factor * run.jitter(0.15) for level in run.random.choices((20, 400, 9000), (70, 25, 5), k=800))


@shape(HELD_OUT, "Calls that grow threefold, after a cold start")
def growth(run: Run, factor: float) -> None:
    cold = run.random.uniform(2, 30)
    run.calls((500 + 2 * call) * (1 + cold * 0.85**call) * factor * run.jitter(0.1) for call in range(500))


@shape(HELD_OUT, "A busy spell over up to 15% of the run")
def busy_spell(run: Run, factor: float) -> None:
    start, length = run.random.randrange(500), run.random.randrange(90)
    run.calls(800 * factor * run.jitter(0.15) * (3 if 0 <= call - start < length else 1) for call in range(600))


@shape(HELD_OUT, "One child of 300 frames, with stalls")
def frames(run: Run, factor: float) -> None:
    for _ in range(300):
        start = run.now
        for name, length in ("input", 300), ("physics", 2000 * factor), ("draw", 4000):
            run.call(name, length * run.jitter(0.25) + (60_000 if run.random.random() < 0.01 else 0))
        run.scope("frame", start)


@shape(HELD_OUT, "Four threads of unequal speed")
def threads(run: Run, factor: float) -> None:
    for thread in range(1, 5):
        run.now = 0
        for _ in range(run.random.randint(180, 220)):
            run.call("task", (700 + 200 * thread) * factor * run.random.gammavariate(8, 1 / 8), thread)


@shape(HELD_OUT, "A server with random arrivals of three kinds")
def server(run: Run, factor: float) -> None:
    while run.now < 3_000_000:
        run.now += run.random.expovariate(1 / 3000)
        name, length = run.random.choices((("get", 400), ("put", 1500), ("scan", 5000)), (6, 3, 1))[0]
        run.call(name, length * run.jitter(0.3) * (factor if name == "put" else 1))


@shape(HELD_OUT, "100 small names, in a time box")
def small_names(run: Run, factor: float) -> None:
    while run.now < 150_000:
        for name in range(100):
            run.call(f"pass {name}", 100 * factor * run.jitter(0.2))


@shape(HELD_OUT, "Time between the calls")
def unannotated(run: Run, factor: float) -> None:
    for _ in range(500):
        run.call("work", 500 * run.jitter(0.2))
        run.now += (1000 * factor - 500) * run.jitter(0.2)


@shape(HELD_OUT, "Only a random tenth of 2,000 calls")
def tail(run: Run, factor: float) -> None:
    run.calls(300 * run.jitter(0.2) * (10 * factor - 9 if run.random.random() < 0.1 else 1) for _ in range(2000))
