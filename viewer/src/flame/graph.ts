// A call tree laid out as nested bars.
import type { Flame, FlameNode } from "../data";

/** Stands for the whole trace, above the roots. */
export const ROOT = -1;

export class FlameGraph {
  /** Where each node's bar starts, in nanoseconds from the left. */
  readonly left: Float64Array;
  /** Its total, unless it outlived its parent and has no room for all of that. */
  readonly width: Float64Array;
  readonly depth: Uint32Array;
  /** The nodes at each depth, from the left. */
  readonly levels: number[][] = [];
  readonly nodes: FlameNode[];

  constructor(readonly flame: Flame) {
    const nodes = (this.nodes = flame.nodes);
    this.width = new Float64Array(nodes.length);
    this.left = new Float64Array(nodes.length);
    this.depth = new Uint32Array(nodes.length);
    const filled = new Float64Array(nodes.length + 1);
    nodes.forEach(([parent, , , total], node) => {
      this.left[node] = this.leftOf(parent) + filled[parent + 1];
      this.width[node] = Math.min(total, this.widthOf(parent) - filled[parent + 1]);
      filled[parent + 1] += this.width[node];
      this.depth[node] = this.rowOf(parent);
      (this.levels[this.depth[node]] ??= []).push(node);
    });
    for (const level of this.levels) level.sort((a, b) => this.left[a] - this.left[b]);
  }

  leftOf(node: number): number {
    return node === ROOT ? 0 : this.left[node];
  }

  widthOf(node: number): number {
    return node === ROOT ? this.flame.total_ns : this.width[node];
  }

  /** The root has row 0. */
  rowOf(node: number): number {
    return node === ROOT ? 0 : this.depth[node] + 1;
  }

  parentOf(node: number): number {
    return node === ROOT ? ROOT : this.nodes[node][0];
  }

  at(row: number, ns: number): number | undefined {
    if (row === 0) return ROOT;
    return this.levels.at(row - 1)?.find((node) => ns >= this.left[node] && ns < this.left[node] + this.widthOf(node));
  }

  heaviestChild(node: number): number | undefined {
    return this.levels.at(this.rowOf(node))?.find((child) => this.parentOf(child) === node);
  }

  beside(node: number, step: number): number | undefined {
    if (node === ROOT) return undefined;
    const level = this.levels[this.depth[node]];
    return level[level.indexOf(node) + step];
  }

  /** The time in nodes of the matching names, counting a match inside a match once. */
  timeIn(names: boolean[]): number {
    const isCovered = new Uint8Array(this.nodes.length + 1);
    let sum = 0;
    this.nodes.forEach(([parent, name, , total], node) => {
      if (names[name] && !isCovered[parent + 1]) sum += total;
      isCovered[node + 1] = isCovered[parent + 1] | Number(names[name]);
    });
    return sum;
  }
}
