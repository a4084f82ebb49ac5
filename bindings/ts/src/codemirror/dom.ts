type Child = Node | string | false | undefined;

/** Strings become text nodes, so a name or message is never read as markup. */
export function element(tag: string, name: string, ...children: Child[]): HTMLElement {
  const node = document.createElement(tag);
  node.className = `cm-isoql-${name}`;
  node.append(...children.filter((child): child is Node | string => Boolean(child)));
  return node;
}
