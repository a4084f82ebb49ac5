export const ddl = `
  CREATE TABLE orders (id BIGINT PRIMARY KEY, customer TEXT, total DECIMAL(12,2) NOT NULL, paid BOOLEAN);
`;

/** `count` pieces of SQL, made from their positions. */
export function repeat(count, piece, separator) {
  return Array.from({ length: count }, (_, at) => piece(at)).join(separator);
}

export async function bytesOf(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return Buffer.concat(chunks);
}
