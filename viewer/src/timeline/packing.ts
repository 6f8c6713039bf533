// Deals intervals that overlap into rows where none do.

/** For each row, where its earliest interval so far starts: in a tree of maxima, to find the first row with room. */
class Rows {
  private leaves = 1;
  private tree = new Float64Array(2).fill(Infinity);

  place(start: number, end: number): number {
    if (this.tree[1] < end) this.double();
    const { tree, leaves } = this;
    let node = 1;
    while (node < leaves) node = 2 * node + Number(tree[2 * node] < end);
    const row = node - leaves;
    tree[node] = start;
    for (node >>= 1; node > 0; node >>= 1) tree[node] = Math.max(tree[2 * node], tree[2 * node + 1]);
    return row;
  }

  private double(): void {
    const tree = new Float64Array(4 * this.leaves).fill(Infinity);
    tree.set(this.tree.subarray(this.leaves), 2 * this.leaves);
    this.leaves *= 2;
    for (let node = this.leaves - 1; node > 0; node--) tree[node] = Math.max(tree[2 * node], tree[2 * node + 1]);
    this.tree = tree;
  }
}

/**
 * Returns the intervals' indexes row after row, each row in time order, and the size of each row.
 * The latest end is placed first, so an interval lies above those that it contains.
 */
export function pack(start: Float64Array, end: Float64Array): { order: Uint32Array; sizes: number[] } {
  const byEnd = new Uint32Array(start.length).map((_, index) => index);
  if (end.some((time, index) => index > 0 && time < end[index - 1])) {
    byEnd.sort((a, b) => end[a] - end[b] || start[b] - start[a]);
  }
  const rows = new Rows();
  const rowOf = new Uint32Array(start.length);
  const sizes: number[] = [];
  for (let i = byEnd.length - 1; i >= 0; i--) {
    const row = (rowOf[i] = rows.place(start[byEnd[i]], end[byEnd[i]]));
    if (row === sizes.length) sizes.push(0);
    sizes[row]++;
  }
  let taken = 0;
  const next = sizes.map((size) => (taken += size) - size);
  const order = new Uint32Array(start.length);
  byEnd.forEach((index, i) => (order[next[rowOf[i]]++] = index));
  return { order, sizes };
}
