// Reads the numbers that src/tool/output/page/series.h describes.
import { embedded } from "../data";

function decodeBase64(text: string): Uint8Array {
  const native = Uint8Array as { fromBase64?: (text: string) => Uint8Array };
  if (native.fromBase64) return native.fromBase64(text);
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}

const utf8 = new TextDecoder();

export class Cursor {
  at = 0;
  private readonly bytes = decodeBase64(embedded("pieces"));
  private readonly view = new DataView(this.bytes.buffer, this.bytes.byteOffset);

  /** Exact up to 2^53. */
  number(): number {
    let byte = this.bytes[this.at++];
    let number = byte & 0x7f;
    for (let weight = 0x80; byte >= 0x80; weight *= 0x80) {
      byte = this.bytes[this.at++];
      number += (byte & 0x7f) * weight;
    }
    return number;
  }

  signed(): number {
    const isNegative = this.bytes[this.at] & 1;
    const number = this.number();
    return isNegative ? -(number + 1) / 2 : number / 2;
  }

  bigNumber(): bigint {
    const byte = this.bytes[this.at++];
    return BigInt(byte & 0x7f) | (byte >= 0x80 ? this.bigNumber() << 7n : 0n);
  }

  real(): number {
    this.at += 8;
    return this.view.getFloat64(this.at - 8, true);
  }

  /** A counter's value. */
  value(): number {
    const twice = this.signed();
    return twice === 1 ? this.real() : twice / 2;
  }

  text(): string {
    const length = this.number();
    this.at += length;
    return utf8.decode(this.bytes.subarray(this.at - length, this.at));
  }
}
