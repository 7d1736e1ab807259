// For `node --require`. The framework's command listens on every interface; this binds it to loopback,
// prints the port, and ends the process before it can connect to, or look up, any other address.
const dns = require("node:dns");
const net = require("node:net");

const { listen } = net.Server.prototype;
net.Server.prototype.listen = function (port, ...rest) {
  this.once("listening", () => console.error(`listening on http://127.0.0.1:${this.address().port}`));
  return listen.call(this, Number(port), "127.0.0.1", ...rest.filter((arg) => typeof arg === "function"));
};

function insistOnLoopback(host) {
  if (["127.0.0.1", "::1", "localhost"].includes(host)) return;
  console.error(`refused to contact ${host}`);
  process.exit(97);
}

const { connect } = net.Socket.prototype;
net.Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const host = typeof first === "object" ? first.host : second;
  insistOnLoopback(typeof host === "string" ? host : "localhost");
  return connect.apply(this, args);
};

// gRPC looks a name up by itself, before it connects.
const { lookup } = dns.promises;
dns.promises.lookup = (host, ...rest) => {
  insistOnLoopback(host);
  return lookup(host, ...rest);
};
dns.promises.Resolver.prototype.resolveTxt = (name) => insistOnLoopback(`DNS for ${name}`);
