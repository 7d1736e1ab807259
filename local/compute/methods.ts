import { newFirewall, patchedFirewall, replacedFirewall } from "./firewalls.js";
import { NamedTable } from "./named-table.js";
import { type Call, findOperation, startOperation, waitForOperation } from "./operations.js";
import { listPage } from "./pages.js";
import { notFound, Refusal } from "./refusals.js";
import { type Method, resourcePath } from "./requests.js";
import { newRoute, withWarnings } from "./routes.js";
import { LINK_ROOT, type StoredFirewall, type StoredRoute, type StoredSubnetwork } from "./state.js";

function named<Item>({ request }: Call, items: { get(name: string): Item | undefined } | undefined): Item {
  const item = items?.get(request.name ?? "");
  if (!item) throw notFound(resourcePath(request));
  return item;
}

function changeFirewall(call: Call, before?: StoredFirewall, after?: StoredFirewall): object {
  return startOperation(call, { table: call.project.firewalls, quota: "FIREWALLS", before, after });
}

function editFirewall(call: Call, edit: typeof patchedFirewall): object {
  const before = named(call, call.project.firewalls);
  return changeFirewall(call, before, edit(call.project, before, call.request.body));
}

function changeRoute(call: Call, before?: StoredRoute, after?: StoredRoute): object {
  if (before?.nextHopNetwork) throw new Refusal(400, "badRequest", "The local route cannot be deleted");
  return startOperation(call, { table: call.project.routes, quota: "ROUTES", before, after });
}

function getNetwork(call: Call): object {
  const network = named(call, call.project.networks);
  const subnetworks = [...call.project.subnetworks.values()]
    .flatMap((table) => [...table.after()])
    .filter((subnetwork) => subnetwork.network === network.selfLink)
    .map(({ selfLink }) => selfLink);
  return { ...network, ...(subnetworks.length > 0 && { subnetworks }) };
}

function getInstance({ state, request }: Call): object {
  const instance = state.vms.get(LINK_ROOT + resourcePath(request))?.current;
  if (!instance) throw notFound(resourcePath(request));
  return instance;
}

function getProject({ project }: Call): object {
  return {
    kind: "compute#project",
    name: project.id,
    quotas: [
      { metric: "NETWORKS", limit: 50, usage: project.networks.size },
      { metric: "FIREWALLS", limit: project.quotas.FIREWALLS, usage: project.firewalls.size },
      { metric: "ROUTES", limit: project.quotas.ROUTES, usage: project.routes.size },
    ],
    selfLink: `${LINK_ROOT}projects/${project.id}`,
  };
}

/** Each returns the body of a 200, or throws a `Refusal`. */
export const METHODS: Record<Method, (call: Call) => object | Promise<object>> = {
  "firewalls.list": ({ state, request, project }) => listPage(state, request, project.firewalls),
  "firewalls.get": (call) => named(call, call.project.firewalls),
  "firewalls.insert": (call) =>
    changeFirewall(call, undefined, newFirewall(call.state, call.project, call.request.body)),
  "firewalls.update": (call) => editFirewall(call, replacedFirewall),
  "firewalls.patch": (call) => editFirewall(call, patchedFirewall),
  "firewalls.delete": (call) => changeFirewall(call, named(call, call.project.firewalls)),
  "routes.list": ({ state, request, project }) =>
    listPage(state, request, project.routes, (route) => withWarnings(state, route)),
  "routes.get": (call) => withWarnings(call.state, named(call, call.project.routes)),
  "routes.insert": (call) =>
    changeRoute(call, undefined, newRoute(call.state, call.project, call.request.body)),
  "routes.delete": (call) => changeRoute(call, withWarnings(call.state, named(call, call.project.routes))),
  "globalOperations.get": (call) => findOperation(call).resource,
  "globalOperations.wait": waitForOperation,
  "networks.get": getNetwork,
  "subnetworks.get": (call) => named(call, call.project.subnetworks.get(call.request.location ?? "")),
  "subnetworks.list": ({ state, request, project }) =>
    listPage(
      state,
      request,
      project.subnetworks.get(request.location ?? "") ?? new NamedTable<StoredSubnetwork>(),
    ),
  "instances.get": getInstance,
  "projects.get": getProject,
};
