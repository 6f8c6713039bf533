// Rows gathered into lanes, lanes under their processes, and where each lies from the top.
import { bisector, group, sort } from "d3-array";
import { Kind, processTitle, profile, type Series, type ShownName, shownName, textOf, threadTitle } from "../data";
import type { Row } from "./pieces";

export interface Lane {
  title: ShownName;
  note: string;
  /** A process's heading has none, and folds the lanes that follow it. */
  rows: Row[];
  /** A thread's rows of CPU, blocked and preempted time, which are drawn as one strip. */
  usage: Row[];
  heading?: Lane;
  isFolded: boolean;
  /** A deep lane starts with only its first rows. */
  showsAll: boolean;
  top: number;
  height: number;
}

export interface PlacedRow {
  row: Row;
  lane: Lane;
  top: number;
  height: number;
}

export const ROW = 19;
export const STRIP = 6;
/** As in the recorder's fibers.c. */
const FIRST_FIBER_ID = 2 ** 30;
const HEADING = 26;
const PADDING = 5;
const ROWS_AT_FIRST = 16;
const HEIGHTS: Partial<Record<Kind, number>> = {
  [Kind.Marks]: 14, [Kind.Flows]: 12, [Kind.Samples]: 15, [Kind.Stalls]: 6, [Kind.Counter]: 40,
};
const byTop = bisector(({ top }: { top: number }) => top);
const byFirst = bisector(({ first }: Row) => first);

function isThreads([kind]: Series): boolean {
  return kind < Kind.Ranges;
}

function processOf({ series }: Row): number {
  return isThreads(series) ? profile.threads[series[1]][1] : series[1];
}

function laneKey({ series }: Row): string | number {
  return isThreads(series) ? series[1] : `${series[0]} ${series[2]}`;
}

function isUsage({ series }: Row): boolean {
  return series[0] <= Kind.Preempted;
}

function titleOf([kind, owner, key]: Series): [title: string | ShownName, note: string] {
  if (kind === Kind.Ranges) return textOf(key) ? [textOf(key), "ranges"] : ["Ranges", ""];
  if (kind === Kind.Spans) return ["Spans", ""];
  if (kind === Kind.Track) return [shownName(key), "track"];
  if (kind === Kind.Counter) return [shownName(key), ""];
  const [name, , tid, isMain] = profile.threads[owner];
  return [threadTitle(owner), tid >= FIRST_FIBER_ID ? "fiber" : tid && (name || isMain) ? String(tid) : ""];
}

function isDeep(rows: Row[]): boolean {
  return rows.length > ROWS_AT_FIRST + 4;
}

function makeLane([title, note]: ReturnType<typeof titleOf>, all: Row[], heading?: Lane): Lane {
  const rows = all.filter((row) => !isUsage(row));
  return {
    title: typeof title === "string" ? ["", title, ""] : title, note, rows, usage: all.filter(isUsage), heading,
    isFolded: false, showsAll: false, top: 0, height: 0,
  };
}

/** The main thread, the other threads, and then what belongs to the whole process. */
function laneOrder({ rows: [{ series }] }: Lane): number {
  return isThreads(series) ? -profile.threads[series[1]][3] : series[0];
}

function lanesOf(process: number, rows: Row[]): Lane[] {
  const [name, host, pid] = profile.processes[process];
  const heading = makeLane([processTitle(process), [name && `pid ${pid}`, host].filter(Boolean).join(" · ")], []);
  const lanes = [...group(rows, laneKey).values()].filter((own) => !own.every(isUsage)).map((own) =>
    makeLane(titleOf(own[0].series), own.sort(({ series: a }, { series: b }) => a[0] - b[0] || a[2] - b[2]), heading));
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  return [heading, ...lanes.sort((a, b) => laneOrder(a) - laneOrder(b) || compare(a.title.join(""), b.title.join("")))];
}

export class Lanes {
  /** These two hold what is not folded away, from the top. */
  lanes: Lane[] = [];
  rows: PlacedRow[] = [];
  height = 0;
  readonly all: Lane[];
  private readonly laneOf = new Map<Row, Lane>();
  private readonly placed = new Map<Row, PlacedRow>();

