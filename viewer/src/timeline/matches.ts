// The events that a search finds.
import { namesMatching, profile, textOf } from "../data";
import { Flag, type Pieces, seek } from "./pieces";

export class Matches {
  readonly count: number;
  /** How many of the pieces before each one match. */
  private readonly before: Uint32Array;

  /** The query is part of a name, a domain or a category; or a field, as key=value. */
  constructor(private readonly pieces: Pieces, query: string) {
    const wanted = query.toLowerCase();
    const names = namesMatching(query);
    const looks = profile.looks.map(([name, , , , category]) =>
      names[name] || textOf(category).toLowerCase().includes(wanted));
    const fieldFlag = wanted.includes("=") ? Flag.fields : 0;
    const hasField = (piece: number): boolean =>
      pieces.extras(piece).fields.some(([key, value]) => `${key}=${value}`.toLowerCase() === wanted);
    const { look, flags } = pieces;
    const before = (this.before = new Uint32Array(pieces.count + 1));
    for (let piece = 0; piece < pieces.count; piece++) {
      const isMatch = looks[look[piece]] || ((flags[piece] & fieldFlag) !== 0 && hasField(piece));
      before[piece + 1] = before[piece] + Number(isMatch);
    }
    this.count = before[pieces.count];
  }

  /** The first match from `first` up to `limit`, or -1. */
  firstIn(first: number, limit: number): number {
    const { before } = this;
    return before[limit] === before[first] ? -1 : seek(before, before[first] + 1, first, limit) - 1;
  }

  /** The match that comes next in time, round and round, from a piece or, with -1, from `ns`. */
  step(from: number, ns: number, direction: 1 | -1): number {
    const { start } = this.pieces;
    const time = from < 0 ? ns : start[from];
    const precedes = (a: number, b: number): boolean => b < 0 || (start[a] - start[b] || a - b) * direction < 0;
    let next = -1;
    let first = -1;
    this.forEach((piece) => {
      if ((start[piece] - time || piece - from) * direction > 0 && precedes(piece, next)) next = piece;
      if (precedes(piece, first)) first = piece;
    });
    return next < 0 ? first : next;
  }

  /** Its place among the matches in time order, from 1; or 0 if it is none. */
  rankOf(piece: number): number {
    if (piece < 0 || this.firstIn(piece, piece + 1) < 0) return 0;
    const { start } = this.pieces;
    let rank = 0;
    this.forEach((other) => (rank += Number((start[other] - start[piece] || other - piece) <= 0)));
    return rank;
  }

  private forEach(visit: (piece: number) => void): void {
    const { before } = this;
    for (let piece = 0; piece + 1 < before.length; piece++) {
      if (before[piece + 1] > before[piece]) visit(piece);
    }
  }
}
