// The page of `lapse diff`: its verdicts, and flame graphs that are coloured by change.
import { hcl } from "d3-color";
import { type Paint, paintOf } from "../colors";
import { Bar, type FlameNode, nameOf, profile } from "../data";
import { element } from "../dom";
import { FlameGraph } from "../flame/graph";
import { FlamePanel, type FlameView } from "../flame/panel";
import { counted, duration } from "../format";
import { showTabs, Tab } from "../tabs";
import { type Comparison, growth, type Pair } from "./data";
import { VerdictsPanel } from "./panel";

/** Growth by this factor has the fullest colour. */
const FULL_FACTOR = 2;
const [RED, BLUE] = [28, 265];

function paintChange([old, fresh]: Pair): Paint {
  const strength = Math.min(1, Math.abs(Math.log(fresh / old) / Math.log(FULL_FACTOR)));
  return paintOf(hcl(fresh > old ? RED : BLUE, 58 * strength, 86 - 22 * strength).rgb());
}

function viewOf(comparison: Comparison, side: "old" | "new", follow: FlameView["follow"]): FlameView {
  const flame = comparison[side];
  const pairOf = (node: FlameNode): Pair => (side === "new" ? [node[8], node[3]] : [node[3], node[8]]);
  return {
    title: side === "new" ? "New widths" : "Old widths",
    meaning: side === "new" ? "Shows what appeared" : "Shows what went",
    key: "Red grew and blue shrank. A colour is a measured total, and not a verdict.",
    flame, follow,
    paint: (node) => (node[6] === Bar.Rest ? paintChange([1, 1]) : paintChange(pairOf(node))),
    describe: (node) => {
      const [old, fresh] = pairOf(node);
      return node[6] === Bar.Rest ? [["Total", duration(node[3])]]
        : [["Old", duration(old)], ["New", duration(fresh)], ["Change", growth([old, fresh])]];
    },
    timeIn: (names) =>
      `${flame.is_whole ? "" : "At least "}${duration(new FlameGraph(flame).timeIn(names)[0])} on the ${side} side`,
  };
}

export function showComparison(comparison: Comparison): void {
  const listed = new Set(comparison.changes.map(([{ name }]) => name));
  const follow: FlameView["follow"] = ([, name]) =>
    (name > 0 && listed.has(name) ? () => verdicts.visit().showName(name) : undefined);
  const showInFlame = (name: number): void => {
    const hasGone = !comparison.new.nodes.some((node) => node[1] === name);
    flames.visit().change({ up: hasGone ? 1 : "", node: "", bar: "", highlight: nameOf(name) });
  };
  const verdicts: Tab<VerdictsPanel> = new Tab("summary", "Verdicts", () => new VerdictsPanel(comparison, showInFlame));
  const flames: Tab<FlamePanel> = new Tab("flame", "Flame graph",
    () => new FlamePanel([viewOf(comparison, "new", follow), viewOf(comparison, "old", follow)]));
  const [oldRuns, newRuns] = comparison.runs;
  showTabs(profile.title, element("div", { class: "run" },
    element("h1", { title: profile.title }, profile.title),
    element("p", {}, comparison.fails && element("span", { class: "badge bad" }, "The gate fails"),
      element("span", {}, `${counted(oldRuns, "old run")} against ${newRuns} new`))));
}
