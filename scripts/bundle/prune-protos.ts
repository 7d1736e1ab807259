interface Definition {
  nested?: Record<string, Definition>;
  fields?: Record<string, { type: string }>;
  methods?: Record<string, { requestType: string; responseType: string }>;
  values?: object;
}

type Path = string[];

function lookup(root: Definition, path: Path): Definition | undefined {
  return path.reduce<Definition | undefined>((parent, name) => parent?.nested?.[name], root);
}

/** Protobuf looks for a name in the innermost scope first. Scalar types resolve to nothing. */
function resolve(root: Definition, scope: Path, reference: string): Path | undefined {
  const names = reference.split(".").filter(Boolean);
  for (let depth = scope.length; depth >= 0; depth--) {
    const path = [...scope.slice(0, depth), ...names];
    if (lookup(root, path)) return path;
  }
  return undefined;
}

function isPackage({ fields, methods, values }: Definition): boolean {
  return !fields && !methods && !values;
}

/** Keeps one service of a protobuf.js JSON descriptor, with every message that it can reach. */
export function pruneProtos(root: Definition, service: string): Definition {
  const reached = new Set<string>();

  function reach(path: Path): void {
    const definition = lookup(root, path);
    if (!definition) throw new Error(`${path.join(".")} is not in the descriptor`);
    if (isPackage(definition) || reached.has(path.join("."))) return;
    reached.add(path.join("."));
    // A message is kept whole, so what it encloses and what encloses it must resolve too.
    reach(path.slice(0, -1));
    for (const name of Object.keys(definition.nested ?? {})) reach([...path, name]);
    const references = [
      ...Object.values(definition.fields ?? {}).map(({ type }) => type),
      ...Object.values(definition.methods ?? {}).flatMap((method) => [
        method.requestType,
        method.responseType,
      ]),
    ];
    for (const reference of references) {
      const target = resolve(root, path, reference);
      if (target) reach(target);
    }
  }

  function keep(definition: Definition, path: Path): Definition | undefined {
    if (!isPackage(definition)) return reached.has(path.join(".")) ? definition : undefined;
    const members = Object.entries(definition.nested ?? {})
      .map(([name, member]) => [name, keep(member, [...path, name])])
      .filter(([, kept]) => kept);
    return members.length > 0 ? { ...definition, nested: Object.fromEntries(members) } : undefined;
  }

  reach(service.split("."));
  return keep(root, []) ?? {};
}
