// The events and the threads that a search finds.
import { sum } from "d3-array";
import { Kind, profile, textOf } from "../data";
import { count, counted } from "../format";
import { fieldTest, namesMatching, textTest } from "../query";
import type { Lane, Lanes } from "./lanes";
import { Flag, type Pieces, seek } from "./pieces";

export class Matches {
  /** Of pieces. */
  readonly count: number;
  readonly threads: Lane[];
  /** Of events, those drawn as density included. */
  private readonly events: number;
  /** The query asks about fields, and some events have lost theirs. */
  private readonly mayBeMore: boolean;
  /** How many of the pieces before each one match. */
  private readonly before: Uint32Array;

  /** The query is about a name, a domain, a category or a thread; or it compares a field. */
  constructor(private readonly pieces: Pieces, lanes: Lanes, query: string) {
    const [names, matchesText, matchesFields] = [namesMatching(query), textTest(query), fieldTest(query)];
    const looks = profile.looks.map(([name, , , , category]) =>
      names[name] || (textOf(category) !== "" && matchesText(textOf(category))));
    const fieldFlag = matchesFields ? Flag.fields : 0;
    const { look, flags } = pieces;
    const before = (this.before = new Uint32Array(pieces.count + 1));
    this.events = sum(profile.look_events, (events, index) => (looks[index] ? events : 0));
    for (let piece = 0; piece < pieces.count; piece++) {
      let isMatch = looks[look[piece]];
      if (!isMatch && flags[piece] & fieldFlag && matchesFields?.(pieces.extras(piece).fields)) {
        isMatch = true;
        this.events++;
      }
      before[piece + 1] = before[piece] + Number(isMatch);
    }
    this.count = before[pieces.count];
    this.mayBeMore = profile.events_left_out > 0 || (matchesFields !== undefined && profile.grain_ns > 0);
    this.threads = lanes.all.filter(({ rows, title, note }) =>
      rows.length > 0 && rows[0].series[0] < Kind.Ranges && (matchesText(title.join("")) || note === query));
  }

  /** How many there are, and which of them the piece is. */
  describe(piece: number): string {
    const rank = this.rankOf(piece);
    const place = rank ? `${count(rank)} of ` : "";
    const matches = counted(this.events, "match", "matches");
    const text = this.events === this.count ? place + matches
      : `${matches}, some drawn as density · ${place}${counted(this.count, "place")}`;
    return this.mayBeMore ? `${text}, and perhaps more among the events that did not fit` : text;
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
  private rankOf(piece: number): number {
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
