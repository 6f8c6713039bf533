// Shows the page of one trace, or that of a comparison.
/*! Includes parts of d3, copyright Mike Bostock, under the ISC and BSD 3-Clause licences. */
import { embeddedComparison } from "./comparison/data";
import { showComparison } from "./comparison/page";
import { nameOf, profile } from "./data";
import { FlamePanel } from "./flame/panel";
import { traceViews } from "./flame/views";
import { describeRun } from "./header";
import type { Jumps } from "./panel";
import { SummaryPanel } from "./summary/panel";
import { showTabs, Tab } from "./tabs";
import { TimelinePanel } from "./timeline/panel";

function showTrace(): void {
  const jumps: Jumps = {
    toInstance: (name, instance) => timeline.visit().showInstance(name, instance),
    toOpenScope: (name) => timeline.visit().showOpenScope(name),
    toMatches: (query) => timeline.visit().showMatches(query),
    toTimeline: () => timeline.visit(),
    toSummary: (name) => summary.visit().showName(name),
    toComparison: (name, instance) => summary.visit().showName(name, instance),
    toStacks: () => summary.visit().showStacks(),
    toSampledFunction: (name) => flame.visit().change({ up: 2, node: "", bar: "", highlight: nameOf(name) }),
  };
  const summary: Tab<SummaryPanel> = new Tab("summary", "Summary", () => new SummaryPanel(jumps));
  const timeline: Tab<TimelinePanel> = new Tab("timeline", "Timeline", () => new TimelinePanel(jumps));
  const flame: Tab<FlamePanel> = new Tab("flame", "Flame graph", () => new FlamePanel(traceViews(jumps)));
  showTabs(profile.title, describeRun());
}

if (embeddedComparison) showComparison(embeddedComparison);
else showTrace();
