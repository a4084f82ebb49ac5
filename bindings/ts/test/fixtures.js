export const ddl = `
  CREATE TABLE orders (id BIGINT PRIMARY KEY, customer TEXT, total DECIMAL(12,2) NOT NULL, paid BOOLEAN);
`;

/** `count` pieces of SQL, made from their positions. */
export function repeat(count, piece, separator) {
  return Array.from({ length: count }, (_, at) => piece(at)).join(separator);
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

export async function bytesOf(stream) {
  return Buffer.concat(await collect(stream));
}