  constructor(private readonly byPiece: Row[]) {
    const processes = sort(group(byPiece, processOf), ([process]) => profile.processes[process][3], ([id]) => id);
    this.all = processes.flatMap(([process, rows]) => lanesOf(process, rows));
    for (const lane of this.all) for (const row of lane.rows) this.laneOf.set(row, lane);
  }

  /** The lanes that are folded, or that show all their rows, as the fragment has them. */
  list(state: "isFolded" | "showsAll"): string {
    return this.all.flatMap((lane, index) => (lane[state] ? [index] : [])).join("_");
  }

  restore(folded: number[], showingAll: number[]): void {
    this.all.forEach((lane, index) => {
      lane.isFolded = folded.includes(index);
      lane.showsAll = showingAll.includes(index);
    });
  }

  /** Whether the number is that of a piece which can be selected. */
  holds(piece: number): boolean {
    const row = this.rowOf(piece) as Row | undefined;
    return row !== undefined && Number.isInteger(piece) && piece < row.limit && this.laneOf.has(row);
  }

  /** The height of a row's middle, or that of whatever it is folded into. */
  middleOf(row: Row): number {
    const lane = this.laneOf.get(row);
    const { top = 0, height = 0 } = this.placed.get(row) ?? (lane?.heading?.isFolded ? lane.heading : lane) ?? {};
    return top + height / 2;
  }

  /** The row that a lane keeps when it is folded. */
  outermost(lane: Lane): Row {
    return lane.rows.find(({ series }) => series[0] === Kind.Scopes) ?? lane.rows[0];
  }

  laneAt(y: number): Lane | undefined {
    return y >= 0 && y < this.height ? this.lanes[byTop.right(this.lanes, y) - 1] : undefined;
  }

  rowAt(y: number): PlacedRow | undefined {
    return this.rowsBetween(y, y).find(({ top, height }) => y >= top && y < top + height);
  }

  lanesBetween(top: number, bottom: number): Lane[] {
    return this.lanes.slice(Math.max(0, byTop.right(this.lanes, top) - 1), byTop.right(this.lanes, bottom));
  }

  rowsBetween(top: number, bottom: number): PlacedRow[] {
    return this.rows.slice(Math.max(0, byTop.right(this.rows, top) - 1), byTop.right(this.rows, bottom));
  }

  /** How many of its rows a lane leaves out. */
  hiddenRows(lane: Lane): number {
    return lane.isFolded || lane.showsAll || !isDeep(lane.rows) ? 0 : lane.rows.length - ROWS_AT_FIRST;
  }

  rowOf(piece: number): Row {
    return this.byPiece[byFirst.right(this.byPiece, piece) - 1];
  }

  /** Unfolds whatever hides the row. */
  uncover(row: Row): PlacedRow {
    const placed = this.placed.get(row);
    if (placed) return placed;
    for (const lane of this.all.filter(({ rows }) => rows.includes(row))) {
      lane.isFolded = false;
      lane.showsAll ||= lane.rows.indexOf(row) >= ROWS_AT_FIRST;
      if (lane.heading) lane.heading.isFolded = false;
    }
    this.arrange();
    return this.uncover(row);
  }

  arrange(): void {
    this.lanes = this.all.filter(({ heading }) => !heading?.isFolded);
    this.rows = [];
    this.placed.clear();
    this.height = 0;
    for (const lane of this.lanes) {
      lane.top = this.height;
      this.height += lane.heading ? this.placeRows(lane) : HEADING;
      lane.height = this.height - lane.top;
    }
  }

  /** Returns the lane's height. */
  private placeRows(lane: Lane): number {
    const hidden = this.hiddenRows(lane);
    let height = PADDING + (lane.usage.length > 0 ? STRIP : 0);
    for (const row of lane.isFolded ? [this.outermost(lane)] : lane.rows.slice(0, lane.rows.length - hidden)) {
      const placed = { row, lane, top: lane.top + height, height: lane.isFolded ? ROW : HEIGHTS[row.series[0]] ?? ROW };
      this.rows.push(placed);
      this.placed.set(row, placed);
      height += placed.height;
    }
    return Math.max(height + (hidden ? ROW : 0), ROW + PADDING) + PADDING;
  }
}
