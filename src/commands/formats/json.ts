import { printable } from "../../base/text.ts";

/** `JSON.stringify` leaves some terminal controls as they are. Their escapes mean the same to a JSON reader. */
export const formatJson = (value: object): string =>
  `${JSON.stringify(value, null, 2).replace(/[\u007f-\uffff]+/g, printable)}\n`;
