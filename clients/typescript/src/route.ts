/** What the client has to know about an operation. Field names are the wire's. */
export interface Route {
  path: string;
  /** Separated by spaces. */
  fields: string;
  /** When a request that was sent may be sent again. */
  repeat: "always" | "with_key" | "never";
  slow: boolean;
  enveloped: boolean;
  paging: Paging | null;
  request: string;
  answer: string | null;
}

export interface Paging {
  /** `offset`, or a field whose next value the answer holds as `next_<field>`. */
  by: string;
  items: string;
  /** The largest `limit`. */
  size: number | null;
  /** The field that tells items apart. */
  identity: string | null;
}

export type Fields = Record<string, any>;
