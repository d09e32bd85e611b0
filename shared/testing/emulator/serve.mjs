// Serves one emulator on a free loopback port, prints its URL, and exits when standard input closes.

const address = { host: "127.0.0.1", port: 0 };

const emulators = {
  async dynalite() {
    const { default: dynalite } = await import("dynalite");
    const server = dynalite({ createTableMs: 0, deleteTableMs: 0 });
    // It would throw, and so end, when a client goes away in the middle of a request.
    server.on("request", (request) => request.removeAllListeners("error"));
    await new Promise((listening) => server.listen(address, listening));
    return server;
  },
  // The fauxqs command would listen on every interface.
  async fauxqs() {
    const { buildApp } = await import("fauxqs");
    const app = buildApp({ logger: false });
    await app.listen(address);
    return app.server;
  },
};

process.stdin.on("end", () => process.exit()).resume();

const server = await emulators[process.argv[2]]();
server.keepAliveTimeout = 0; // closing an idle connection would race with its reuse
console.log(`http://${address.host}:${server.address().port}`);
