// Lists the dead routes of one cluster. Usage: node plan.mjs routes.json
import { readFileSync } from "node:fs";
import { planRoutes } from "clusterwake";

const routes = JSON.parse(readFileSync(process.argv[2], "utf8"));
const shop = { name: "shop", project: "acme-prod", network: "vpc-a", podCidrs: ["172.25.0.0/16"] };
for (const route of planRoutes(routes, { clusters: [shop] }).routes) {
  if (route.verdict === "delete") console.log(`${route.destRange}: ${route.reason}`);
}
