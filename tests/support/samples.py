"""Written traces that several areas' tests share."""
import written


def shop():
    """Every kind of record, at times that are easy to check."""
    trace = written.Trace("shop --open", status=0)
    process = trace.process(command="shop --open", overhead=(10, 30))
    process.category(1, "reads", "db")
    main, worker = process.thread(), process.thread(name="worker")
    main.begin(0, "frame", file="shop.c", line=10).add(50, "items", 2)
    main.begin(
        100, "query", domain="db", category=1, color=0xFF6347, fields={"table": "users", "rows": 3}, file="db.c", line=5
    )
    main.scope(200, 300, "parse").scope(300, 350, "parse").end(1000)
    main.begin(1000, "query", domain="db", fields={"table": "orders"}, file="db.c", line=9).amend(
        1100, fields={"rows": 7}
    )
    main.end(1200).mark(1300, "tick", fields={"payload": 1.5}).range_start(1400, "request", 1).end(2000)
    main.span_new(2000, "job", 2, domain="pool", fields={"user": "ann"}).span_enter(2100, "job", 2, domain="pool").end(
        2200
    )
    main.lock(3000, "cart", "acquire").lock(3100, "cart", "success").lock(3500, "cart", "releasing")
    main.begin(4000, "a").begin(4100, "b", domain="net").end(4200, 1).end(4300)
    main.resource(4400, "cart mutex", 0x30001, 0xABC).interval(5000, "copy", 4500, 4700, track="disk").stall(5000, 40)
    worker.range_end(2400, 1).span_enter(2500, "job", 2, domain="pool").end(2800).span_close(3000, 2)
    worker.lock(3200, "cart", "acquire").lock(3250, "cart", "failed").set(3300, "level", 9).add(3400, "items", 3)
    worker.begin(4000, "stuck").mark(6000, "tick")
    return trace


# Each byte but 0, and what a page, a query, a spreadsheet or a flame graph would take for syntax.
HOSTILE_NAMES = [
    bytes(range(1, 128)).decode(),
    bytes(range(128, 256)),
    'say "hi"\r\n\\',
    "a;b 5",
    "=SUM(A1)",
    "@x",
    "é😀",
    "'); DROP TABLE scopes; --",
    "</script><img src=x onerror=alert(1)><!--",
    "%s%n",
    "lapse.domain",
]


def hostile():
    trace = written.Trace()
    thread = trace.process().thread(name=HOSTILE_NAMES[8])
    for name in HOSTILE_NAMES:
        thread.scope(thread.now, thread.now + 1500, name, fields=[(name, name)])
    return trace
