// A call tree laid out as nested bars.
//
// A bar's children lie side by side below it, and its sampled functions after them, in its self time. Ranges may
// overlap all of those and outlast their caller, so they have rows of their own, further down. Bars that would not fit
// under their parent shrink together.
import { Bar, type Flame, type FlameNode } from "../data";

/** Stands for the whole trace, above the roots. */
export const ROOT = -1;

/** Adds a bar for the children of each node that the page had no room for. */
function withRests({ nodes, below_ns: rootBelow }: Flame): FlameNode[] {
  const missing = Float64Array.from([rootBelow, ...nodes.map((node) => node[7])]);
  for (const [parent, , , total, , , kind] of nodes) missing[parent + 1] -= kind === Bar.Range ? 0 : total;
  const rests = Array.from(missing, (ns, index): FlameNode => [index - 1, 0, 0, ns, 0, 0, Bar.Rest, 0, 0]);
  return nodes.concat(rests.filter((rest) => rest[3] > 0));
}

export class FlameGraph {
  readonly nodes: FlameNode[];
  /** The nodes in each row, from the left. The root has row 0. */
  readonly rows: number[][] = [[ROOT]];
  /** These are indexed by the node plus 1, and are in nanoseconds where they are not rows. */
  private readonly left: Float64Array;
  private readonly width: Float64Array;
  private readonly row: Uint32Array;
  private readonly children: number[][];

  constructor(readonly flame: Flame) {
    const nodes = (this.nodes = flame.is_whole ? flame.nodes : withRests(flame));
    this.left = new Float64Array(nodes.length + 1);
    this.width = new Float64Array(nodes.length + 1);
    this.row = new Uint32Array(nodes.length + 1);
    this.children = Array.from({ length: nodes.length + 1 }, (): number[] => []);
    nodes.forEach(([parent], node) => this.children[parent + 1].push(node));
    const [ownRows, rangeRows] = [new Uint32Array(nodes.length + 1), new Uint32Array(nodes.length + 1)];
    for (let node = nodes.length - 1; node >= 0; node--) {
      const [parent, , , , , , kind] = nodes[node];
      const below = kind === Bar.Range ? rangeRows : ownRows;
      below[parent + 1] = Math.max(below[parent + 1], 1 + ownRows[node + 1] + rangeRows[node + 1]);
    }
    this.width[0] = flame.total_ns;
    for (let node = ROOT; node < nodes.length; node++) {
      if (this.children[node + 1].length === 0) continue;
      const row = this.rowOf(node) + 1;
      const taken = this.place(node, [Bar.Scope], row, 0);
      this.place(node, [Bar.Function, Bar.Rest], row, taken);
      this.place(node, [Bar.Range], row + ownRows[node + 1], 0);
    }
    for (const row of this.rows) row.sort((a, b) => this.leftOf(a) - this.leftOf(b));
  }

  leftOf(node: number): number {
    return this.left[node + 1];
  }

  widthOf(node: number): number {
    return this.width[node + 1];
  }

  rowOf(node: number): number {
    return this.row[node + 1];
  }

  parentOf(node: number): number {
    return node === ROOT ? ROOT : this.nodes[node][0];
  }

  at(row: number, ns: number): number | undefined {
    return this.rows.at(row)?.find((node) => ns >= this.leftOf(node) && ns < this.leftOf(node) + this.widthOf(node));
  }

  heaviestChild(node: number): number | undefined {
    return this.children[node + 1].at(0);
  }

  /** The next bar in its row; or, since ranges lie in another row than their siblings, the next sibling. */
  beside(node: number, step: number): number | undefined {
    const row = this.rows[this.rowOf(node)];
    const siblings = node === ROOT ? [] : this.children[this.parentOf(node) + 1];
    const sibling = siblings[siblings.indexOf(node) + step] as number | undefined;
    return sibling ?? row[row.indexOf(node) + step];
  }

  /**
   * The time in bars of the matching names, counting a match inside a match once; and the time in bars that were left
   * out, which may hold more. Ranges count only if nothing else matches, since they overlap the rest.
   */
  timeIn(names: boolean[]): [matched: number, unknown: number] {
    const isCovered = new Uint8Array(this.nodes.length + 1);
    let [matched, inRanges, unknown] = [0, 0, 0];
    this.nodes.forEach(([parent, name, , total, , , kind], node) => {
      isCovered[node + 1] = isCovered[parent + 1] | Number(names[name] || name === 0);
      if (isCovered[parent + 1]) return;
      if (kind === Bar.Range) inRanges += names[name] ? total : 0;
      else if (names[name]) matched += total;
      else if (name === 0) unknown += total;
    });
    return [matched || inRanges, unknown];
  }

  /** Places a node's children of some kinds, past the width that others have taken. Returns their own width. */
  private place(parent: number, kinds: Bar[], row: number, taken: number): number {
    const children = this.children[parent + 1].filter((child) => kinds.includes(this.nodes[child][6]));
    const wanted = children.reduce((sum, child) => sum + this.nodes[child][3], 0);
    const parentScale = parent === ROOT ? 1 : this.widthOf(parent) / this.nodes[parent][3];
    const scale = Math.min(parentScale, Math.max(0, this.widthOf(parent) - taken) / wanted);
    let left = this.leftOf(parent) + taken;
    for (const child of children) {
      this.left[child + 1] = left;
      left += this.width[child + 1] = this.nodes[child][3] * scale;
      this.row[child + 1] = row;
      (this.rows[row] ??= []).push(child);
    }
    return left - this.leftOf(parent) - taken;
  }
}
