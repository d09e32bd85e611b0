import { LosslessNumber, parse, stringify } from "lossless-json";

/** Reads JSON. A number stays as it was written, unless it is an integer that JavaScript holds exactly. */
export const read = (text: string): unknown =>
  parse(text, null, (digits) => (/^(0|-?[1-9]\d{0,14})$/.test(digits) ? Number(digits) : new LosslessNumber(digits)));

export const write = (value: unknown, indent?: number): string => stringify(value, null, indent) ?? "";

/** A string without its quotes, and any other value as it was logged. */
export const textOf = (value: unknown): string => (typeof value === "string" ? value : write(value));

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof LosslessNumber);

/** Reads text that may not be JSON. */
export function tryRead(text: string | undefined): unknown {
  try {
    return read(text ?? "");
  } catch {
    return undefined;
  }
}
