"""The small tiers on an emulated Cortex-M3."""
import json
import subprocess
from pathlib import Path

import pytest
from building import build, need, symbols
from harness import ROOT, counts, lapse, marks, problems, report, run, unsanitized

pytestmark = unsanitized

# Time follows the instructions run, so each run is the same whatever else the host is doing.
QEMU = (
    "qemu-system-arm",
    "-machine",
    "mps2-an385",
    "-icount",
    "shift=5,sleep=off",
    "-display",
    "none",
    "-nic",
    "none",
    "-no-reboot",
)
EXAMPLE_COUNTS = {"measurement": 1, "take_sample": 400, "wait_for_samples": 20, "find_pulses": 20, "median": 400}
STRING_FUNCTIONS = {"memcpy", "memmove", "memset", "strlen"}


def build_firmware(tmp_path_factory, *options):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    return build(tmp_path_factory.mktemp("firmware"), "LAPSE_WERROR=ON", *options, source=ROOT / "examples/firmware")


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    return build_firmware(tmp_path_factory)


@pytest.fixture(scope="module")
def heap(tmp_path_factory):
    main = Path(__file__).parent / "guests/heap_firmware.c"
    return build_firmware(tmp_path_factory, "LAPSE_TIER=heap", f"FIRMWARE_MAIN={main}")


def capture(folder):
    run(*QEMU, "-monitor", "none", "-serial", "file:serial.bin", "-kernel", folder / "firmware.elf")
    return Path("serial.bin")


def undefined(folder):
    library = folder / "lapse/lib/liblapse.a"
    nm = "arm-none-eabi-nm"
    defined = symbols(library, "--defined-only", "--extern-only", nm=nm)
    assert all(name.startswith("lapse_") for name in defined)
    return symbols(library, "--undefined-only", nm=nm) - defined


def test_core_tier_has_at_most_4_kib_of_code(core):
    text, data = (
        run("arm-none-eabi-size", "--totals", core / "lapse/lib/liblapse.a").stdout.splitlines()[-1].split()[:2]
    )
    assert 0 < int(text) + int(data) <= 4096


def test_core_tier_needs_only_string_functions(core):
    assert undefined(core) == STRING_FUNCTIONS


def test_heap_tier_needs_only_string_functions_and_the_compilers_arithmetic(heap):
    assert {name for name in undefined(heap) if not name.startswith("__aeabi_")} == STRING_FUNCTIONS | {"memcmp"}


def test_main_loop_and_interrupt_give_exact_counts(core):
    trace = capture(core)
    assert counts(trace) == EXAMPLE_COUNTS
    assert marks(trace) == {"pulse": 8}
    assert [row["last"] for row in report(trace, "--view", "counters")["counters"]] == [8]
    assert problems(trace) == {}
    assert counts(trace, "--thread", "timer") == {"take_sample": 400}


def test_24_bit_counter_gives_the_true_time_of_three_wraps(core):
    [row] = (row for row in report(capture(core))["scopes"] if row["name"] == "measurement")
    assert 2_000_000_000 <= row["total_ns"] <= 2_020_000_000  # 400 samples at 200 Hz, and the last window's work


def test_capture_that_starts_mid_block_keeps_its_names(core):
    whole = capture(core).read_bytes()
    Path("late.bin").write_bytes(whole[len(whole) // 3 + 7 :])
    late = counts("late.bin")
    assert late.keys() == EXAMPLE_COUNTS.keys()
    assert late["measurement"] == 1 and 200 < late["take_sample"] < 280
    finished = sum(EXAMPLE_COUNTS.values()) + 2 * 8  # each pulse is a mark and a delta
    assert sum(late.values()) + 2 * marks("late.bin")["pulse"] + problems("late.bin")["dropped_events"] == finished


def test_dump_of_all_ram_holds_the_latest_events(core):
    command = (*QEMU, "-no-shutdown", "-S", "-serial", "null", "-qmp", "stdio", "-kernel", core / "firmware.elf")
    with subprocess.Popen(
        ("timeout", "60", *command), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as qemu:

        def send(name, **arguments):
            print(json.dumps({"execute": name, "arguments": arguments}), file=qemu.stdin, flush=True)

        send("qmp_capabilities")
        send("cont")
        assert any(json.loads(line).get("event") == "STOP" for line in qemu.stdout)
        send("pmemsave", val=0x20000000, size=65536, filename="ram.bin")
        send("quit")
        qemu.stdout.read()
    kept = counts("ram.bin")
    assert kept.keys() == EXAMPLE_COUNTS.keys()
    assert kept["measurement"] == 1 and 40 < kept["take_sample"] < 200


def test_heap_tier_has_domains_ranges_locks_and_attributes(heap):
    trace = capture(heap)
    assert counts(trace) == {"all": 1, "transfer": 50, "driver/in flight": 50, "odd": 25, "even": 25, "warm-up": 1}
    assert marks(trace) == {"driver/done": 50}
    assert problems(trace) == {}
    assert [(row["name"], row["acquisitions"]) for row in report(trace, "--view", "locks")["locks"]] == [("bus", 50)]
    assert [(row["name"], row["count"]) for row in report(trace, "--view", "flows")["flows"]] == [("request", 50)]
    assert [row["total_ns"] for row in report(trace)["scopes"] if row["name"] == "warm-up"] == [5000]

    lapse("export", trace, "--format", "chrome", "-o", "trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    fields = [event["args"] for event in events if event.get("name") == "transfer" and "args" in event]
    assert [(field["number"], field["kind"]) for field in fields] == [(number, "read") for number in range(50)]
    text = json.dumps(events)
    assert text.count('"payload": 0.5') == 50 and "interrupts" in text
