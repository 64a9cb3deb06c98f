// Loaded before a Node service, so that it listens on our loopback port whichever one its source names.
const net = require("net");

const listen = net.Server.prototype.listen;
let taken = false;

net.Server.prototype.listen = function (...given) {
  const wanted = typeof given[0] === "object" ? given[0]?.port : given[0];
  if (taken || !(Number(wanted) > 0)) return listen.apply(this, given);
  taken = true;
  this.once("close", () => (taken = false));
  const callbacks = given.filter((argument) => typeof argument === "function");
  return listen.call(this, Number(process.env.LLADAR_PORT), "127.0.0.1", ...callbacks);
};
