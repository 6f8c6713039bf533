"""Measures Lapse and its peers, and prints the tables of docs/performance.md. Run it on an idle machine."""
import argparse
import os
import re
from collections.abc import Callable
from pathlib import Path

import causes
import choosing
import fleet
import gate
import live
import reading
import realism
import recording
import sampling
import stock
import usage
from tools import floor_ns

GROUPS: dict[str, Callable[[], None]] = {
    "realism": realism.measure,
    "reading": reading.measure,
    "viewing": reading.measure_viewing,
    "importing": reading.measure_importing,
    "usage": usage.measure,
    "causes": causes.measure,
    "sampling": sampling.measure,
    "python": fleet.measure,
    "gate": gate.measure,
    "choosing": choosing.measure,
    "live": live.measure,
    "openusd": stock.measure,
}


def draw(ratios: dict[str, dict[str, float | None]], path: Path) -> None:
    from matplotlib import pyplot  # type: ignore[import]

    titles = [case.title for case in recording.CASES if case.peers and not case.is_off][:5]
    bars = [(title, tool, ratio) for title in titles for tool, ratio in ratios[title].items() if ratio]
    places = [-index - 0.8 * titles.index(title) for index, (title, _, _) in enumerate(bars)]
    pyplot.rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(figsize=(8.5, 4.4), layout="tight")
    drawn = axes.barh(
        places,
        [ratio for _, _, ratio in bars],
        color=["#2456d6" if tool == "Lapse" else "#b4bac4" for _, tool, _ in bars],
    )
    axes.bar_label(drawn, [f"{tool} {ratio:.3g}×" for _, tool, ratio in bars], padding=4)
    axes.set_yticks([place for place, bar in zip(places, bars) if bar[1] == "Lapse"], titles)
    axes.set_xlabel("Cost while recording, in multiples of two readings of the clock")
    axes.margins(x=0.45)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"recording, {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--chart", type=Path, help="draw the recording figures into this SVG file")
    arguments = parser.parse_args()
    groups = arguments.groups or ["recording", *GROUPS]
    if unknown := set(groups) - {"recording", *GROUPS}:
        parser.error(f"there is no group {', '.join(unknown)}")
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [os.uname().machine]
    print(f"{os.cpu_count()} cores of {processor[0]}. The floor is {floor_ns():.1f} ns.\n", flush=True)
    if "recording" in groups:
        ratios = recording.measure()
        if arguments.chart:
            draw(ratios, arguments.chart)
    for name, measure in GROUPS.items():
        if name in groups:
            measure()


if __name__ == "__main__":
    main()
