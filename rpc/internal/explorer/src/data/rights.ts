// Who may do what in a world, as granted and in effect.
import type { Hex } from "viem";
import { graphql } from "./graphql";

export interface Permission {
  role: "owner" | "writer";
  resourceKind: "world" | "model" | "system";
  resource: string;
  account: Hex;
}

export async function readPermissions(world: Hex): Promise<Permission[]> {
  const query = "{ permissions { role resourceKind resource account } }";
  return (await graphql<{ permissions: Permission[] }>(world, query)).permissions;
}

export const worldOwners = (all: Permission[]): Hex[] =>
  all.filter(({ resourceKind }) => resourceKind === "world").map(({ account }) => account);

/** The accounts that were granted a role on a resource: a model's name, or a system's address. */
function granted(all: Permission[], role: Permission["role"], resource: string): Hex[] {
  const wanted = resource.toLowerCase();
  return all
    .filter((each) => each.resourceKind !== "world" && each.role === role && each.resource.toLowerCase() === wanted)
    .map(({ account }) => account);
}

/** An owner of the world may do all that any owner may. */
export const ownersOf = (all: Permission[], resource: string): Hex[] => [
  ...new Set([...granted(all, "owner", resource), ...worldOwners(all)]),
];

/** An owner may write too. */
export const writersOf = (all: Permission[], model: string): Hex[] => [
  ...new Set([...granted(all, "writer", model), ...ownersOf(all, model)]),
];
