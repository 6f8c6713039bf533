// Joins the points of each flow.
import { Kind } from "../data";
import type { Pieces, Row } from "./pieces";

/** As `enum flow_phase`. */
export enum Phase { Start, Step, End }

const PHASES = [Phase.Start, Phase.Step, Phase.End];

export class Flows {
  readonly rows: Row[];
  /** From a point to the one after it in its flow, and to the one before. A point drawn as density is in neither. */
  readonly next = new Map<number, number>();
  readonly previous = new Map<number, number>();

  constructor(pieces: Pieces) {
    this.rows = pieces.rows.filter(({ series }) => series[0] === Kind.Flows);
    const points: [piece: number, id: string, phase: Phase][] = [];
    for (const { first, limit } of this.rows) {
      for (let piece = first; piece < limit; piece++) {
        const { note } = pieces.extras(piece);
        if (note) points.push([piece, `${note[0]} ${note[1]}`, PHASES[note[2]]]);
      }
    }
    points.sort((a, b) => pieces.start[a[0]] - pieces.start[b[0]] || a[2] - b[2]);
    const latest = new Map<string, number>();
    for (const [piece, id, phase] of points) {
      const before = phase === Phase.Start ? undefined : latest.get(id);
      if (before !== undefined) {
        this.next.set(before, piece);
        this.previous.set(piece, before);
      }
      if (phase === Phase.End) latest.delete(id);
      else latest.set(id, piece);
    }
  }

  /** The points of the flow that this is a point of, in order. */
  through(point: number): number[] {
    let first = point;
    for (let one: number | undefined = point; one !== undefined; one = this.previous.get(one)) first = one;
    const points: number[] = [];
    for (let one: number | undefined = first; one !== undefined; one = this.next.get(one)) points.push(one);
    return points;
  }
}
