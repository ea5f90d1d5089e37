import { printable } from "../../base/text.ts";

/**
 * `JSON.stringify` leaves some terminal control characters raw. They are escaped here, which a JSON reader does not
 * notice.
 */
export const formatJson = (value: object): string =>
  `${JSON.stringify(value, null, 2).replace(/[\u007f-\uffff]+/g, printable)}\n`;
