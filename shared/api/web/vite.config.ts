import { readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { gzipSync } from "fflate";
import { defineConfig, type Plugin } from "vite";
import lock from "./package-lock.json" with { type: "json" };

/** Keeps the licenses of all runtime dependencies, since some come with theirs already bundled. */
const licenses: Plugin = {
  name: "licenses",
  generateBundle() {
    const texts = Object.entries(lock.packages)
      .filter(([folder, entry]) => folder && !("dev" in entry) && !("optional" in entry))
      .flatMap(([folder, { version }]: [string, { name?: string; version?: string }]) =>
        readdirSync(folder)
          .filter((file) => /^licen[cs]e/i.test(file))
          .sort()
          .map(
            (file) =>
              `==== ${folder.replace(/.*node_modules\//, "")} ${version}\n\n${readFileSync(`${folder}/${file}`, "utf8").trim()}\n`,
          ),
      );
    this.emitFile({ type: "asset", fileName: "licenses.txt", source: texts.join("\n") });
  },
};

/** Compresses in JavaScript, since the bytes from Node's zlib vary with its version and the processor. */
const precompress: Plugin = {
  name: "precompress",
  writeBundle({ dir }, files) {
    for (const name of Object.keys(files).filter((name) => name.startsWith("assets/"))) {
      const path = `${dir}/${name}`;
      writeFileSync(path, gzipSync(readFileSync(path), { level: 9, mtime: 0 }));
      renameSync(path, `${path}.gz`);
    }
  },
};

const service = "http://127.0.0.1:4000";

export default defineConfig({
  base: "./", // a REST API's stage, or a proxy, puts a prefix before every path
  plugins: [licenses, precompress],
  build: { outDir: "bundle", assetsInlineLimit: 0, modulePreload: false, cssTarget: ["chrome123", "firefox121", "safari17.5"] },
  server: { proxy: { "/v1": service, "/openapi.json": service, "/signin.json": service } },
});
